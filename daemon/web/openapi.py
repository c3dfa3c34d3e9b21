"""The OpenAPI description, made from the routes and from the types that they answer with."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, TypeVar

import msgspec
from flask import Flask
from msgspec import Struct
from werkzeug.routing import Rule

View = TypeVar("View", bound=Callable[..., Any])

_TEXT, _NUMBER, _FLAG = {"type": "string"}, {"type": "integer", "minimum": 0}, {"type": "boolean"}
_SEVERAL = {"type": "array", "items": _TEXT}
_PARAMETERS: dict[str, tuple[dict[str, Any], str]] = {
    "any": (_FLAG, "Match any of the words"),
    "as_of": (_TEXT, "The copy as it was at this RFC 3339 time"),
    "author": (_SEVERAL, "Only pages by these authors"),
    "changed_since": (_TEXT, "Only pages that changed since this date or time"),
    "duplicates": (_FLAG, "Whether near-duplicates are listed"),
    "history": (_FLAG, "Search deleted text too"),
    "host": (_SEVERAL, "Only these sites"),
    "keyword": (_SEVERAL, "Only changes that hold one of these words"),
    "kind": (_SEVERAL, "Only these kinds of page or, for changes, of event"),
    "language": (_SEVERAL, "Only pages in these languages"),
    "limit": (_NUMBER, "At most so many"),
    "new": (_NUMBER, "The later version; by default the latest"),
    "offset": (_NUMBER, "Skip so many"),
    "old": (_NUMBER, "The earlier version; by default the one before"),
    "part": (_NUMBER, "A place in the diff's `passages`, from 0"),
    "q": (_TEXT, "A search query"),
    "section": (_SEVERAL, "Only pages of these sections"),
    "selector": (_TEXT, "A CSS selector, in place of the best one for `part`"),
    "since": (_TEXT, "The first day of publication or, for changes, a cursor"),
    "sort": ({"enum": ["relevance", "date"]}, "The order of the hits"),
    "state": (_SEVERAL, "Only sites in these states"),
    "status": (_SEVERAL, "Only URLs with these statuses"),
    "store_id": (_TEXT, "The store that the cursor came from"),
    "until": (_TEXT, "The last day of publication"),
    "url": (_TEXT, "The page's URL, present or former"),
    "version": (_NUMBER, "Give this version in full"),
}
_STEP = re.compile(r"<(?:(\w+)(?:\((.*?)\))?:)?(\w+)>")


class Refusal(Struct, frozen=True, omit_defaults=True):
    error: str
    field: str | None = None


class Damage(Struct, frozen=True):
    """A page that an answer had to leave out."""

    page_id: int
    url: str
    error: str


@dataclass(frozen=True)
class _Operation:
    summary: str
    answers: tuple[Any, ...]
    parameters: list[str]
    body: type[Struct] | None
    status: int
    needs_token: bool


_OPERATIONS: dict[Callable[..., Any], _Operation] = {}


def described(
    summary: str,
    answer: Any,
    parameters: str = "",
    *,
    body: type[Struct] | None = None,
    status: int = 200,
    needs_token: bool = False,
) -> Callable[[View], View]:
    """`answer` is a type, or a tuple of those that it may be."""
    answers = answer if isinstance(answer, tuple) else (answer,)

    def note(view: View) -> View:
        _OPERATIONS[view] = _Operation(
            summary, answers, parameters.split(), body, status, needs_token
        )
        return view

    return note


def description(app: Flask) -> dict[str, Any]:
    routes = list(_routes(app))
    used = (kind for *_, each in routes for kind in (*each.answers, each.body) if kind)
    types = list(dict.fromkeys([Refusal, Damage, *used]))
    found, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schemas = dict(zip(types, found, strict=True))
    paths: dict[str, dict[str, Any]] = {}
    for rule, method, operation in routes:
        entry = _entry(rule, method, operation, schemas)
        paths.setdefault(_STEP.sub(r"{\3}", rule.rule), {})[method] = entry
        for name in (
            schemas[kind].get("$ref", "").rpartition("/")[2] for kind in operation.answers
        ):
            if name:
                damaged = {"type": "array", "items": schemas[Damage]}
                components[name]["properties"]["damaged"] = damaged
    token = {
        "type": "http",
        "scheme": "bearer",
        "description": "web.token or, if that is not set, the store's file web-token."
        " Reads need it only if web.token is set.",
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "refreshd", "version": version("refreshd")},
        "paths": dict(sorted(paths.items())),
        "components": {"schemas": components, "securitySchemes": {"token": token}},
    }


def _routes(app: Flask) -> Iterator[tuple[Rule, str, _Operation]]:
    for rule in app.url_map.iter_rules():
        if operation := _OPERATIONS.get(app.view_functions[rule.endpoint]):
            for method in sorted(set(rule.methods or ()) - {"HEAD", "OPTIONS"}):
                yield rule, method.lower(), operation


def _entry(
    rule: Rule, method: str, operation: _Operation, schemas: dict[Any, dict[str, Any]]
) -> dict[str, Any]:
    answers = [schemas[kind] for kind in operation.answers]
    answer = {"anyOf": answers} if answers[1:] else answers[0]
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": _step_schema(kind, options)}
        for kind, options, name in _STEP.findall(rule.rule)
    ]
    in_query = [
        {"name": name, "in": "query", "schema": schema, "description": meaning}
        for name, (schema, meaning) in _PARAMETERS.items()
        if name in operation.parameters
    ]
    needs_token = operation.needs_token or method != "get"
    entry = {
        "operationId": rule.endpoint.rpartition(".")[2],
        "summary": operation.summary,
        "parameters": in_path + in_query,
        "security": [{"token": []}] if needs_token else [{}, {"token": []}],
        "responses": {
            str(operation.status): {"description": "Done", "content": _json(answer)},
            "default": {"description": "Refused", "content": _json(schemas[Refusal])},
        },
    }
    if rule.rule == "/healthz":
        entry["responses"]["503"] = {
            "description": "The coordinator has stalled, or the store cannot be read",
            "content": _json({"anyOf": [answer, schemas[Refusal]]}),
        }
    if body := operation.body:
        required = any(field.required for field in msgspec.structs.fields(body))
        entry["requestBody"] = {"required": required, "content": _json(schemas[body])}
    return entry


def _step_schema(converter: str, options: str) -> dict[str, Any]:
    if converter == "any":
        return {"enum": options.split(",")}
    return _NUMBER if converter == "int" else _TEXT


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}

"""The routes of the JSON API that change things, and those that list what they have saved."""

from typing import Annotated, TypeVar

import msgspec
from flask import Blueprint, Response, request
from msgspec import Meta, Struct

from ...config.settings import WatchSettings
from ...control.commands import CommandReply
from ...errors import UsageError
from ...sinks.watches.trial import Trial, try_watch
from ...sinks.watches.watch import Watch
from ...store.saved.ignore_rules import IgnoreRule
from ..json_api import json_response
from ..openapi import described
from ..reader import LARGEST, PAGE_ID, number, reader, text
from ..signing_in import visitor
from . import ignoring, tracking, watching
from .watching import WatchReport

acting_api = Blueprint("acting_api", __name__, url_prefix="/api")

Body = TypeVar("Body")


class Seeds(Struct, frozen=True, forbid_unknown_fields=True):
    urls: list[str]
    alone: bool = False


class Removal(Struct, frozen=True, forbid_unknown_fields=True):
    purge: bool = False


class NewRule(Struct, frozen=True, forbid_unknown_fields=True):
    page_id: Annotated[int, Meta(ge=1, le=LARGEST)]
    selector: str
    version: int | None = None


class Outcome(Struct, frozen=True):
    """`done` is false if the work is long, and goes on."""

    done: bool
    counts: dict[str, int]


class WatchList(Struct, frozen=True):
    watches: list[WatchReport]


class RuleList(Struct, frozen=True):
    rules: list[IgnoreRule]


@acting_api.post("/seeds")
@described("Add sites or, with `alone`, single pages", Outcome, body=Seeds)
def add() -> Response:
    seeds = _body(Seeds)
    return _outcome(tracking.add(tracking.checked_urls(seeds.urls), seeds.alone))


@acting_api.post(f"/sites/<host>/<any({','.join(tracking.SITE_ACTIONS)}):action>")
@described("Pause, resume, re-crawl, accept or remove a site", Outcome, body=Removal)
def act_on_site(host: str, action: str) -> Response:
    return _outcome(tracking.act_on_site(host, action, _body(Removal).purge))


@acting_api.post(f"/pages/{PAGE_ID}/<any({','.join(tracking.PAGE_ACTIONS)}):action>")
@described("Re-crawl or remove a page", Outcome, body=Removal)
def act_on_page(page_id: int, action: str) -> Response:
    return _outcome(tracking.act_on_page(page_id, action, _body(Removal).purge))


@acting_api.get("/watches")
@described("All watches", WatchList)
def watches() -> Response:
    return json_response(WatchList(watching.reports()))


@acting_api.post("/watches")
@described("Make a watch", WatchReport, body=WatchSettings, status=201)
def make_watch() -> Response:
    return json_response(watching.report(watching.save(_body(WatchSettings), None)), 201)


@acting_api.get("/watches/<path:name>")
@described("One watch", WatchReport)
def watch(name: str) -> Response:
    return json_response(watching.report(name))


@acting_api.put("/watches/<path:name>")
@described(
    "Replace a watch; a channel stays if `notify` has its reference",
    WatchReport,
    body=WatchSettings,
)
def replace_watch(name: str) -> Response:
    saved = watching.save(_body(WatchSettings), watching.saved_watch(name))
    return json_response(watching.report(saved))


@acting_api.delete("/watches/<path:name>")
@described("Delete a watch and its channels", Outcome)
def delete_watch(name: str) -> Response:
    watching.drop(name)
    return json_response(Outcome(True, {"watches": 1}))


@acting_api.post("/watches/<path:name>/test")
@described("Send a sample to each channel, and list recent matches", Trial)
def test_watch(name: str) -> Response:
    read, tried = reader(), Watch(watching.watch_named(name))
    return json_response(try_watch(read.db, read.settings, tried, read.now))


@acting_api.get(f"/pages/{PAGE_ID}/ignore")
@described(
    "What ignoring a part of a diff, or a selector, would drop here and on sibling pages",
    ignoring.Preview,
    "old new part selector",
    needs_token=True,
)
def preview_rule(page_id: int) -> Response:
    visitor().require_bearer()
    asked = number("old"), number("new"), number("part"), text("selector")
    return json_response(ignoring.preview(page_id, *asked))


@acting_api.get("/rules")
@described("The parts that are ignored", RuleList)
def rules() -> Response:
    return json_response(RuleList(ignoring.rules()))


@acting_api.post("/rules")
@described(
    "Ignore what a selector matches, on the site of a page", IgnoreRule, body=NewRule, status=201
)
def make_rule() -> Response:
    rule = _body(NewRule)
    return json_response(ignoring.save(rule.page_id, rule.version, rule.selector), 201)


@acting_api.delete("/rules/<rule_id>")
@described("Take a rule back", Outcome)
def delete_rule(rule_id: str) -> Response:
    ignoring.drop(rule_id)
    return json_response(Outcome(True, {"rules": 1}))


def _body(kind: type[Body]) -> Body:
    try:
        return msgspec.json.decode(request.get_data().decode("utf-8-sig") or "{}", type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(f"the request's JSON is wrong: {error}") from None


def _outcome(reply: CommandReply) -> Response:
    return json_response(Outcome(reply.done, reply.counts))

"""What a page's JSON-LD says of the page itself, as against its site, teasers and comments."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import unescape
from typing import Any

Entity = dict[str, Any]

_MOST_SCRIPTS = 20
_MOST_ENTITIES = 200
_LARGEST_SCRIPT = 1_000_000
# The likeliest subject of a page first.
_SUBJECTS = (
    re.compile(r"Article|Posting|Report|Recipe|Review|HowTo|Question|Episode|Legislation", re.I),
    re.compile(r"Page\b|CreativeWork|Blog|Dataset|^$"),
    re.compile(r"Product|VideoObject|Course|Book"),
)
_SPARE_COMMA = re.compile(r",(?=\s*+[}\]])")
_TEXT_PROPERTY = re.compile(r'"(date\w+|headline)"\s*:\s*"([^"]{1,300})"')
_DECODER = json.JSONDecoder(strict=False)


class LinkedData:
    def __init__(self, scripts: Sequence[str]) -> None:
        parsed = (_parsed(text[:_LARGEST_SCRIPT]) for text in scripts[:_MOST_SCRIPTS])
        self.entities = [each for value in parsed for each in _entities(value)][:_MOST_ENTITIES]
        self._by_id = {str(each["@id"]): each for each in self.entities if "@id" in each}
        self.subjects = [
            each for kind in _SUBJECTS for each in self.entities if kind.search(type_of(each))
        ]

    def values(self, key: str) -> list[Any]:
        """Those of the first subject that has any, with references followed."""
        for subject in self.subjects:
            if value := subject.get(key):
                listed = value if isinstance(value, list) else [value]
                return [self._followed(each) for each in listed[:_MOST_ENTITIES]]
        return []

    def texts(self, key: str, inner: str = "name") -> list[str]:
        """Of a value that is an entity, its `inner` property."""
        values = (each.get(inner) if isinstance(each, dict) else each for each in self.values(key))
        flat = (
            each for value in values for each in (value if isinstance(value, list) else [value])
        )
        return [unescape(each) for each in flat if isinstance(each, str) and each.strip()]

    def site_names(self) -> list[str]:
        sites = (each.get("name") for each in self.entities if type_of(each) == "WebSite")
        return [unescape(name) for name in sites if isinstance(name, str)] + self.texts("publisher")

    def _followed(self, value: Any) -> Any:
        if isinstance(value, dict) and "@id" in value:
            return {**self._by_id.get(str(value["@id"]), {}), **value}
        return value


def type_of(entity: Entity) -> str:
    return str(entity.get("@type") or "")


def _parsed(script: str) -> Any:
    if (start := re.search(r"[\[{]", script)) is None:
        return None
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(script, start.start())[0]
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(_SPARE_COMMA.sub("", script[start.start() :]))[0]
    # Templates often leave a quote in a text unescaped. The plain values can still be read.
    found = reversed(_TEXT_PROPERTY.findall(script))
    return {"@type": "WebPage", **{key: value.replace("\\/", "/") for key, value in found}}


def _entities(value: Any, depth: int = 0) -> Iterator[Entity]:
    if depth > 4:
        return
    if isinstance(value, list):
        for each in value[:_MOST_ENTITIES]:
            yield from _entities(each, depth + 1)
    elif isinstance(value, dict):
        yield value
        for key in ("@graph", "mainEntity"):
            yield from _entities(value.get(key), depth + 1)

"""The article in the data of a page that scripts are meant to fill.

It is known by its shape, whichever framework wrote it: a record with a title and a long text, that
is the page's own by that title, or else the only one of its kind.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from html import escape, unescape
from typing import Any, NamedTuple

from ..text.phrases import plain

_SHORTEST_TEXT = 150
_LONGEST_TITLE = 300
_LARGEST_DATA = 5_000_000
_MOST_VALUES = 200_000
_MOST_ATTEMPTS = 50
_DEEPEST = 12

_DECODER = json.JSONDecoder(strict=False)
_DATA_START = re.compile(r"""(?:^|[=(]|^\w{1,8}:)\s{0,20}(?=\{\s*"|\[\s*[\[{"\d]|"[\[{])""", re.M)
_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?')
_TITLE_KEY = re.compile(r"(?:.*(?:title|headline)|name|heading|subject)(?:_?ar)?", re.I)
_IDENTITY_KEY = re.compile(r"_?id|slug|.*(?:date|publish|created).*", re.I)
_ADDRESS_KEYS = frozenset(("url", "slug", "href", "link", "path", "permalink"))
_TEXT_KEY = re.compile(r"text|value|html|rendered|body|content|children|data|blocks|items", re.I)
_NOT_BODY_KEY = re.compile(r"comment|review|related|author|excerpt|summary|teaser|seo|meta", re.I)
_ELEMENT = re.compile(
    r"<(?:p|div|br|h[1-6]|ul|ol|table|a|b|i|em|strong|span)(?:\s[^<>]*)?/?>", re.I
)
_TAG = re.compile(r"<[^<>]*>")
_CODE_SIGN = re.compile(r"[{}=_\\]")


class EmbeddedArticle(NamedTuple):
    title: str
    html: str


class _Record(NamedTuple):
    article: EmbeddedArticle
    is_lone: bool
    """Whether it has an id or a date, as a message of the interface has not, and is in no list."""


def embedded_article(sources: Iterable[str], titles: Sequence[str]) -> EmbeddedArticle | None:
    """`sources` are JSON or scripts, and `titles` what the page calls itself."""
    sources = [text for text in sources if _SHORTEST_TEXT < len(text) <= _LARGEST_DATA]
    names = [f" {plain(title[:_LONGEST_TITLE])} " for title in titles]

    def is_own(title: str) -> bool:
        words = f" {plain(title)} "
        return any(words in name and 5 * len(words) > 2 * len(name) > 4 for name in names)

    nodes = list(_walk([value for text in sources for value in _data_in(text)]))
    if any(str(node.get("isAccessibleForFree")).lower() == "false" for node, _ in nodes):
        return None
    records = [record for node, listed in nodes if (record := _record(node, listed))]
    own = [record.article for record in records if is_own(record.article.title)]
    lone = {record.article for record in records if record.is_lone}
    if own or len(lone) == 1:
        return max(own or lone, key=lambda article: len(article.html))
    return None if records else _among_strings(sources, is_own)


def _data_in(script: str, depth: int = 0) -> Iterator[Any]:
    """Each JSON value that is assigned or passed to a function, and those quoted inside them."""
    position = 0
    for _ in range(_MOST_ATTEMPTS):
        if not (start := _DATA_START.search(script, position)):
            return
        position = start.end() + 1
        with suppress(ValueError, RecursionError):
            value, position = _DECODER.raw_decode(script, start.end())
            yield value
            for quoted in value[:3] if isinstance(value, list) else [value]:
                if isinstance(quoted, str) and depth < 2:
                    yield from _data_in(quoted, depth + 1)


def _walk(values: list[Any]) -> Iterator[tuple[dict[str, Any], bool]]:
    """Every object, and whether it is in a list of several."""
    pending = [(value, False) for value in values]
    for _ in range(_MOST_VALUES):
        if not pending:
            return
        value, listed = pending.pop()
        if isinstance(value, dict):
            yield value, listed
            pending += [(inner, listed) for inner in value.values()]
        elif isinstance(value, list):
            pending += [(inner, listed or len(value) > 1) for inner in value]


def _record(node: dict[str, Any], listed: bool) -> _Record | None:
    if not (title := _title(node)) or node.get("@type") in ("WebSite", "Organization", "Person"):
        return None
    bodies = (_as_html(value) for key, value in node.items() if not _NOT_BODY_KEY.search(key))
    body = max(filter(_is_prose, bodies), key=len, default=None)
    # A description is a summary of a text that is yet to be fetched.
    if body is None or (body == _as_html(node.get("description")) and body.count("</p>") < 2):
        return None
    is_known = "articleBody" in node or any(map(_IDENTITY_KEY.fullmatch, node))
    return _Record(EmbeddedArticle(title, body), "articleBody" in node or (is_known and not listed))


def _title(node: dict[str, Any]) -> str | None:
    for key in sorted(
        filter(_TITLE_KEY.fullmatch, node), key=lambda key: (key == "name", len(key))
    ):
        value = node[key]
        if isinstance(value, dict):
            value = next(iter(value.values()), None)
        if isinstance(value, str) and 0 < len(value) <= _LONGEST_TITLE:
            return unescape(value)
    return None


def _as_html(value: Any, depth: int = 0) -> str:
    """A text as HTML, as plain lines, or as an editor's list of blocks."""
    if isinstance(value, str):
        if _ELEMENT.search(value):
            return value
        return "".join(f"<p>{escape(unescape(line))}</p>" for line in value.splitlines() if line)
    if depth > _DEEPEST:
        return ""
    if isinstance(value, list):
        if depth and (spans := _spans(value)):
            return _as_html(spans)
        return "".join(f"<div>{html}</div>" for v in value if (html := _as_html(v, depth + 1)))
    if isinstance(value, dict) and not (_title(value) and (not depth or _ADDRESS_KEYS & {*value})):
        inner = (each for key, each in value.items() if _TEXT_KEY.fullmatch(key))
        return "".join(
            _as_html(each, depth + isinstance(each, dict) + bool(depth)) for each in inner
        )
    return ""


def _spans(values: list[Any]) -> str:
    """The text of a paragraph that is given as runs of differing style."""
    runs = []
    for value in values:
        kind = isinstance(value, dict) and (
            value.get("type") or value.get("_type") or value.get("nodeType") or "text"
        )
        if kind in ("text", "span"):
            runs.append(value.get("text") or value.get("value"))
        elif kind in ("link", "hyperlink", "a"):
            runs.append(unescape(_TAG.sub("", _as_html(value, _DEEPEST - 2))))
        else:
            return ""
    return "".join(run for run in runs if isinstance(run, str))


def _is_prose(html: str) -> bool:
    if len(html) < _SHORTEST_TEXT:
        return False
    text = _TAG.sub("", html)
    return (
        len(text) >= _SHORTEST_TEXT
        and 15 * text.count(" ") > len(text)
        and 50 * len(_CODE_SIGN.findall(text)) < len(text)
    )


def _among_strings(sources: Sequence[str], is_own: Callable[[str], bool]) -> EmbeddedArticle | None:
    """State that is code, or a flat table of values, shows no records: only its strings."""
    strings: list[str] = []
    for literal in (literal for text in sources for literal in _STRING.findall(text)[:20_000]):
        with suppress(ValueError):
            strings.append(_DECODER.decode(literal))
    texts = {text for text in strings if text.count("</p>") > 1 and _is_prose(text)}
    if len(texts) != 1:
        return None
    title = next((text for text in strings if len(text) <= _LONGEST_TITLE and is_own(text)), None)
    return EmbeddedArticle(title, texts.pop()) if title else None

"""The patterns that a URL shares with its siblings, from its path's shape and its parameters."""

import re
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from urllib.parse import quote

from msgspec import Struct

from ..urls.names import decoded, is_script, page_name, split, words
from ..urls.tracking import without_tracking

_ANY, _NUMBER, _EVERY = "*", "{n}", "/**"
_FIGURES = re.compile(r"\d+(?:[-_.]\d+)*")
_WORDS = re.compile(r"[^\W\d_]{1,24}(?:[-_][^\W\d_]{1,16})?(?:\.[a-z]{3,4})?")
_NAMESPACE = re.compile(r"([^\W\d]+):(.+)")
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?")
_MONTH = re.compile(
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
# A value that may choose what a script does, as in do=edit or task=user.login.
_ROUTE = re.compile(r"[A-Za-z][A-Za-z_.-]{0,23}")
# Before decoding: a namespace, a script, or nothing but figures.
_MAY_BE_ROUTE = re.compile(r":|%3A|\.(?!html?$)|^(?:[-_\d]|%D9%A\d|%DB%B\d)+$", re.IGNORECASE)
_MOST_VARIANTS = 4
# These only make the model slower to give a pattern up.
PAGING = frozenset(
    ("page", "paged", "pg", "pageno", "pagenum", "start", "offset", "limitstart", "pagefrom")
)
# The first page of a list is a copy of the list, and says nothing of the second.
_FIRST = ("0", "1")


class Via(StrEnum):
    """How a URL was linked. Each way keeps its own evidence, so junk cannot taint plain links."""

    LINK = "link"
    ASIDE = "aside"  # with `nofollow`, or as another view of the linking page
    FEED = "feed"


class Shape(Struct, frozen=True, array_like=True, gc=False):
    via: Via
    pattern: str
    """Such as `/tag/*`, `/{n}/{n}` or `/doku.php?do=*&id=*`."""
    variants: tuple[str, ...] = ()
    """The pattern with one parameter's value kept, for each value that is a word."""
    broad: str | None = None
    """What it has in common with patterns of other parameters."""
    paging: bool = False

    @property
    def patterns(self) -> tuple[str, ...]:
        """From the narrowest on. A URL that can have no siblings has none."""
        if self.broad:
            return (*self.variants, self.pattern, self.broad)
        open_ended = _ANY in self.pattern or _NUMBER in self.pattern
        return (*self.variants, self.pattern) if open_ended else ()


@lru_cache(maxsize=256)  # a page is asked about several times as it is sent out and recorded
def shape_of(url: str, via: Via = Via.LINK) -> Shape:
    return _shape(*_parts(url), via)


def both_shapes(url: str) -> tuple[Shape, Shape]:
    """As a plain link, and as one that is made aside."""
    parts = _parts(url)
    return _shape(*parts, Via.LINK), _shape(*parts, Via.ASIDE)


def _parts(url: str) -> tuple[tuple[str, ...], bool, tuple[tuple[str, str], ...]]:
    address, _, query = url.partition("?")
    segments = tuple(map(_segment, filter(None, address.split("/")[3:])))
    values = tuple(filter(None, map(_parameter, query.split("&")))) if query else ()
    return segments, address.endswith(("/1", "/1/")), values


@lru_cache(maxsize=4096)
def _shape(
    segments: tuple[str, ...], ends_in_1: bool, values: tuple[tuple[str, str], ...], via: Via
) -> Shape:
    path, paging = _path(segments, via is not Via.LINK)
    if paging and ends_in_1:
        path, paging = path.removesuffix(_NUMBER) + "1", False
    if not (parameters := dict(values)):
        return Shape(via, path, broad=_EVERY if via is Via.FEED else None, paging=paging)

    general = {name: value if value in _FIRST else _ANY for name, value in values}
    paging |= any(name.lower() in PAGING and value == _ANY for name, value in values)
    routes = sorted(name for name, value in parameters.items() if value != general[name])
    variants = tuple(
        _with_query(path, general | {name: parameters[name]}) for name in routes[:_MOST_VARIANTS]
    )
    broad = _EVERY if via is Via.FEED else None if paging else f"{path}?{_ANY}"
    return Shape(via, _with_query(path, general), variants, broad, paging)


def first_page(url: str) -> str:
    """The list of which a URL that is `paging` is a later page."""
    address = re.sub(rf"/(?:{'|'.join(PAGING)})/\d+/?$", "/", url.partition("?")[0])
    names = (name for name, _ in split(url)[1] if name.lower() not in PAGING)
    return keeping(address + url[len(url.partition("?")[0]) :], names)


def keeping(url: str, names: Iterable[str]) -> str:
    """The URL with only the parameters of these names."""
    address, _, query = url.partition("?")
    wanted = set(names)
    kept = [each for each in query.split("&") if decoded(each.partition("=")[0]) in wanted]
    return f"{address}?{'&'.join(kept)}" if kept else address


class LinkingPage:
    """Tells the links that a page has for itself: to edit, print, cite or reply to it."""

    def __init__(self, url: str) -> None:
        self._url, self._name = url, page_name(url)
        self.pattern = shape_of(url).pattern
        self._segments, parameters = split(without_tracking(url))
        self._parameters = set(parameters)
        last = self._name.rpartition(" ")[2]
        self._signs = (last, quote(last).lower())

    def has_view(self, url: str, template: bool) -> bool:
        """Whether the URL is built on this page's. A number is too weak a sign in its own text."""
        name = self._name
        named = len(name) > 2 and not name.isdecimal()
        if not name or not (named or template):
            return False
        if "?" not in url and not template:
            return False
        if not any(map(url.lower().__contains__, self._signs)):  # which spares decoding most links
            return False
        segments, parameters = split(without_tracking(url))
        if segments[:-1] == self._segments:
            built_on = segments[-1].isascii() and segments[-1].isalpha()
        elif segments == self._segments and self._parameters < set(parameters):
            built_on = template or "?" in self._url
        else:
            parts = [value for _, value in parameters]
            parts += segments[-1:] if segments != self._segments else ()
            built_on = any(name in (words(part), words(part.partition(":")[2])) for part in parts)
        if not built_on:
            return False
        shape = shape_of(url)
        return not shape.paging and shape.pattern != self.pattern

    def has_feed(self, url: str) -> bool:
        """Whether a feed is this page's own, such as that of its comments."""
        address = first_page(self._url).partition("?")[0].rstrip("/")
        below = url.startswith(f"{address}/") and address.count("/") > 2
        return bool(self._name) and (below or self.has_view(url, True))


@lru_cache(maxsize=1024)
def _parameter(parameter: str) -> tuple[str, str] | None:
    """Its name, and its value if that may be a route or a first page. None if it only tracks."""
    if not parameter or not without_tracking(f"?{parameter}"):
        return None
    name, _, value = parameter.partition("=")
    return decoded(name), value if value in _FIRST or _ROUTE.fullmatch(value) else _ANY


def _with_query(path: str, values: dict[str, str]) -> str:
    parts = {f"{_FIGURES.sub(_NUMBER, name[:40])}={value}" for name, value in values.items()}
    return f"{path}?{'&'.join(sorted(parts))}"


@lru_cache(maxsize=1024)
def _segment(part: str) -> str:
    """A segment in lower case if it may be part of a route, else a wildcard."""
    if part.count("-") + part.count("_") > 1 and not _MAY_BE_ROUTE.search(part):
        return _ANY  # a slug, as most are, and decoding is dear
    text = decoded(part).partition(";")[0].lower()
    if _FIGURES.fullmatch(text):
        return _NUMBER
    if is_script(text):
        return _FIGURES.sub(_NUMBER, text) if len(text) < 32 else _ANY
    if _NAMESPACE.fullmatch(text) or _WORDS.fullmatch(text):
        return text
    return _ANY


def _path(segments: tuple[str, ...], of_a_view: bool) -> tuple[str, bool]:
    """The path's pattern, and whether it numbers a page of a list.

    A word is kept where it is likely to be a route: first, before a number, or after a wildcard.
    """
    root = 0
    while root < len(segments) and (
        is_script(segments[root]) or (root == 0 and _LANGUAGE.fullmatch(segments[0]))
    ):
        root += 1
    shaped, rest = list(segments[:root]), segments[root:]
    for place, segment in enumerate(rest):
        following = rest[place + 1] if place + 1 < len(rest) else None
        if segment in (_ANY, _NUMBER) or is_script(segment):
            shaped.append(segment)
        elif namespace := _NAMESPACE.fullmatch(segment):
            routed = not any(":" in each or each == _ANY for each in shaped)
            shaped.append((segment if following else f"{namespace[1]}:{_ANY}") if routed else _ANY)
        elif place and rest[place - 1] == _NUMBER and _MONTH.fullmatch(segment):
            shaped.append(_NUMBER)
        elif place == 0:
            # It may name a page instead: alone after a script, or in a link to that page's view.
            scripted = root > 0 and is_script(segments[root - 1])
            slug = of_a_view and not (segment.isascii() and segment.isalpha())
            named = (scripted or slug) if following is None else slug and len(rest) == 2
            named = named and following not in (_ANY, _NUMBER)
            shaped.append(_ANY if named else segment)
        else:
            ends = not following and shaped[-1] in (_ANY, _NUMBER)
            numbered = following == _NUMBER and (len(rest) == place + 2)
            shaped.append(segment if ends or numbered else _ANY)
    paging = len(rest) > 1 and rest[-1] == _NUMBER and rest[-2] in PAGING
    return "/" + "/".join(shaped), paging

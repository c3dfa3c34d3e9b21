"""Which page a feed's entry means, where it links to a view of the page, such as a diff.

The entry's address holds the page's name somewhere, and the site's own addresses show what goes
around a name. A guess counts only if the site has such a page and the entry's title bears it out.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from msgspec import Struct

from ..urls.names import decoded, is_script, split, words

_MOST_FRAMES, _MOST_PARTS = 6, 8
_LAST_NAME = re.compile(r"(.*[/=])[^/=]+?(/|\.html?)?")
_SUFFIX = re.compile(r"\.html?$")
_TITLE = "title of the entry"


class Rule(Struct, frozen=True, array_like=True):
    """How to get from an entry to its page: take the name from `place`, and put it in a frame."""

    place: str  # "?NAME" for a parameter, "/START:END" for path segments, or the entry's title
    before: str
    after: str = ""


class Guess(Struct, frozen=True):
    url: str
    name: str
    rule: Rule
    is_view: bool  # the entry's address is this one with more to it, and not a sibling's


def frames(urls: Iterable[str]) -> list[tuple[str, str]]:
    """What most often stands before and after the name, in these addresses of a site's pages."""
    found = (match for url in urls if (match := _LAST_NAME.fullmatch(url)))
    counts = Counter((match[1], match[2] or "") for match in found if match[1].count("/") > 2)
    return [frame for frame, _ in counts.most_common(_MOST_FRAMES)]


def guesses(url: str, title: str | None, around: list[tuple[str, str]]) -> Iterator[Guess]:
    """Addresses that the entry's page may have, the likeliest first."""
    address, seen = url.partition("?")[0], {url}
    segments = address.split("/")
    for place, name in _names(url, title):
        if place.startswith("?"):
            own = [(f"{address}{place}=", "")]
        elif place.startswith("/"):
            own = [("/".join(segments[: 3 + int(place[1:].partition(":")[0])]) + "/", "")]
        else:
            own = []
        for before, after in (*around, *own):
            if (page := _framed(before, name, after)) not in seen:
                seen.add(page)
                is_view = not place.startswith(_TITLE) and _adds_to(page, url)
                yield Guess(page, decoded(name), Rule(place, before, after), is_view)


def is_same(title: str | None, name: str | None) -> bool:
    return bool(words(name or "")) and words(title or "") == words(name or "")


def mentions(title: str | None, name: str | None) -> bool:
    """Whether a title holds a name, as "NAME - a summary of the edit" does."""
    plain = words(name or "")
    return len(plain) > 2 and not plain.isdigit() and f" {plain} " in f" {words(title or '')} "


def _names(url: str, title: str | None) -> Iterator[tuple[str, str]]:
    """Each place that may hold the page's name, and what it holds, escaped."""
    address, _, query = url.partition("?")
    for parameter in re.split("[&;]", query)[:_MOST_PARTS]:
        key, _, value = parameter.partition("=")
        if value:
            yield f"?{key}", value
    segments = address.rstrip("/").split("/")[3:][:_MOST_PARTS]
    # Counted from both ends, so that a rule fits names that have slashes in them.
    for start in range(min(len(segments), 3)):
        for end in range(len(segments), start, -1):
            if not is_script(segments[end - 1]):
                yield f"/{start}:{end - len(segments)}", "/".join(segments[start:end])
    for joint in "_-" if title else "":
        yield f"{_TITLE} {joint}", quote(joint.join((title or "").split()), safe=":/(),")


def _adds_to(page: str, entry: str) -> bool:
    (segments, parameters), (more_segments, more_parameters) = split(page), split(entry)
    if len(more_parameters) > len(parameters):
        return True
    # Further numbers alone are more likely the date of another article with the same headline.
    own, more = ({_SUFFIX.sub("", part) for part in parts} for parts in (segments, more_segments))
    return own < more and not all(map(str.isdigit, more - own))


def _framed(before: str, name: str, after: str) -> str:
    if "?" not in before:
        name = name.replace("+", "%20").replace("%2F", "/").replace("%3A", ":")
    return f"{before}{name}{after}"

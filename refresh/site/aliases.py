"""Whether two URLs that gave the same text are one page, and which is the better address."""

import re

from ..urls.names import split
from ..urls.tracking import without_tracking
from .shapes import PAGING

# Such renditions are pages of their own, though they name the article as canonical.
_RENDITION = re.compile(r"(?<![a-z])(?:amp|print(?:able|er|view|page)?)(?![a-z])", re.IGNORECASE)
_INDEX = re.compile(r"(?:index|default)\.\w{3,4}")


def same_rendition(url: str, other: str) -> bool:
    return _RENDITION.findall(url.lower()) == _RENDITION.findall(other.lower())


def may_be_one(url: str, other: str) -> bool:
    """Whether equal text is enough, with no canonical link to say so.

    The paths must differ only in letter case or an index file. Siblings such as `?id=4` and
    `?id=5` stay apart, and so do `/news` and `/news?id=5`: they may be equal only for today.
    """
    (path, ours), (other_path, theirs) = _parts(url), _parts(other)
    if path != other_path or any(ours[name] != theirs[name] for name in ours.keys() & theirs):
        return False
    shared = ours.keys() & theirs
    extra = [
        {name for name, value in one.items() if name not in shared and _picks_a_page(value)}
        for one in (ours, theirs)
    ]
    if not PAGING.isdisjoint(extra[0] | extra[1]):
        return False
    # A thread may be named by its own number, by that of a post, or by both.
    return bool(extra[0]) == bool(extra[1]) or any(ours[name].isdecimal() for name in shared)


def reduces_to(url: str, other: str) -> tuple[str, ...] | None:
    """The parameters that are left, if `other` is the URL without some of its own."""
    (path, ours), (other_path, theirs) = (
        split(without_tracking(url)),
        split(without_tracking(other)),
    )
    if path == other_path and set(theirs) < set(ours):
        return tuple(name for name, _ in theirs)
    return None


def _picks_a_page(value: str) -> bool:
    return value not in ("0", "1") and any(map(str.isdecimal, value))


def _parts(url: str) -> tuple[list[str], dict[str, str]]:
    segments, parameters = split(without_tracking(url))
    path = [segment.casefold() for segment in segments]
    if path and _INDEX.fullmatch(path[-1]):
        path.pop()
    elif path[-1:] == ["1"] and not PAGING.isdisjoint(path[-2:-1]):
        del path[-2:]
    return path, {name.casefold(): value.casefold() for name, value in parameters}

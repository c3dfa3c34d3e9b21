"""A passage that a page no longer has, and the versions and times between which it stood."""

from typing import NamedTuple

from ...refresh.search.matcher import Matcher
from ...refresh.search.snippets import Snippet, best_passage, snip
from ...refresh.search.terms import joined, lost_passages
from ..store.connection import Database
from ..store.content import versions
from ..store.queries import history, past
from ..store.queries.history import VersionSummary
from ..store.queries.search import duplicate_group
from .damage import unpacking


class LostPassage(NamedTuple):
    snippet: Snippet
    exact: bool
    first: VersionSummary
    last: VersionSummary
    until: float | None
    earlier_dropped: bool


def find_lost(db: Database, matcher: Matcher, page_id: int, number: int) -> LostPassage | None:
    """The best match among what this version has and the next lacks. A title is a passage too."""
    kept = history.kept_versions(db, page_id)
    at = [each.version for each in kept].index(number)
    last, following = kept[at], kept[at + 1] if at + 1 < len(kept) else None
    if following is None and duplicate_group(db, page_id) is not None:
        return None  # it stands
    old, new = _text(db, page_id, last), _text(db, page_id, following) if following else []
    terms, shared = matcher.analyzer.terms, set(old) & set(new)
    edited = {terms(passage): passage for passage in old if passage not in shared}
    lost = lost_passages(list(edited), [terms(passage) for passage in new if passage not in shared])
    lost_text, with_title = joined(lost), joined([terms(old[0]), *lost])
    if not (matcher.accepts(with_title) and matcher.touches(lost_text)):
        return None
    best = lost[best_passage(matcher, lost)]
    passage = edited[best]
    while _follows(kept, at) and passage in _text(db, page_id, kept[at - 1]):
        at -= 1
    until = following and following.time
    return LostPassage(
        snip(matcher, passage, best),
        matcher.is_exact(with_title),
        kept[at],
        last,
        until=past.left_copy_at(db, page_id, last.time, until) or until,
        earlier_dropped=kept[at].version > 1 and not _follows(kept, at),
    )


def _follows(kept: list[VersionSummary], at: int) -> bool:
    return at > 0 and kept[at - 1].version == kept[at].version - 1


def _text(db: Database, page_id: int, summary: VersionSummary) -> list[str]:
    with unpacking(page_id, summary.url, f"the text of version {summary.version}"):
        version = versions.get(db, page_id, summary.version)
    assert version is not None
    return [version.title or "", *version.passages]

"""Ranking the copy for a query: exact wording first, then other forms, each by BM25."""

import heapq
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import asdict

from ...refresh.search.matcher import Matcher, Sought
from ...refresh.search.snippets import best_passage, snip
from ..errors import UsageError
from ..store.connection import Database
from ..store.content import search_backlog, search_index
from ..store.queries import past
from ..store.queries import search as index
from ..store.queries.filters import PageFilter
from ..store.queries.search import Found, Search
from .copies import read_page
from .damage import OnDamage, intact, unpacking
from .lost_passages import LostPassage, find_lost
from .matching import query_matcher
from .records import Coverage, Hit
from .times import rfc3339


class Order(StrEnum):
    RELEVANCE = "relevance"
    DATE = "date"

    @classmethod
    def parse(cls, typed: str) -> "Order":
        try:
            return cls(typed.lower())
        except ValueError:
            raise UsageError(f"cannot sort by {typed!r}; use {' or '.join(cls)}") from None


@dataclass(frozen=True)
class Options:
    wanted: PageFilter
    duplicates: bool
    any_word: bool
    history: bool
    order: Order


class _Closeness(IntEnum):
    """How near a page's wording is to the query's. It is the whole part of a score."""

    SOME_WORDS = 0
    OTHER_FORMS = 1
    EXACT = 2


class _Ranked(NamedTuple):
    found: Found
    score: float
    lost: LostPassage | None = None


def search(
    db: Database, typed: str, options: Options, limit: int, offset: int, on_damage: OnDamage
) -> list[Hit]:
    rebuilding = bool(search_backlog.first(db, 1))
    matcher = replace(query_matcher(typed), any_word=options.any_word, stems_too=rebuilding)

    def confirmed(ranked: _Ranked) -> _Ranked | None:
        page_id, version = ranked.found[:2]
        if version is None:
            return ranked
        lost = find_lost(db, matcher, page_id, version)
        return lost and ranked._replace(lost=lost)

    with ExitStack() as stack:
        streams = [stack.enter_context(closing(each)) for each in _streams(db, matcher, options)]
        if options.order is Order.DATE:
            ranking = heapq.merge(*streams, key=lambda each: (-each.found.date, each.found.page_id))
        else:
            ranking = chain(*streams)
        ranking = filter(None, intact(confirmed, _once(db, ranking, options.duplicates), on_damage))
        hits = intact(
            lambda each: _hit(db, matcher, each), islice(ranking, offset, None), on_damage
        )
        return list(islice(hits, limit))


def coverage(db: Database) -> Coverage:
    return Coverage(search_backlog.count(db), past.count_trimmed(db))


def _streams(
    db: Database, matcher: Matcher, options: Options
) -> Iterator[Generator[_Ranked, None, None]]:
    """Closest first. Each asks the index only when it is first read."""
    for closeness, required in _levels(matcher):
        search = Search(required, matcher.excluded, options.wanted, options.order is Order.DATE)
        if not options.history:
            yield _scored(index.in_present(db, search), closeness, 1)
            continue
        # The past comes first, since it is what only this search can find.
        yield _scored(index.in_past(db, search), closeness + 0.5, 0.5)
        if closeness is _Closeness.OTHER_FORMS and matcher.stems_too:
            yield _scored(index.unindexed_past(db, search), closeness + 0.5, 0)
        yield _scored(index.in_present(db, search), closeness, 0.5)


def _levels(matcher: Matcher) -> Iterator[tuple[_Closeness, list[Sought]]]:
    yield _Closeness.EXACT, [group.exact for group in matcher.groups]
    accepted = [group.accepted for group in matcher.groups]
    yield _Closeness.OTHER_FORMS, accepted
    if matcher.any_word and len(accepted) > 1:
        words, lemmas = (tuple(dict.fromkeys(chain(*runs))) for runs in zip(*accepted, strict=True))
        if lemmas:
            yield _Closeness.SOME_WORDS, [Sought(lemmas=lemmas)]
        if words:
            yield _Closeness.SOME_WORDS, [Sought(words=words)]


def _scored(
    matches: Generator[Found, None, None], least: float, span: float
) -> Generator[_Ranked, None, None]:
    with closing(matches):
        for found in matches:
            yield _Ranked(found, least + span * found.bm25 / (1 + found.bm25))


def _once(db: Database, ranking: Iterator[_Ranked], duplicates: bool) -> Iterator[_Ranked]:
    seen: set[tuple[int, int | None]] = set()
    for ranked in ranking:
        page_id, version = ranked.found[:2]
        group = page_id if version else index.duplicate_group(db, page_id)
        if group is not None and (key := (page_id if duplicates else group, version)) not in seen:
            seen.add(key)
            yield ranked


def _hit(db: Database, matcher: Matcher, ranked: _Ranked) -> Hit:
    page = read_page(db, ranked.found.page_id, ranked.found.version)
    assert page is not None
    if lost := ranked.lost:
        return Hit(
            **asdict(page),
            score=ranked.score,
            exact=lost.exact,
            snippet=lost.snippet.text,
            highlights=lost.snippet.highlights,
            duplicates=0,
            past=True,
            first_version=lost.first.version,
            last_version=lost.last.version,
            stood_from=rfc3339(lost.first.time),
            stood_until=rfc3339(lost.until),
            earlier_dropped=lost.earlier_dropped,
        )
    with unpacking(page.id, page.url, "its search entry"):
        _, text = search_index.terms_of(db, page.id)
    passages = page.text.split("\n")
    terms = text.by_passage()[: len(passages)]  # never empty: no text is one empty passage
    best = best_passage(matcher, terms)
    snippet = snip(matcher, passages[best], terms[best])
    return Hit(
        **asdict(page),
        score=ranked.score,
        exact=ranked.score >= _Closeness.EXACT,
        snippet=snippet.text,
        highlights=snippet.highlights,
        duplicates=index.count_duplicates(db, page.duplicate_of or page.id),
    )

"""Queries and keywords as users type them, ready to be looked for in any text."""

from collections.abc import Iterable

from ...refresh.search.matcher import Matcher
from ...refresh.search.query import InvalidQuery, Query, parse_keywords, parse_query
from ..errors import UsageError
from ..store.lexicon import analyzer


def query_matcher(typed: str) -> Matcher:
    try:
        return _matcher(parse_query(typed))
    except InvalidQuery as error:
        raise UsageError(str(error)) from None


def keyword_matcher(typed: Iterable[str]) -> Matcher | None:
    """Each keyword is a phrase, and any one will do. None if there are none."""
    try:
        return _matcher(parse_keywords(keywords)) if (keywords := list(typed)) else None
    except InvalidQuery as error:
        raise UsageError(str(error)) from None


def _matcher(query: Query) -> Matcher:
    return Matcher(query, analyzer())

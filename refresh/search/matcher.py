"""Whether a text holds what a query asks for."""

from collections.abc import Iterable

from .query import Query
from .terms import terms_of


class Matcher:
    def __init__(self, query: Query) -> None:
        self._query = query

    def matches(self, passages: Iterable[str]) -> bool:
        stems = " \n ".join(terms_of(passage).stems for passage in passages)
        return all(
            any(phrase.occurs_in(stems) for phrase in group) for group in self._query.required
        ) and not any(phrase.occurs_in(stems) for phrase in self._query.excluded)

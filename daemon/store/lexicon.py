"""The lexicon that search uses, and what is made with it."""

from collections.abc import Sequence

from ...refresh.search import terms


def search_terms(title: str | None, passages: Sequence[str]) -> bytes:
    """A page's entry for the index. Workers make it, so that the coordinator needs no lexicon."""
    return terms.search_terms(title, passages)

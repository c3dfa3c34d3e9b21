"""What a URL alone says, worked out once."""

from msgspec import Struct

from ..urls.names import logs_out
from ..urls.traps import is_document_url, refusal
from .shapes import Shape, both_shapes


class UrlFacts(Struct, frozen=True, array_like=True, gc=False):
    shape: Shape  # as a plain link
    aside_pattern: str
    refusal: str | None
    ordinary: bool  # it neither names a document nor ends the session


def facts_of(url: str) -> UrlFacts:
    plain, aside = both_shapes(url)
    return UrlFacts(plain, aside.pattern, refusal(url), not (is_document_url(url) or logs_out(url)))

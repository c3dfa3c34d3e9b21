"""Responses that need no plan: feeds, sitemaps and plain text."""

from itertools import pairwise

from msgspec import Struct

from ...arabic.language import detect_language
from ..findings import Document, Kind, Link, LinkKind, Refused, Verdict
from ..text.text_forms import PassageForms, read_line, text_digest
from ..verdicts.notices import NoticeText, notice
from .feeds import Listing

MAX_LINES = 200_000

_LONGEST_TITLE = 120


class PlainPage(Struct, frozen=True):
    document: Document
    links: tuple[Link, ...] = ()
    problems: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return sum(map(len, self.document.compared))


def listing_page(listing: Listing, recipe: str) -> PlainPage:
    """A feed or sitemap is its entries. Their dates are hints, which many renew on each request."""
    lines = tuple(f"{entry.title or ''} {entry.url}".lstrip() for entry in listing.entries)
    links = tuple(
        Link(
            entry.url,
            LinkKind.SITEMAP if entry.is_sitemap else LinkKind.PAGE,
            date=entry.date,
            text=entry.title if listing.kind == "feed" else None,
            whole_day=entry.whole_day,
            modified=entry.modified,
        )
        for entry in listing.entries
    )
    digest = text_digest("", (PassageForms(line, line) for line in lines), in_any_order=True)
    # Without a language every word is shingled, and a sitemap has no others than its URLs.
    document = Document(
        Kind(listing.kind), "utf-8", listing.title, None, None, None, lines, lines, digest, recipe
    )
    return PlainPage(document, links, tuple(listing.problems))


def text_page(text: str, encoding: str, exact: bool, recipe: str) -> PlainPage | Refused:
    if (count := max(text.count("\n"), text.count("\r"))) > MAX_LINES:
        reason = f"the file has {count:,} lines; the limit is {MAX_LINES:,}"
        return Refused(Verdict.TOO_COMPLEX, reason)
    written = [line for line in text.splitlines() if line.strip()]
    read = (read_line(line, exact, after) for after, line in pairwise(["", *written]))
    passages = [passage for passage in read if passage.text]
    if not passages:
        return Refused(Verdict.EMPTY, "the file has no text")
    lines = tuple(passage.text for passage in passages)
    if refused := notice(NoticeText((), lines, sum(map(len, lines))), None, False):
        return refused
    title = lines[0].lstrip("# ") if len(lines[0]) <= _LONGEST_TITLE else None
    return PlainPage(
        Document(
            Kind.TEXT,
            encoding,
            title or None,
            detect_language("\n".join(lines)),
            None,
            None,
            lines,
            tuple(passage.compared for passage in passages),
            text_digest("", passages, in_any_order=False),
            recipe,
        )
    )

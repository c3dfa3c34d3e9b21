"""Telling what a response is by its first bytes and its label, and opening it as that."""

import re

from msgspec.structs import replace

from ..decode import decode
from ..findings import Capture, Refused, Rules, Verdict
from ..html.complexity import excess
from ..html.html_page import HtmlPage
from ..html.links import directives
from ..html.markup import Markup
from ..metadata.rights import terms_of
from ..version import recipe_of
from .document_types import format_of
from .documents import read_document, titled
from .feeds import parse_listing
from .plain_page import PlainPage, listing_page, text_page

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_TEXT_TYPES = ("text/plain", "text/markdown")
_UNTYPED = ("", "application/octet-stream", "unknown/unknown", "application/unknown")
_BINARY = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"\x1f\x8b", b"\xd0\xcf")
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a]")
_DOCUMENT = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype\s+)?html", re.I | re.S
)
_TAG = re.compile(r"<(?:html|head|body|title|meta|div|p|h[1-6]|table|a|br|ul|script)[\s/>]", re.I)
_SNIFFED = 4096


def open_page(capture: Capture, rules: Rules) -> HtmlPage | PlainPage | Refused:
    recipe = f"{recipe_of(rules):08x}"
    if (listing := parse_listing(capture.body, capture.url, capture.content_type)) is not None:
        if listing.problems and not listing.entries:
            return Refused(Verdict.EMPTY, f"the {listing.kind} is broken: {listing.problems[0]}")
        return listing_page(listing, recipe)
    if format_of(capture.body, capture.content_type, capture.url):
        return _document_page(capture, rules)
    if capture.body.startswith(_BINARY):
        return Refused(Verdict.UNSUPPORTED, "the body is a binary file, not a page")

    decoded = decode(capture.body, capture.content_type, rules.charset)
    start = decoded.text[:_SNIFFED]
    if len(_CONTROL.findall(start)) > 4 + len(start) // 50:
        return Refused(Verdict.UNSUPPORTED, "the body is a binary file, not a page")
    label = re.split("[;,]", capture.content_type or "")[0].strip().lower()
    if label in _HTML_TYPES or _DOCUMENT.match(start) or (label in _UNTYPED and _TAG.search(start)):
        html = decoded.text.encode(errors="replace")
        if reason := excess(html):
            return Refused(Verdict.TOO_COMPLEX, reason)
        return HtmlPage(capture, rules, Markup(html, rules), decoded.encoding)
    if label not in _TEXT_TYPES and label not in _UNTYPED:
        return Refused(Verdict.UNSUPPORTED, f"{label[:60]} is not a page, a feed or a sitemap")
    return _noindex(capture, rules) or _with_terms(
        text_page(decoded.text, decoded.encoding, rules.exact, recipe), capture
    )


def _document_page(capture: Capture, rules: Rules) -> PlainPage | Refused:
    found = _noindex(capture, rules) or (capture.reader or read_document)(capture, rules)
    if isinstance(found, Refused):
        return found
    document = titled(found.document, capture.link_text)
    return _with_terms(PlainPage(document, problems=found.problems), capture)


def _with_terms(page: PlainPage | Refused, capture: Capture) -> PlainPage | Refused:
    if isinstance(page, Refused):
        return page
    details = replace(page.document.details, **terms_of(capture))
    return replace(page, document=replace(page.document, details=details))


def _noindex(capture: Capture, rules: Rules) -> Refused | None:
    if "noindex" in directives(capture.robots_header) and rules.obey_noindex:
        return Refused(Verdict.NOINDEX, "the file asks not to be indexed")
    return None

"""The terms that a page declares: its licence, and opt-outs from text mining and AI training."""

import re
from collections.abc import Iterable
from typing import Any

from ...arabic.fold import tidy
from ..findings import Capture
from ..html.html_page import HtmlPage
from ..html.links import directives
from ..text.text_forms import short_digest
from .layout import Layout
from .linked_data import LinkedData
from .tdmrep import RESERVATION

_AI_DIRECTIVES = ("noai", "noimageai")
_LICENCE_META = ("dcterms.license", "dc.rights.license", "dc.license", "license")
_LICENCE_HEADER = re.compile(r'<([^<>]{1,500})>[^<]{0,200}?\brel="?license\b', re.I)
_LICENCE_LINKS = 'a[rel~="license"], a[href*="creativecommons.org/licenses/"]'
_LONGEST_LICENCE = 300


def terms_of(capture: Capture, page: HtmlPage | None = None) -> dict[str, Any]:
    """Arguments for `Details`, but for a `page`'s licence, which `licence_of` gives."""
    terms = {
        "opt_outs": opt_outs_of(capture, page),
        "tdm_allowed": _reservation(capture, page) == "0",
    }
    return terms if page else terms | {"licence": header_licence(capture)}


def terms_digest(licence: str | None, opt_outs: Iterable[str], tdm_allowed: bool) -> int:
    """0 for a page that declares nothing."""
    if not (licence or opt_outs or tdm_allowed):
        return 0
    return short_digest([licence or "", *opt_outs, str(tdm_allowed)])


def opt_outs_of(capture: Capture, page: HtmlPage | None = None) -> tuple[str, ...]:
    """Without a `page`, as for a PDF, those of the response's headers."""
    said = page.directives if page else directives(capture.robots_header)
    reserved = (RESERVATION,) if _reservation(capture, page) == "1" else ()
    return (*reserved, *(name for name in _AI_DIRECTIVES if name in said))


def header_licence(capture: Capture) -> str | None:
    found = _LICENCE_HEADER.search(",".join(_header(capture, "link")))
    return found[1] if found else None


def licence_of(page: HtmlPage, data: LinkedData, layout: Layout) -> str | None:
    """Its URL, or its name where the page gives only that."""
    markup = page.markup
    for link in markup.head_links:
        relations = (link.get("rel") or "").lower().split()
        if "license" in relations and (href := link.get("href")):
            return page.resolver(href)
    names = [*data.texts("license", "url"), *(markup.meta.get(name) for name in _LICENCE_META)]
    if name := next(filter(None, names), None):
        return tidy(name[:_LONGEST_LICENCE])
    if reference := header_licence(page.capture):
        return page.resolver(reference)
    if b"license" not in markup.html or not layout.blocks:
        return None
    for anchor in reversed(markup.tree.css(_LICENCE_LINKS)[-10:]):
        # Within the text, it is the licence of a picture, or one that is being talked of.
        index = layout.place(anchor).index
        is_declared = "license" in (anchor.attrs.get("rel") or "") and index >= layout.end
        if (is_declared or index > layout.end) and (href := anchor.attrs.get("href")):
            return page.resolver(href)
    return None


def _reservation(capture: Capture, page: HtmlPage | None) -> str | None:
    """A meta tag overrides the header. Any value but 0 and 1 is as good as none."""
    said = [page.markup.meta.get(RESERVATION, "") if page else "", *_header(capture, RESERVATION)]
    return next((value for value in map(str.strip, said) if value in ("0", "1")), None)


def _header(capture: Capture, name: str) -> Iterable[str]:
    return [value for key, value in capture.headers if key == name]

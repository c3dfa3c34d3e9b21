"""One visit's response, from bytes to a finding."""

from selectolax.lexbor import LexborHTMLParser
from xxhash import xxh3_128_digest

from ..arabic.fold import fold_for_comparison, tidy
from ..arabic.language import detect_language
from ..arabic.noise import mask_noise
from .decode import decode
from .feeds import parse_listing
from .findings import (
    Capture,
    Content,
    Document,
    Finding,
    Kind,
    Link,
    LinkKind,
    Refused,
    Rules,
    Unchanged,
    Verdict,
)
from .site_model import SiteModel
from .urls import InvalidUrl, resolve


def examine(capture: Capture, rules: Rules, model: SiteModel, memo: bytes | None) -> Finding:
    found = reread(capture, rules, model, memo)
    if isinstance(found, Content) and found.memo == memo:
        return Unchanged(None, found.links)
    return found


def reread(
    stored: Capture, rules: Rules, model: SiteModel, memo: bytes | None
) -> Content | Refused:
    decoded = decode(stored.body, stored.content_type, rules.charset)
    links: list[Link] = []
    if listing := parse_listing(stored.body, stored.url, stored.content_type):
        kind, title = Kind(listing.kind), listing.title
        lines = [f"{entry.title or ''} {entry.url}" for entry in listing.entries]
        for entry in listing.entries:
            links.append(
                Link(
                    entry.url,
                    LinkKind.SITEMAP if entry.is_sitemap else LinkKind.PAGE,
                    date=entry.date,
                )
            )
    else:
        tree = LexborHTMLParser(decoded.text)
        for anchor in tree.css("a[href]"):
            try:
                links.append(Link(resolve(anchor.attrs.sget("href"), stored.url, decoded.encoding)))
            except InvalidUrl:
                continue
        heading = tree.css_first("h1, title")
        kind, title = Kind.ARTICLE, tidy(heading.text()) if heading else None
        tree.strip_tags(["head", "script", "style", "nav", "aside", "footer"])
        lines = tree.text(separator="\n").splitlines()
    passages = tuple(filter(None, map(tidy, lines)))
    if not passages:
        return Refused(Verdict.EMPTY, "the page has no text", tuple(links))
    compared = tuple(fold_for_comparison(mask_noise(passage)) for passage in passages)
    digest = xxh3_128_digest("\n".join(filter(None, (title, *compared))).encode())
    language = detect_language(" ".join(passages))
    document = Document(
        kind, decoded.encoding, title, language, None, None, passages, compared, digest, "0"
    )
    return Content(document, digest, tuple(links))


def reexamine(
    stored: Capture, fresh: Capture, rules: Rules, model: SiteModel, memo: bytes | None
) -> tuple[Content | None, Finding]:
    old = reread(stored, rules, model, memo)
    if isinstance(old, Refused):
        return None, examine(fresh, rules, model, None)
    return old, examine(fresh, rules, model, old.memo)


def error_verdict(capture: Capture) -> Verdict | None:
    return Verdict.BLOCKED if b"challenge" in capture.body else None

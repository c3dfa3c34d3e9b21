"""One visit's response, from bytes to a finding. It stops at the first check that settles it."""

from functools import cached_property

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from .change.baseline import Difference, has_shrunk, weigh
from .change.digests import PageDigests, load_digests
from .change.visible import visible_digest
from .content.excluded_text import excluded_marks
from .content.extract import Extract, read
from .content.locate import locate, review
from .content.peripheral import by_slot
from .content.site_model import SiteModel
from .findings import (
    Capture,
    Content,
    Finding,
    Forwarded,
    Kind,
    NeedsBaseline,
    Refused,
    Rules,
    Unchanged,
    Verdict,
)
from .formats.document_types import named_format
from .formats.opening import open_page
from .formats.plain_page import PlainPage
from .html.html_page import HtmlPage
from .metadata.rights import terms_digest, terms_of
from .text.text_forms import short_digest
from .verdicts.rejections import rejection
from .version import recipe_of

_LONGEST_ERROR_PAGE = 500_000
# In characters of content.
_PLACEHOLDER = 100


class _Hashed:
    """A response, with the digests that need no parse. Each is made at most once."""

    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self._labels = _labels_digest(capture)
        self.body = xxh3_64_intdigest(capture.body) ^ self._labels

    @cached_property
    def visible(self) -> int:
        return visible_digest(self.capture.body) ^ self._labels


def examine(capture: Capture, rules: Rules, model: SiteModel, digests: bytes | None) -> Finding:
    """What a response means for a page whose last visit left `digests`.

    Where only readers' comments or its terms differ it gives `Content` with the old digest.
    """
    known = None if digests is None else load_digests(digests)
    if known is not None and known.recipe != recipe_of(rules):
        known = None
    hashed = _Hashed(capture)
    found = _check(hashed, rules, model, known)
    if not isinstance(found, Extract | PlainPage):
        return found
    if digests is None:
        _teach(model, found)
    elif known is None or _needs_both_texts(found, known):
        return NeedsBaseline()
    return _content(found, _digests(found, hashed, rules))


def reread(
    stored: Capture, rules: Rules, model: SiteModel, digests: bytes | None
) -> Content | Refused:
    """The stored body as it reads today, by the page's own plan where that still holds."""
    found = _reread(_Hashed(stored), rules, model, digests)
    return found if isinstance(found, Refused) else _content(*found)


def reexamine(
    stored: Capture, fresh: Capture, rules: Rules, model: SiteModel, digests: bytes | None
) -> tuple[Content | None, Finding]:
    """Read both bodies alike: the stored one as it now reads, and the finding."""
    then, now = _Hashed(stored), _Hashed(fresh)
    reading = _reread(then, rules, model, digests)
    if isinstance(reading, Refused):
        return None, examine(fresh, rules, model, None)
    old, known = reading
    new = _check(now, rules, model, known)
    if not isinstance(new, Extract | PlainPage):
        return _content(old, known), new

    weighed = weigh(old, new, known, model)
    if weighed.outcome is Difference.SHRUNK:
        waiting = replace(known, shortfalls=known.shortfalls + 1)
        reason = "most of the page's text is missing; the copy stays unless that lasts"
        return _content(old, waiting), Refused(Verdict.SHRUNK, reason, digests=waiting.dump())
    baseline = _content(weighed.old, _digests(weighed.old, then, rules))
    after = replace(_digests(weighed.new, now, rules), replacements=weighed.replacements)
    is_same = weighed.outcome is Difference.SAME and after.terms == known.terms
    if is_same and not _was_corrected(weighed.old, weighed.new):
        after = replace(after, comments=known.comments)
        return baseline, Unchanged(after.dump(), weighed.new.links)
    return baseline, _content(weighed.new, after)


def error_verdict(capture: Capture) -> Verdict | None:
    """Whether the body of an error response is a bot challenge or a maintenance notice."""
    start = replace(capture, body=capture.body[:_LONGEST_ERROR_PAGE])
    found = _check(_Hashed(start), Rules(), SiteModel(), None)
    if isinstance(found, Refused) and found.verdict in (Verdict.BLOCKED, Verdict.MAINTENANCE):
        return found.verdict
    return None


def _check(
    hashed: _Hashed, rules: Rules, model: SiteModel, known: PageDigests | None
) -> Unchanged | Refused | Forwarded | Extract | PlainPage:
    """A finding, or the page as read if it is new or differs from what is `known`."""
    capture, body = hashed.capture, hashed.body
    if known and known.body == body:
        return Unchanged(_settled(known) if known.replacements or known.shortfalls else None, None)

    if known and known.plan and known.visible == hashed.visible:
        return Unchanged(_settled(known, body=body), None)

    page = open_page(capture, rules)
    if isinstance(page, Refused):
        return page
    if isinstance(page, PlainPage):
        if known and (known.digest, known.terms) == (page.document.digest, _terms(page, capture)):
            return Unchanged(_settled(known, body=body), page.links)
        return page
    extract = _extract(page, model, known)
    if refusal := rejection(extract):
        return refusal
    if known and known.plan is None and named_format(capture.url):
        return Refused(Verdict.UNSUPPORTED, "a web page came in the document's place")
    if known is None or known.fields != extract.fields.digest:
        return extract
    if known.comments != extract.comments_digest or known.terms != _terms(extract, capture):
        return extract
    if known.plan == extract.plan and known.selected == extract.selected_digest:
        visible = 0 if page.markup.is_filled else hashed.visible
        excluded = excluded_marks(extract)
        digests = _settled(known, body=body, visible=visible, excluded=excluded)
        return Unchanged(digests, extract.links)
    if known.digest == extract.digest:
        return Unchanged(_digests(extract, hashed, rules).dump(), extract.links)
    return extract


def _extract(page: HtmlPage, model: SiteModel, known: PageDigests | None) -> Extract:
    extract = read(page, known.plan) if known and known.plan else None
    if known is None or extract is None or not extract.blocks:
        return locate(page, model)
    if known.size < _PLACEHOLDER and sum(b.size for b in extract.blocks) > 5 * _PLACEHOLDER:
        # A plan made for a placeholder says little of the page that takes its place.
        return locate(page, model)
    return review(extract, known.excluded, model)


def _reread(
    stored: _Hashed, rules: Rules, model: SiteModel, digests: bytes | None
) -> tuple[Extract | PlainPage, PageDigests] | Refused:
    page = open_page(stored.capture, rules)
    if isinstance(page, Refused):
        return page
    known = None if digests is None else load_digests(digests)
    if isinstance(page, HtmlPage):
        plan = known and known.plan
        kept = read(page, plan) if plan and known and known.recipe == recipe_of(rules) else None
        page = kept if kept and kept.blocks else locate(page, model, plan.muted if plan else None)
        if not page.passages:
            return Refused(Verdict.EMPTY, "the page has no text")
    rebuilt = _digests(page, stored, rules)
    if known:
        rebuilt = replace(rebuilt, replacements=known.replacements, shortfalls=known.shortfalls)
    return page, rebuilt


def _needs_both_texts(found: Extract | PlainPage, known: PageDigests) -> bool:
    if has_shrunk(known.size, found.size):
        return True
    if isinstance(found, PlainPage):
        # OCR may have been installed or upgraded since the stored body was read.
        document = found.document
        return document.details.ocr or bool(found.problems and document.kind is Kind.DOCUMENT)
    if found.digest == known.digest:
        # A field that differs may be the template's doing. New comments only amend the copy.
        return found.fields.digest != known.fields
    may_have_drifted = not found.plan.is_hub and found.count != known.count
    return (
        found.plan != known.plan or found.peripheral_digest != known.peripheral or may_have_drifted
    )


def _was_corrected(old: Extract | PlainPage, new: Extract | PlainPage) -> bool:
    if not (isinstance(old, Extract) and isinstance(new, Extract)):
        return False
    # A field's first value is no change, but it must be stored for its correction to be one.
    was, now = old.fields.details, new.fields.details
    pairs = ((was.author, now.author), (was.image, now.image), (was.attachments, now.attachments))
    has_gained = old.digest == new.digest and any(after and not before for before, after in pairs)
    return has_gained or new.fields.changed_from(old.fields)


def _teach(model: SiteModel, found: Extract | PlainPage) -> None:
    if isinstance(found, Extract) and (peripheral := by_slot(found.passages)):
        core = [p.compared for p in found.passages if p.is_prose and not p.is_peripheral]
        longest = sorted(core, key=len, reverse=True)[:5]
        model.witness(
            {slot: short_digest(p.compared for p in held) for slot, held in peripheral.items()},
            {short_digest([text]) for text in longest},
        )


def _content(found: Extract | PlainPage, digests: PageDigests) -> Content:
    document = found.document if isinstance(found, PlainPage) else found.document()
    links = found.links
    return Content(document, digests.dump(), links, tuple(found.problems))


def _digests(found: Extract | PlainPage, hashed: _Hashed, rules: Rules) -> PageDigests:
    if isinstance(found, PlainPage):
        return PageDigests(
            recipe_of(rules),
            found.document.digest,
            hashed.body,
            found.size,
            terms=_terms(found, hashed.capture),
        )
    return PageDigests(
        recipe_of(rules),
        found.digest,
        hashed.body,
        found.size,
        found.plan,
        # A text that came from the page's scripts is not in what the quick digest sees.
        0 if found.page.markup.is_filled else hashed.visible,
        found.selected_digest,
        found.peripheral_digest,
        found.count,
        excluded_marks(found),
        fields=found.fields.digest,
        comments=found.comments_digest,
        terms=_terms(found, hashed.capture),
    )


def _terms(found: Extract | PlainPage, capture: Capture) -> int:
    return terms_digest(**(found.fields.terms if isinstance(found, Extract) else terms_of(capture)))


def _settled(known: PageDigests, **changed: int | bytes) -> bytes:
    return replace(known, replacements={}, shortfalls=0, **changed).dump()


def _labels_digest(capture: Capture) -> int:
    labels = f"{capture.url} {capture.content_type} {capture.robots_header}"
    if terms := terms_digest(**terms_of(capture)):
        labels += f" {terms}"
    return xxh3_64_intdigest(labels.encode(errors="replace"))

"""The reasons for which an HTML page that has been read is still not taken as content."""

from ...arabic.dates import parse_date
from ...urls.parsing import url_key
from ..content.extract import Extract
from ..findings import Forwarded, Refused, Verdict
from ..html.html_page import HtmlPage
from ..html.links import meta_refresh
from ..html.metadata import declares_article
from ..html.outline import SENTENCE, enclosing_article
from ..html.shown_media import shows_media
from ..html.zones import Zone
from .notices import NoticeText, is_shell, is_waiting, notice

# A page that waits longer than this before it moves on is meant to be read.
_LONGEST_FORWARDING_DELAY = 10
_LONGEST_FORWARDING_NOTE = 400


def rejection(extract: Extract) -> Refused | Forwarded | None:
    """Why this is not to be taken as the page's content, if there is a reason."""
    page, wording = extract.page, _wording(extract)
    if refused := notice(wording, page.markup, page.failed):
        return refused
    if refresh := meta_refresh(page.markup, page.resolver):
        delay, url = refresh
        brief = delay <= _LONGEST_FORWARDING_DELAY and wording.prose < _LONGEST_FORWARDING_NOTE
        if (brief or not delay or not extract.blocks) and url_key(url) != url_key(page.url):
            return Forwarded(url)
    if "noindex" in page.directives and page.rules.obey_noindex:
        return Refused(Verdict.NOINDEX, "the page asks not to be indexed", extract.links)
    if is_shell(wording, page.markup) and not (extract.blocks and _is_media_page(wording, page)):
        reason = "the page needs JavaScript: it is a shell that scripts fill"
        return Refused(Verdict.NEEDS_JAVASCRIPT, reason, extract.links)
    if wording.prose <= SENTENCE and not extract.passages:
        return Refused(Verdict.EMPTY, "the page has no text", extract.links)
    return None


def _is_media_page(wording: NoticeText, page: HtmlPage) -> bool:
    return not any(map(is_waiting, wording.passages)) and shows_media(page.markup)


def _wording(extract: Extract) -> NoticeText:
    zones = extract.zoning.zones(extract.plan.opened)
    pairs = zip(extract.selection.content, extract.blocks, strict=True)
    own = [block for index, block in pairs if zones[index] is not Zone.TEASERS]
    prose = sum(block.unlinked for block in own if not block.is_heading)
    headings = [extract.page.markup.title]
    for block in own[:6]:
        if block.unlinked >= SENTENCE and not block.is_heading:
            break
        if block.is_heading and not block.is_link:
            headings.append(block.text)
    passages = [block.text for block in own[:40] if not block.is_link]
    links = sum(block.is_link for block in extract.blocks)
    return NoticeText(headings, passages, prose, links, _is_dated_post(extract))


def _is_dated_post(extract: Extract) -> bool:
    """A notice may tell a time too, but it has no headline with a date under it in an article."""
    if (headline := extract.headline) is None:
        return False
    blocks = extract.zoning.blocks
    if not (declares_article(extract.page.markup) or enclosing_article(blocks[headline].box)):
        return False
    lines = (block for block in blocks[headline + 1 : headline + 4] if block.text[-1] != ".")
    return any(b.size < 2 * SENTENCE and (b.datetime or parse_date(b.text)) for b in lines)

"""The worker's half of a visit, from the response to the fitted curve."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus

from msgspec.structs import replace

from ...refresh.arabic.reduction import shingles
from ...refresh.page.content.site_model import SiteModel
from ...refresh.page.examine import error_verdict, examine, reexamine, reread
from ...refresh.page.findings import (
    Capture,
    Content,
    Document,
    Finding,
    Forwarded,
    Kind,
    NeedsBaseline,
    Refused,
    Rules,
    Unchanged,
    Verdict,
)
from ...refresh.page.formats.document_types import format_of
from ...refresh.page.formats.opening import open_page
from ...refresh.page.html.html_page import HtmlPage
from ...refresh.page.text.passages import passage_keys
from ...refresh.schedule.scheduler import Fit, Scheduler
from ...refresh.schedule.sketch import sign
from ...refresh.site.events.replacement import LONGEST_FIRST_WALL
from ...refresh.site.events.signs import Sign, wall_signs
from ...refresh.site.yields import gist
from ...refresh.trust import settled
from ..config.settings import Settings
from ..config.sites import reading_rules
from ..documents.isolation import IsolatedReader, no_documents, without_json
from ..fetch.records import Cause, Failed, Redirected, Response
from ..store.packing import UNREADABLE, pack_text
from ..store.search_entry import indexing_of, text_digest
from .downloads import Downloads, capture_of
from .link_filter import LinkFilter
from .messages import (
    Answer,
    Download,
    Examine,
    Rejected,
    Reply,
    Reread,
    Result,
    Seen,
    SiteUpdate,
    Sketch,
    Sketched,
    Text,
    Unexamined,
    Visit,
)
from .observation import observation

# Characters of text from which sketching on several workers pays; see docs/farm.md.
SPLIT_FROM = 500_000

Judged = Seen | Rejected | Unexamined | Redirected | Failed


class Analyst:
    """Used by the worker's main thread alone."""

    def __init__(self, settings: Settings) -> None:
        self._models: dict[str, SiteModel] = {}
        self._reported: dict[str, int] = {}
        self._touched: set[str] = set()
        self._rhythms: dict[str, bytes | None] = {}
        self.downloads = Downloads()
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        refresh = settings.refresh
        self._settings = settings
        self._scheduler = Scheduler(refresh.policy, refresh.min_interval, refresh.max_interval)
        self._links = LinkFilter()
        self._reader = IsolatedReader(settings.crawl.ocr_pages)

    def update_site(self, update: SiteUpdate) -> None:
        self._rhythms[update.site] = update.rhythm
        if update.model is not None or update.site not in self._models:
            model = self._models[update.site] = SiteModel.load(update.model)
            self._reported[update.site] = model.revision

    def grown_models(self) -> dict[str, bytes]:
        """The site models that have grown since they were last reported."""
        grown = [s for s in self._touched if self._models[s].revision != self._reported[s]]
        self._touched.clear()
        self._reported.update({site: self._models[site].revision for site in grown})
        return {site: self._models[site].dump() for site in grown}

    def response(
        self, visit: Visit, response: Response, render: Callable[[Finding], bool] | None = None
    ) -> Judged | None:
        """None if `render` takes the page, which then comes again as its scripts have made it."""
        reply, download = reply_of(response), partial(self.downloads.of, visit.site, response)
        capture = Capture(
            response.url,
            response.body,
            response.content_type,
            response.status,
            response.robots_header,
            no_documents,
            fetched_at=visit.time,
            headers=response.headers,
        )
        if response.status == HTTPStatus.NOT_MODIFIED and (visit.conditions or response.rendering):
            return Seen(reply, self._fit(visit))
        if not is_content(response):
            retry_after = any(name == "retry-after" for name, _ in response.headers)
            reason = _status_line(response.status)
            return Rejected(reply, error_verdict(capture), reason, retry_after=retry_after)
        if response.unfinished and visit.finished:
            return Failed("the body was cut off before its closing tags", Cause.CUT_OFF, True)

        capture = self._for(visit, capture)
        finding = examine(capture, *self._extractor(visit.site), visit.digests)
        if render and render(finding):
            return None
        if isinstance(finding, NeedsBaseline):
            return Unexamined(reply, download(), needs_stored=True)
        judged = self._judge(visit, reply, finding, capture)
        if isinstance(judged, Rejected):
            return self._with_answer(visit, judged, capture, download)
        if isinstance(judged, Seen) and judged.text and judged.text.passages:
            return replace(judged, download=download())
        return judged

    def examine(self, task: Examine) -> Result:
        visit, extractor = task.visit, self._extractor(task.visit.site)
        try:
            stored = task.stored and self._for(visit, capture_of(task.stored))
        except UNREADABLE:
            stored, visit = None, replace(visit, digests=None)
        if task.fresh is None:
            return self._reindex(visit, stored)
        reply, download = task.fresh
        fresh = replace(self._for(visit, capture_of(download)), fetched_at=visit.time)
        baseline = None
        if stored is None:
            finding = examine(fresh, *extractor, visit.digests)
        else:
            old, finding = reexamine(stored, fresh, *extractor, visit.digests)
            if old is not None:
                baseline = self._reread(visit, old, task.indexed)
                visit = replace(visit, history=baseline.history)
        if isinstance(finding, NeedsBaseline):
            return Result(visit.id, visit.time, Unexamined(reply, download, needs_stored=True))
        judged = self._judge(visit, reply, finding, fresh)
        if isinstance(judged, Rejected):
            judged = self._with_answer(visit, judged, fresh, lambda: download)
        return Result(visit.id, visit.time, judged, reread=baseline)

    def sketch(self, task: Sketch) -> Result:
        return Result(task.id, 0.0, Sketched(self._sign(task.passages, task.language)))

    def _for(self, visit: Visit, capture: Capture) -> Capture:
        reader = self._reader if visit.seed else without_json(self._reader)
        reader = reader if visit.documents else no_documents
        return replace(capture, reader=reader, link_text=visit.link_text)

    def _reindex(self, visit: Visit, stored: Capture | None) -> Result:
        if stored is None:
            reason = "its stored body is damaged; run `refreshd check --repair`"
            return Result(visit.id, visit.time, Failed(reason, Cause.INTERNAL, transient=False))
        reply = Reply(stored.url, HTTPStatus.OK)
        found = reread(stored, *self._extractor(visit.site), visit.digests)
        if isinstance(found, Refused):
            return Result(visit.id, visit.time, Rejected(reply, found.verdict, found.reason))
        seen = Seen(reply, None, links=self._links.news(visit, found.links))
        return Result(visit.id, visit.time, seen, reread=self._reread(visit, found))

    def _judge(
        self, visit: Visit, reply: Reply, finding: Finding, capture: Capture
    ) -> Seen | Rejected | Redirected:
        if isinstance(finding, Forwarded):
            return Redirected(finding.url, permanent=True)
        if isinstance(finding, Refused):
            # An error page's links say nothing of the page, and must not replace those it had.
            follow = finding.links and (finding.verdict is Verdict.NOINDEX or visit.digests is None)
            links = self._links.news(visit, finding.links) if follow else None
            return Rejected(reply, finding.verdict, finding.reason, finding.digests, links)
        if isinstance(finding, Unchanged):
            links = None if finding.links is None else self._links.news(visit, finding.links)
            return Seen(reply, self._fit(visit), finding.digests, links)

        assert isinstance(finding, Content)
        text = self._signed(visit, self._text(finding.document, may_split=True), capture)
        links = self._links.news(visit, finding.links, text.language)
        novel = links.novel if links and visit.history else 0
        fit = None if text.unsketched else self._fit(visit, text, novel)
        return Seen(reply, fit, finding.digests, links, text, problems=finding.problems)

    def _with_answer(
        self, visit: Visit, rejected: Rejected, capture: Capture, download: Callable[[], Download]
    ) -> Rejected:
        """A wall in a copy's place is often short, and often asks not to be indexed."""
        if visit.digests is None or rejected.verdict not in (Verdict.SHRUNK, Verdict.NOINDEX):
            return rejected
        if format_of(capture.body, capture.content_type, capture.url):
            return rejected
        found = reread(capture, *self._extractor(visit.site), visit.digests)
        if isinstance(found, Refused) or found.document.kind in (Kind.FEED, Kind.SITEMAP):
            return rejected
        text = self._signed(visit, self._text(found.document, may_split=False), capture)
        return replace(rejected, answer=Answer(text, download()))

    def _signed(self, visit: Visit, text: Text, capture: Capture) -> Text:
        """With the markup's signs of a wall. They cost a parse, which most new pages are spared."""
        size = sum(map(len, text.passages))
        if text.kind is Kind.DOCUMENT or not size:
            return text
        if visit.digests is None and size > LONGEST_FIRST_WALL:
            return text
        page = open_page(capture, reading_rules(self._settings, visit.site))
        signs = wall_signs(page.markup) if isinstance(page, HtmlPage) else Sign(0)
        return replace(text, signs=int(signs))

    def _reread(self, visit: Visit, old: Content, indexed: int | None = None) -> Reread:
        text = self._text(old.document, may_split=False, indexed=indexed)
        history = visit.history and self._scheduler.rebase(visit.history, text.signature)
        return Reread(text, old.digests, history)

    def _text(self, document: Document, may_split: bool, indexed: int | None = None) -> Text:
        compared = tuple(filter(None, document.compared))
        page = document.kind not in (Kind.FEED, Kind.SITEMAP)
        split = may_split and page and sum(map(len, compared)) >= SPLIT_FROM
        packed = pack_text(document.passages) if page else b""
        is_new = page and text_digest(document.title, packed) != indexed
        terms, entry = indexing_of(document.title, document.passages) if is_new else (b"", b"")
        return Text(
            kind=document.kind,
            title=document.title,
            language=document.language,
            published=document.published,
            canonical=document.canonical,
            recipe=document.recipe,
            digest=document.digest,
            gist=gist(compared) if page else b"",
            passages=document.passages if page else (),
            keys=passage_keys(document.compared, document.passages) if page else b"",
            terms=terms,
            signature=b"" if split else self._sign(compared, document.language),
            unsketched=compared if split else (),
            details=document.details,
            packed=packed,
            entry=entry,
        )

    def _sign(self, passages: tuple[str, ...], language: str | None) -> bytes:
        return sign(shingles(passages, self._settings.refresh.reduction, language))

    def _fit(self, visit: Visit, text: Text | None = None, novel: int = 0) -> Fit:
        seen = observation(visit.time, text, novel)
        return self._scheduler.observe(visit.history, seen, self._rhythms[visit.site])

    def _extractor(self, site: str) -> tuple[Rules, SiteModel]:
        self._touched.add(site)
        return reading_rules(self._settings, site), self._models[site]


def is_content(response: Response) -> bool:
    return response.status in (HTTPStatus.OK, HTTPStatus.NON_AUTHORITATIVE_INFORMATION)


def reply_of(response: Response) -> Reply:
    date = next((value for name, value in response.headers if name == "date"), None)
    last_modified = response.last_modified and settled(response.last_modified, date)
    return Reply(
        response.url,
        response.status,
        response.permanent,
        response.etag,
        last_modified,
        response.unfinished,
        response.rendering,
    )


def documents_in(task: Examine) -> int:
    count = 0
    for download in filter(None, (task.stored, task.fresh and task.fresh[1])):
        with suppress(*UNREADABLE):
            capture = capture_of(download)
            count += format_of(capture.body, capture.content_type, capture.url) is not None
    return count


def _status_line(status: int) -> str:
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"

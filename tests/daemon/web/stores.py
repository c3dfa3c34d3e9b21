"""Stores in states that a crawl would take days to reach, written through the real store code."""

from msgspec.structs import replace

from refreshd.daemon.store import meta
from refreshd.daemon.store.content import events, search_index
from refreshd.daemon.store.content import versions as version_rows
from refreshd.daemon.store.crawl import counters, pages, runtime, sites
from refreshd.daemon.store.crawl import visits as visit_log
from refreshd.daemon.store.crawl.visits import VisitLogEntry, VisitOutcome
from refreshd.daemon.store.lexicon import search_terms
from refreshd.daemon.store.records import EventKind, Found, Role, Trouble
from refreshd.refresh.page.edits.describe import describe_edit
from refreshd.refresh.page.edits.records import Reading
from refreshd.refresh.page.findings import Details
from refreshd.refresh.schedule.budget import Budget
from refreshd.refresh.schedule.scheduler import Observation, Scheduler
from refreshd.refresh.schedule.sketch import sign
from refreshd.refresh.status import Status
from refreshd.refresh.urls.address import address_key
from refreshd.refresh.urls.parsing import resolve, site_of
from tests.daemon.stocking import set_columns

HOUR, DAY = 3600, 86400


class Filler:
    def __init__(self, db, now):
        self.db, self.now = db, now
        self.scheduler = Scheduler("curve", 300, 30 * DAY)
        self.budget = Budget(self.scheduler, 50_000, now)
        meta.put(db, "budget", self.budget.dump())

    def site(self, host, **columns):
        site = replace(sites.create(self.db, host), **columns)
        sites.save(self.db, site)
        return site

    def url(self, url, role=Role.PAGE, **columns):
        url = resolve(url)
        site = sites.create(self.db, site_of(url))
        origin = {"depth": 1, "detour": 0, "found": Found.LINK, "now": self.now - DAY}
        page = pages.insert(
            self.db, url, address_key(url), site.id, role=role, priority=0, **origin
        )
        return set_columns(self.db, page, **columns)

    def page(self, url, *texts, title="عنوان", language="ar", **columns):
        """A page that was visited hourly until now, and read as each of these lists of passages."""
        page, before = self.url(url), None
        for hours_ago, passages in zip(range(len(texts) - 1, -1, -1), texts, strict=True):
            time = self.now - hours_ago * HOUR
            page = self._visit(page, time, title, language, before, passages)
            before = passages
        return set_columns(self.db, page, **columns)

    def revise(self, page, *passages, title="عنوان", time=None, kind="article", **details):
        """One more version, with its fields, and its edit assessed as a coordinator would."""
        db, time = self.db, time or self.now
        old = version_rows.get(db, page.id, page.version)
        new = Reading(title, details.pop("published", None), list(passages), Details(**details))
        page = set_columns(
            db, page, status=Status.STORED, version=page.version + 1, changed_at=time
        )
        row = (page.id, page.version, time, page.url, title, "ar", new.published, None, "recipe")
        version_rows.put(
            db, version_rows.VersionRow(*row, b"", new.passages, b"", kind, new.details)
        )
        search_index.index(db, page.id, search_terms(title, passages))
        before = old and Reading(old.title, old.published, old.passages, old.details)
        assessment = before and describe_edit(before, new, kind)
        edit = events.edit_between(page.id, old.passages if old else [], passages)
        event = EventKind.CHANGED if old else EventKind.ADDED
        events.append(db, event, page, title, edit, time, page_kind=kind, assessment=assessment)
        return page

    def move(self, page, url):
        pages.point(self.db, address_key(url), page.id)
        moved = set_columns(self.db, page, url=url)
        edit = events.edit_between(page.id, [], [])
        events.append(self.db, EventKind.MOVED, moved, None, edit, self.now, previous_url=page.url)
        return moved

    def refuse(self, url, host, cause, reason):
        query = "INSERT INTO refusals (url, host, cause, reason, time) VALUES (?,?,?,?,?)"
        self.db.execute(query, (url, host, cause, reason, self.now))

    def report(self, **fields):
        """What a coordinator writes of itself."""
        said = runtime.Runtime(
            *(self.now, self.now - DAY, True, "curve", 300, 30 * DAY, 50_000),
            threshold=self.budget.threshold,
            forecast=runtime.ForecastSummary(0.04, 0.07, 0.02, 1, 1000),
            workers=(runtime.WorkerHealth(1, "node-a", 2, 345, 6),),
        )
        runtime.write(self.db, replace(said, **fields))

    def _visit(self, page, time, title, language, before, passages):
        db, changed = self.db, passages != before
        state = pages.state(db, page.id)
        words = {address_key(f"http://w.example/{w}") % 2**64 for p in passages for w in p.split()}
        seen = Observation(time, sign(words) if changed else None)
        fit = self.scheduler.observe(state.history, seen)
        outcome, divergence = VisitOutcome.UNCHANGED, fit.divergence if before else None
        if changed:
            outcome = VisitOutcome.CHANGED if before else VisitOutcome.NEW
            page = set_columns(db, page, version=page.version + 1, changed_at=time)
            version = version_rows.VersionRow(
                *(page.id, page.version, time, page.url, title, language, "2026-03-15"),
                *(divergence, "recipe", b"", passages, b""),
            )
            version_rows.put(db, version)
            search_index.index(db, page.id, search_terms(title, passages))
            kind = EventKind.CHANGED if before else EventKind.ADDED
            edit = events.edit_between(page.id, before or [], passages)
            events.append(db, kind, page, title, edit, time, divergence=divergence)
        log = visit_log.append(
            state.visits, VisitLogEntry(time, outcome, 200, divergence, page.version), 50
        )
        pages.put_state(db, page.id, replace(state, history=fit.history, visits=log))
        counters.add(db, {"requests": 1, f"visits.{outcome.label}": 1}, time)
        due = self.scheduler.next_visit(fit.outlook, self.budget.threshold, 1, page.id)
        return set_columns(
            db, page, status=Status.STORED, fetched_at=time, outlook=fit.outlook, due=due
        )


def scrolling(visits):
    """A list of ten headlines, of which two are new at each visit."""
    return [
        [f"خبر{n} عاجل{n} اليوم{n}" for n in range(2 * visit + 10, 2 * visit, -1)]
        for visit in range(visits)
    ]


MARKUP = "\"'><script>document.title='ran'</script><img src=x>"


def furnish(fill):
    """A little of everything that the dashboard shows, with markup wherever a site can put it."""
    fill.page("http://news.example/", *scrolling(12), title="الصفحة الرئيسية")
    rest = [f"الفقرة رقم {n} من البيان" for n in range(9)]
    before, after = (f"وصل {n} مسافرا إلى المطار صباح اليوم" for n in (50, 500))
    fill.page("http://news.example/أخبار/مطار", [before, *rest], [after, *rest], title="خبر المطار")
    hostile = [f"كتاب {MARKUP}", "\N{RIGHT-TO-LEFT OVERRIDE}" + "x" * 300]
    fill.page("http://odd.example/?q='<b>", ["كتاب"], hostile, title=MARKUP, language=MARKUP)
    fill.move(fill.page("http://news.example/old", ["A book"], title=None), "http://news.example/b")
    fill.site(
        "blocked.example", trouble=Trouble.BLOCKED, reason=MARKUP, next_allowed=fill.now + DAY
    )
    fill.url("http://blocked.example/", status=Status.FAILED, cause="blocked", reason=MARKUP)
    fill.url("http://news.example/cal/2031/1", status=Status.SKIPPED, cause="starved", reason="old")
    fill.url("http://app.example/", status=Status.SKIPPED, cause="needs_javascript", reason="shell")
    fill.url("http://news.example/rss", Role.FEED, status=Status.STORED, due=fill.now + HOUR)
    fill.url("http://news.example/queued")
    fill.site("stale.example", delay=40 * DAY)
    fill.page("http://stale.example/", ["نص قديم"], due=fill.now - 3 * DAY)
    fill.refuse("javascript:alert(1)", "", "bad_url", MARKUP)
    worker = runtime.WorkerHealth(1, MARKUP, 2, 345, 6)
    fill.report(warnings=(MARKUP,), workers=(worker,), workers_lost=1, fetches_per_day=0.1)


VIEWS = [
    "/",
    "/?live=1",
    "/sites",
    "/sites/news.example",
    "/sites/blocked.example",
    "/pages",
    "/pages?host=news.example&status=stored",
    "/changes",
    "/search",
    "/search?q=كتاب",
    "/pages/3?q=كتاب",
    "/pages/3?version=1",
    "/page?url=javascript:alert(1)",
    *(f"/pages/{page_id}" for page_id in range(1, 11)),
]

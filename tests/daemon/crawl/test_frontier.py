from refreshd.daemon.store.crawl import pages, transitions
from refreshd.daemon.store.records import Why
from refreshd.refresh.status import Status
from refreshd.refresh.urls.traps import url_family
from tests.crawling import page


def test_only_the_family_that_recovered_is_reopened_whatever_its_reason_says(crawler, server):
    reasons = {"/a_b/1": "older wording", "/axb/1": None}
    server["/"] = page("الرئيسية", links=list(reasons))
    crawler.crawl(server.url(), depth=0)
    with crawler.running(crawler.load(), daemon=False) as run:
        db = run.coordinator._db
        for target, reason in reasons.items():
            row = pages.find(db, server.url(target))
            reason = reason or f"pages like {url_family(row.url)} yield no new text"
            transitions.skip(db, row, Why.SUPPRESSED, reason)
        family = url_family(server.url("/a_b/1"))
        run.coordinator._frontier.reopen(row.site_id, Why.SUPPRESSED, family)
    statuses = [crawler.page(server.url(target)).status for target in reasons]
    assert statuses == [Status.QUEUED, Status.SKIPPED]

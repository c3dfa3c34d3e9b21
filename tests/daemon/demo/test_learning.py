"""The whole daemon on the living site, judged by the site's own log."""

from collections import Counter
from statistics import mean

from refreshd.daemon.demo.site import LivingSite, PageKind
from refreshd.daemon.demo.stage import staged
from refreshd.daemon.demo.tally import take_tally
from refreshd.daemon.store.database import reading
from tests.crawling import wait_until

# The demo at twice its speed. This many requests are half a minute of its budget.
TWICE_AS_FAST = [
    "refresh.fetches_per_day=1036800",
    "refresh.min_interval=250ms",
    "refresh.max_interval=15s",
]
REQUESTS = 180


def test_scrolling_pages_get_the_visits_and_noise_gets_no_versions():
    with LivingSite(pace=2) as site, staged(site, TWICE_AS_FAST) as stage:
        wait_until(lambda: stage.check() or len(site.requests) >= REQUESTS, timeout=100)
        stage.stop()
        with reading(stage.settings.store) as db:
            tally = take_tally(db, site)

    log = Counter(hit.path for hit in site.requests)

    def visits(kind):
        return mean(count for path, count in log.items() if site.kind_of(path) is kind)

    assert visits(PageKind.SCROLLING) >= 3 * visits(PageKind.STATIC), log
    assert visits(PageKind.SCROLLING) >= 2 * visits(PageKind.CHURNING), log
    assert visits(PageKind.SCROLLING) >= 3 * visits(PageKind.NOISY), log

    assert tally.requests == log.total()
    assert tally.false_changes == 0 < tally.revisits_of_unchanged_text
    assert 0 < tally.articles_found <= tally.articles_published
    assert 0 < tally.corrections_copied <= tally.corrections_made

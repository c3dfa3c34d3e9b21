"""The whole daemon on the living site, judged by the site's own log."""

from collections import Counter
from statistics import mean

from refreshd.daemon.demo.site import LivingSite, PageKind
from refreshd.daemon.demo.stage import staged
from refreshd.daemon.demo.tally import SilentEdits, take_tally
from refreshd.daemon.sinks.watches.watch import Watch
from refreshd.daemon.store.database import reading
from tests.crawling import wait_until

PER_SECOND = 12
TWICE_AS_FAST = [
    f"refresh.fetches_per_day={PER_SECOND * 86400}",
    "refresh.min_interval=250ms",
    "refresh.max_interval=15s",
]
# How many times as often the first kind must be visited. New links draw visits to a scrolling page
# under any policy; the table of prices has none, so only learning can favour it.
RATIOS = {
    (PageKind.SCROLLING, PageKind.STATIC): 3,
    (PageKind.SCROLLING, PageKind.NOISY): 3,
    (PageKind.SCROLLING, PageKind.CHURNING): 2,
    (PageKind.PRICES, PageKind.STATIC): 2,
}


def shortfalls(site):
    log = Counter(hit.path for hit in site.requests)

    def visits(kind):
        return mean(count for path, count in log.items() if site.kind_of(path) is kind)

    ratios = {(more, less): visits(more) / visits(less) for more, less in RATIOS}
    return {kinds: ratio for kinds, ratio in ratios.items() if ratio < RATIOS[kinds]}


def test_within_half_a_minute_scrolling_pages_get_the_visits_and_noise_no_versions():
    with LivingSite(pace=2) as site, staged(site, TWICE_AS_FAST) as stage:

        def judged():
            stage.check()
            # By the budget spent, so that a busy machine does not shorten the trial.
            seconds = len(site.requests) / PER_SECOND
            if seconds >= 30:
                assert not shortfalls(site)
            return seconds >= 15 and not shortfalls(site)

        wait_until(judged, timeout=110)
        stage.stop()
        with reading(stage.settings.store) as db:
            tally = take_tally(db, site, SilentEdits())
            silent = Watch(stage.settings.watches[0]).recent(db, 100)

    assert tally.requests == len(site.requests)
    assert tally.false_changes == 0 < tally.revisits_of_unchanged_text
    assert 0 < tally.articles_found <= tally.articles_published
    assert 0 < tally.corrections_copied <= tally.corrections_made
    others = [each.url for each in silent if site.kind_of(each.url) is not PageKind.CORRECTED]
    # A saying's first change cannot be told from an edit.
    assert {site.kind_of(url) for url in others} <= {PageKind.CHURNING}
    assert len(others) == len(set(others)) < len(silent)
    assert (tally.silent_edits, tally.latest_silent_edit) == (len(silent), silent[0])

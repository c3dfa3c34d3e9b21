import itertools
import time

import pytest
from apscheduler.triggers.interval import IntervalTrigger

from refreshd.daemon.control.commands import Add, Crawl, Pause, Recrawl, Reindex, Remove
from refreshd.daemon.store.crawl import runtime
from refreshd.daemon.store.database import reading
from tests.crawling import page, prose
from tests.server import Server

NEVER = {"refresh.min_interval": 3600, "refresh.max_interval": 7200}


@pytest.fixture
def site(server):
    server["/"] = page("الرئيسية", links=[f"/{number}" for number in range(6)])
    for number in range(6):
        server[f"/{number}"] = page(f"مقال {number}")
    return server


def test_the_daemon_discovers_from_added_seeds_and_picks_up_changes(crawler, site):
    with crawler.daemon() as daemon:
        assert daemon.ask(Add((site.url(),))).counts == {"added": 1, "known": 0}
        daemon.until(lambda: len(crawler.texts()) == 7)
        site["/3"] = page("مقال 3", prose("مقال 3 0"), prose("مقال 3 1"), prose("تصحيح"))
        daemon.until(lambda: crawler.has(site.url("/3"), version=2))
    assert [kind for kind, _ in crawler.events()] == ["added"] * 7 + ["changed"]


def test_the_budget_caps_requests_of_every_kind_through_a_restart(crawler, server):
    numbers = itertools.count()
    server.default = lambda hit: page(hit.target, links=[f"/p{next(numbers)}" for _ in range(3)])
    crawler.settings |= {"crawl.seeds": server.url(), "refresh.fetches_per_day": 20 * 86400}
    began = time.monotonic()
    for goal in (20, 40):
        with crawler.daemon() as daemon:
            daemon.until(lambda goal=goal: len(server.log) >= goal)
    assert len(server.log) <= 20 * (time.monotonic() - began) * 1.05 + 2
    assert crawler.sql("SELECT value FROM counters WHERE name = 'requests'") == [(len(server.log),)]


def test_one_shot_work_is_not_held_back_by_the_budget(crawler, site):
    with crawler.daemon(**NEVER, **{"refresh.fetches_per_day": 1}) as daemon:
        assert daemon.ask(Crawl((site.url(),))).counts["new"] == 7
        assert daemon.ask(Recrawl(everything=True)).counts["unchanged"] == 7


def test_a_busy_front_page_does_not_starve_the_rest_of_a_slow_site(crawler, server):
    edition = itertools.count()
    links = [f"/{number}" for number in range(60)]
    server["/"] = page("الرئيسية", links=links)
    server.default = lambda hit: page(hit.target)
    crawler.crawl(server.url())
    server["/"] = lambda _: page("الرئيسية", prose(next(edition) // 2), prose("fixed"), links=links)
    crawler.config.write_text('[[sites]]\nhost = "127.0.0.1"\ndelay = 0.03')
    known = len(server.log)
    with crawler.daemon(**{"refresh.max_interval": 1}) as daemon:
        daemon.until(lambda: len(server.log) >= known + 130)
    assert set(links) <= set(server.targets()[known:])


def test_a_paused_host_is_left_alone_until_it_is_resumed(crawler, site):
    with Server("127.0.0.2") as other:
        other["/"] = page("آخر")
        crawler.crawl(site.url(), other.url())
        crawler.ask(Pause((site.site,), True))
        known = len(site.log)
        with crawler.daemon() as daemon:
            daemon.until(lambda: len(other.hits("/")) > 3)
            assert "paused" in daemon.ask(Recrawl((site.url(),))).notes[0]
            assert len(site.log) == known
            daemon.ask(Pause((site.site,), False))
            daemon.until(lambda: len(site.log) > known)


def test_a_removed_page_stays_removed_until_it_is_added(crawler, site):
    crawler.crawl(site.url())
    assert crawler.ask(Remove((site.url("/2"),), (), False)).counts["pages"] == 1
    site["/"] = page("الرئيسية", links=["/1"])
    crawler.recrawl()
    site["/"] = page("الرئيسية", links=["/1", "/2"])
    crawler.recrawl(), crawler.crawl()
    assert len(site.hits("/2")) == 1
    assert crawler.crawl(site.url("/2")) == {"new": 1}
    assert [kind for kind, url in crawler.events() if url == site.url("/2")] == [
        *("added", "removed", "added")
    ]


def test_a_removed_site_is_not_brought_back_by_the_settings(crawler, site):
    crawler.settings["crawl.seeds"] = site.url()
    crawler.crawl()
    assert crawler.ask(Remove((), (site.site,), False)).counts == {"pages": 7, "sites": 1}
    known = len(site.log)
    with crawler.daemon() as daemon:
        daemon.spin(0.5)
    assert len(site.log) == known and crawler.texts() == {}
    assert crawler.crawl(site.url()) == {"new": 7}


def test_a_purge_leaves_none_of_the_text_in_the_stores_files(crawler, site):
    site["/1"] = page("سرّي", prose(1) + " confidentialword", prose(2))
    crawler.crawl(site.url())
    with crawler.daemon(**NEVER) as daemon:
        daemon.ask(Remove((site.url("/1"),), (), True))
        stored = b"".join(path.read_bytes() for path in crawler.store.glob("store.sqlite*"))
    assert b"confidentialword" not in stored and "سرّي".encode() not in stored
    assert crawler.sql("SELECT count(*) FROM bodies") == [(6,)]


def test_removing_an_unknown_url_removes_nothing(crawler, site):
    crawler.crawl(site.url())
    assert (
        "not in the store" in crawler.ask(Remove((site.url("/1"), site.url("/x")), (), True)).error
    )
    assert len(crawler.texts()) == 7


def test_a_timetable_recrawls_what_its_pattern_names(crawler, site, monkeypatch):
    often = IntervalTrigger(seconds=0.2, timezone="UTC")
    monkeypatch.setattr("refreshd.daemon.config.cron.cron_trigger", lambda _: often)
    crawler.settings |= NEVER
    crawler.crawl(site.url())
    crawler.config.write_text('[[recrawls]]\ncron = "* * * * *"\npattern = "/4"')
    known = len(site.log)
    with crawler.daemon() as daemon:
        daemon.until(lambda: len(site.hits("/4")) > 2)
    assert set(site.targets()[known:]) == {"/4"}


def test_reindex_applies_a_new_selector_without_fetching_or_versions(crawler, site):
    site["/1"] = page("مقال", prose(1), f'{prose(2)}</p><p class="second">{prose("second")}')
    crawler.crawl(site.url())
    known = len(site.log)
    crawler.config.write_text('[[sites]]\nhost = "127.0.0.1"\nignore_selectors = [".second"]')
    assert crawler.ask(Reindex()).counts == {"reindexed": 1, "unchanged": 6, "failed": 0}
    assert len(site.log) == known
    assert prose("second") not in crawler.texts()[site.url("/1")]
    assert crawler.recrawl() == {"unchanged": 7}
    assert crawler.events()[7:] == [("reindexed", site.url("/1"))]
    assert crawler.sql("SELECT max(version) FROM versions") == [(1,)]


def test_a_new_selector_is_no_change_even_without_a_reindex(crawler, site):
    site["/1"] = page("مقال", prose(1), f'{prose(2)}</p><p class="second">{prose("second")}')
    crawler.crawl(site.url())
    crawler.config.write_text('[[sites]]\nhost = "127.0.0.1"\nignore_selectors = [".second"]')
    assert crawler.recrawl() == {"unchanged": 7}
    assert "changed" not in dict(crawler.events())


def test_the_daemon_reindexes_by_itself_after_a_change_of_reduction(crawler, site):
    crawler.crawl(site.url())
    before = crawler.sql("SELECT fingerprint FROM fingerprints")
    with crawler.daemon(**NEVER, **{"refresh.reduction": "none"}) as daemon:
        mark = "SELECT value LIKE '% none' FROM meta WHERE key = 'sketches'"
        daemon.until(lambda: crawler.sql(mark) == [(1,)])
    assert not set(before) & set(crawler.sql("SELECT fingerprint FROM fingerprints"))


def test_a_very_large_page_is_sketched_in_pieces_to_the_same_result(
    tmp_path, crawler, site, monkeypatch
):
    crawler.crawl(site.url("/1"))
    whole = crawler.sql("SELECT fingerprint FROM fingerprints")
    crawler.store = tmp_path / "split"
    monkeypatch.setattr("refreshd.daemon.worker.analysis.SPLIT_FROM", 10)
    assert crawler.crawl(site.url("/1")) == {"new": 1}
    assert crawler.sql("SELECT fingerprint FROM fingerprints") == whole


@pytest.mark.parametrize("jump", [-5e6, 5e8])
def test_a_jump_of_the_clock_is_reported_and_costs_nothing(crawler, site, monkeypatch, jump):
    crawler.crawl(site.url())
    with crawler.daemon() as daemon:
        daemon.until(lambda: len(site.hits("/1")) > 1)
        real = time.time
        monkeypatch.setattr(time, "time", lambda: real() + jump)
        visits = len(site.hits("/1"))
        daemon.until(lambda: len(site.hits("/1")) > visits + 1)
    with reading(crawler.store) as db:
        assert "the clock jumped" in runtime.read(db).warnings[0]
    assert len(crawler.events()) == 7

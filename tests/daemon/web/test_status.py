import os
import subprocess
import sys
import time

import pytest

from refreshd.daemon.store.crawl import counters
from refreshd.daemon.store.database import LOCK, writing
from refreshd.daemon.store.records import Role, Trouble
from refreshd.refresh.status import Status
from tests.daemon.web.stores import DAY, HOUR, Filler


def test_totals_count_feeds_apart_and_failing_pages_as_stored(fill, cli):
    fill.page("http://a.example/1", ["نص"])
    fill.page("http://a.example/2", ["نص"], status=Status.FAILING)
    fill.url("http://a.example/3")
    fill.url("http://a.example/4", status=Status.GONE)
    fill.url("http://a.example/rss", Role.FEED, status=Status.STORED)
    totals = cli.json("status")["totals"]
    assert {name: count for name, count in totals.items() if count} == {
        "pages": 2,
        "failing": 1,
        "queued": 1,
        "gone": 1,
        "feeds": 1,
    }
    assert "2 stored (1 failing, their copies kept), 1 queued, 1 gone" in cli.text("status")


def test_an_empty_store_says_how_to_begin(fill, cli):
    assert "refreshd add URL" in cli.text("status")
    assert cli.json("status")["freshness"] is None


def test_spending_covers_the_last_day_only(fill, cli):
    fill.report()
    for age, requests in ((25 * HOUR, 900), (5 * HOUR, 70), (HOUR / 2, 30)):
        counters.add(fill.db, {"requests": requests}, fill.now - age)
    budget = cli.json("status")["budget"]
    assert budget["spent_last_day"] == 100
    assert budget["pace_per_day"] == pytest.approx(30 * 24, rel=0.1)
    assert budget["requests_per_minute"] == 0


def test_the_pace_after_a_restart_leaves_out_the_run_before(fill, cli):
    counters.add(fill.db, {"requests": 5000}, fill.now - 10)
    fill.report(started_at=fill.now - 10, requests=20)
    budget = cli.json("status")["budget"]
    assert (budget["pace_per_day"], budget["requests_per_minute"]) == (2 * DAY, 120)
    assert "which the budget allows only for a while" in " ".join(cli.text("status").split())


def test_staleness_is_given_for_this_budget_and_for_half_and_twice(fill, cli):
    fill.page("http://a.example/", ["نص"])
    fill.report()
    text = cli.text("status")
    assert "4.00% estimated; half the budget would give 7.00%, twice the budget 2.00%" in text
    assert "rank 1 on node-a" in text


def test_a_running_daemons_limits_win_over_the_callers(fill, cli):
    fill.report(fetches_per_day=123.0)
    report = cli.json("status", "--set", "refresh.fetches_per_day=9")
    assert report["budget"]["fetches_per_day"] == 123


def test_an_estimate_made_under_another_budget_is_not_shown(folder, cli):
    with writing(folder) as db:
        fill = Filler(db, time.time())
        fill.page("http://a.example/", ["نص"])
        fill.report(fetches_per_day=123.0)
    assert cli.json("status")["coordinator"]["state"] == "stopped"
    assert cli.json("status")["freshness"]["staleness"] == 0.04
    assert cli.json("status", "--set", "refresh.fetches_per_day=9")["freshness"] is None


@pytest.mark.parametrize(("budget", "kinds"), [(2.0, ["budget"]), (3.0, [])])
def test_a_budget_too_small_for_max_interval_is_named(fill, cli, budget, kinds):
    for number in range(3):
        fill.page(f"http://a.example/{number}", ["نص"])
    fill.report(fetches_per_day=budget, max_interval=DAY)
    assert [notice["kind"] for notice in cli.json("status")["warnings"]] == kinds
    assert ("takes 3 fetches a day" in cli.text("status")) == bool(kinds)


def test_a_delay_too_long_for_max_interval_names_its_host(fill, cli):
    for host, delay in (("slow.example", 2000), ("quick.example", 1000)):
        fill.site(host, delay=delay)
        fill.page(f"http://{host}/1", ["نص"])
        fill.page(f"http://{host}/2", ["نص"])
    fill.report(max_interval=HOUR)
    (notice,) = cli.json("status")["warnings"]
    assert (notice["kind"], notice["host"], notice["amount"]) == ("delay", "slow.example", 4000)
    assert "max_interval (60m) cannot be kept on slow.example" in cli.text("status")


def test_a_delay_can_be_tried_before_the_daemon_is_started(folder, cli):
    with writing(folder) as db:
        Filler(db, time.time()).page("http://a.example/", ["نص"])
    assert cli.json("status")["warnings"] == []
    (notice,) = cli.json("status", "--set", "fetch.delay=31d")["warnings"]
    assert (notice["kind"], notice["host"]) == ("delay", "a.example")


def test_a_coordinator_that_stopped_reporting_is_stalled(fill, folder, cli):
    fill.report(time=fill.now - 600)
    os.utime(folder / LOCK, (0, fill.now + 600))
    assert cli.json("status")["coordinator"]["state"] == "running"
    os.utime(folder / LOCK, (0, fill.now - 900))
    report = cli.json("status")
    assert report["coordinator"]["state"] == "stalled"
    assert [notice["kind"] for notice in report["warnings"]] == ["stalled"]


def test_each_host_has_its_state_and_reason_worst_first(fill, cli):
    fill.page("http://ok.example/", ["نص"])
    fill.site("paused.example", paused=1)
    fill.site("silent.example", succeeded_at=fill.now, changed_at=fill.now - 9 * DAY)
    fill.page("http://silent.example/", ["نص"])
    fill.page("http://stale.example/", ["نص"], due=fill.now - 3 * DAY)
    fill.url("http://empty.example/", status=Status.SKIPPED, reason="robots.txt forbids it")
    fill.url("http://failing.example/", status=Status.FAILED, reason="connection refused")
    fill.site("blocked.example", trouble=Trouble.BLOCKED, reason="a bot challenge")
    fill.page("http://blocked.example/", ["نص"])
    fill.url("http://removed.example/", status=Status.REMOVED)
    found = cli.json("status")["sites"]
    assert [site["host"] for site in found] == [f"{site['state']}.example" for site in found]
    assert [(site["state"], site["reason"]) for site in found] == [
        ("blocked", "a bot challenge"),
        ("failing", "connection refused"),
        ("stale", "1 overdue, by up to 3d"),
        ("empty", "robots.txt forbids it"),
        ("silent", "answers, but nothing new or changed in 9d"),
        ("paused", "held by `refreshd pause`"),
        ("ok", None),
    ]


def test_of_many_hosts_only_those_in_trouble_are_listed(fill, cli):
    for number in range(30):
        fill.url(f"http://h{number}.example/")
    fill.site("h29.example", trouble=Trouble.BLOCKED, reason="a bot challenge")
    report = cli.json("status")
    assert [site["host"] for site in report["sites"]] == ["h29.example"]
    assert report["site_states"]["ok"] == 29


def test_suppressed_patterns_and_pages_that_need_javascript_are_shown(fill, cli):
    for month in range(1, 4):
        fill.url(f"http://a.example/cal/2031/{month}", status=Status.SKIPPED, cause="starved")
    fill.url("http://a.example/app", status=Status.SKIPPED, cause="needs_javascript")
    fill.page("http://b.example/", ["نص"], status=Status.FAILING, cause="needs_javascript")
    fill.url("http://a.example/deep", status=Status.SKIPPED, cause="depth")
    report, text = cli.json("status"), cli.text("status")
    assert (report["starved"]["urls"], report["needs_javascript"]["urls"]) == (3, 2)
    assert "3 like a.example/cal/{n}/{n}" in text
    assert "such as http://a.example/app" in text


def test_status_imports_nothing_heavy(fill, folder, cli):
    program = (
        "import sys; from refreshd.daemon.cli.main import refreshd;"
        "refreshd(sys.argv[1:], standalone_mode=False);"
        "heavy = {'trafilatura', 'datasketch', 'scipy', 'numpy', 'flask', 'requests'};"
        "sys.exit(' '.join(heavy & set(sys.modules)) or 0)"
    )
    command = [sys.executable, "-c", program, "--config", cli.config, "--store", folder, "status"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")

"""The commands as a user runs them."""

import json
import os
import pty
import signal
import subprocess

import pytest

from tests.crawling import page, prose, wait_until
from tests.server import Reply, Server
from tests.shared import SHARED, needs_shared


@pytest.fixture
def site(server):
    server["/"] = page("الرئيسية", links=["/a", "/b"])
    server["/a"], server["/b"] = page("أ"), page("ب")
    return server


def one_line(done):
    (line,) = [line for line in done.stderr.splitlines() if not line.endswith(" to go")]
    return line


def test_commands_work_beside_a_daemon_and_a_second_one_is_refused(refreshd, site):
    refreshd.settings["refresh.min_interval"] = "1h"
    with refreshd.daemon() as daemon:
        wait_until(lambda: "refreshd add URL" in daemon.log())
        assert f"process {daemon.pid}" in one_line(refreshd.run("run", status=1))
        assert refreshd.run("add", site.url()).stdout == "added 1 seed\n"
        wait_until(lambda: refreshd.has(site.url("/b")) and refreshd.has(site.url("/a")))
        site["/a"] = page("أ", prose("أ 0"), prose("أ 1"), prose("تصحيح"))
        summary = refreshd.run("recrawl", "--all").stdout
        assert summary == "0 new, 1 changed, 2 unchanged, 0 gone, 0 failed, 0 skipped\n"
        assert refreshd.run("pause", site.site).stdout == "paused 1 site\n"
        assert refreshd.run("remove", site.url("/b")).stdout == "removed 1 page\n"
        assert refreshd.json("backup", "copy")["pages"] == 2
        assert refreshd.json("check", "--store", "copy")["ok"]
    assert list((refreshd.store / "inbox").iterdir()) == []


def test_a_command_takes_over_when_the_daemon_it_waits_for_stops(refreshd, site):
    site["/a"] = lambda _: Reply(page("أ"), delay=0 if len(site.hits("/a")) > 1 else 600)
    with refreshd.daemon() as daemon, refreshd.start("crawl", site.url()) as crawl:
        site.wait_for(lambda: site.hits("/a"), 60)
        daemon.terminate()
        assert daemon.wait(60) == 0 and crawl.wait(60) == 0, crawl.log()
    assert len(refreshd.events()) == 3


def test_an_interrupted_crawl_keeps_what_it_has(refreshd, site):
    site["/b"] = Reply(delay=600)
    with refreshd.start("crawl", site.url()) as crawl:
        wait_until(lambda: refreshd.has(site.url("/a")))
        os.killpg(crawl.pid, signal.SIGINT)
        assert crawl.wait(60) == 1
    assert "run it again to go on" in crawl.log() and "Traceback" not in crawl.log()


def test_a_crawl_shows_progress_on_a_terminal(refreshd, site):
    ours, theirs = pty.openpty()
    with open(ours, "rb", 0) as terminal, open(theirs, "wb") as stderr:
        command = refreshd.command("crawl", site.url(), "--json")
        output = subprocess.check_output(command, stderr=stderr, env=refreshd.env)
        assert b" pages" in terminal.read(10_000)
    assert json.loads(output)["new"] == 3


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["crawl", "ftp://127.0.0.1/x"], 2, "ftp://127.0.0.1/x"),
        (["crawl", "--set", "fetch.dely=1", "127.0.0.1"], 2, "fetch.delay"),
        (["crawl", "--seeds", "missing.txt"], 2, "missing.txt"),
        (["crawl", "--depth", "-1"], 2, "--depth"),
        (["crawl", "127.0.0.1:9", "--store", "config.toml/store"], 1, "cannot write to the store"),
        (["recrawl"], 1, "no store at"),
        (["crwal"], 2, "'crwal'; did you mean crawl?"),
        (["help"], 2, "refreshd --help"),
        (["http://127.0.0.1:9/"], 2, "refreshd crawl URL"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(refreshd, arguments, status, cause):
    assert cause in one_line(refreshd.run(*arguments, status=status))


def test_a_crawl_without_seeds_leaves_no_store(refreshd):
    assert "there are no seeds" in one_line(refreshd.run("crawl", status=2))
    assert not refreshd.store.exists()


def test_an_unreachable_seed_fails_the_crawl_with_its_reason(refreshd, server):
    server.stop()
    line = one_line(refreshd.run("crawl", server.url(), status=1))
    assert "no seed could be fetched" in line and "refused" in line


@needs_shared
def test_real_pages_are_crawled_and_one_edit_makes_one_version(crawler):
    crawler.settings["crawl.render"] = "never"  # their scripts are on real hosts
    files = sorted((SHARED / "corpus" / "pages").glob("*.html"))
    with Server() as server:
        for file in files:
            server[f"/{file.name}"] = Reply(
                file.read_bytes(), headers={"Content-Type": "text/html"}
            )
        urls = [server.url(f"/{file.name}") for file in files]
        crawler.crawl(*urls, depth=0)
        causes = crawler.sql("SELECT cause FROM pages WHERE depth = 0 AND status != 'stored'")
        assert sorted(causes) == [("noindex",)] * 4 + [("not_found",)]
        file = next(file for file in files if file.name.startswith("arabic.cnn"))
        url, html = server.url(f"/{file.name}"), file.read_text()
        phrase = max(crawler.texts()[url].splitlines(), key=len)[:25]
        server[f"/{file.name}"] = html.replace(phrase, f"لا {phrase}")
        crawler.recrawl()
    assert crawler.sql("SELECT url FROM pages WHERE version > 1") == [(url,)]

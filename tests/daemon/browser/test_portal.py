"""A real single-page app, in real Chromium, through the commands that a user runs."""

import os

import pytest

from tests.crawling import BIN
from tests.daemon.browser.portal import ending, needs_browser, needs_vue, open_portal, publish
from tests.server import Reply, Server

pytestmark = [needs_browser, needs_vue]


def test_an_app_is_crawled_kept_fresh_and_never_lost(refreshd, server):
    refreshd.settings["crawl.sitemaps"] = "false"
    open_portal(server, "/news/1")
    done = refreshd.run("crawl", server.url())
    assert ("without its sandbox" in done.stderr) == (os.geteuid() == 0)
    pages = refreshd.export()
    for path in ("/", "/news/1"):
        assert ending(path) in pages[server.url(path)]["text"]
    files = ["/robots.txt", "/vue.js", "/app.js", "/app.css"]
    assert sorted(server.targets()) == sorted([*files, "/", "/api/", "/news/1", "/api/news/1"])

    # Nothing has changed, which needs no browser to tell.
    refreshd.settings["fetch.browser"] = "/bin/false"
    server.log.clear()
    assert refreshd.recrawl("--all")["unchanged"] == 2
    assert server.hits("/api/news/1")[0].headers["if-none-match"] == '"1"'
    del refreshd.settings["fetch.browser"]

    article = server.url("/news/1")
    server["/api/news/1"] = Reply("down", 500)
    refreshd.run("recrawl", article, status=None)
    assert refreshd.page(article).reason.endswith("/api/news/1 was not loaded: HTTP 500")
    assert ending("/news/1") in refreshd.export()[article]["text"]

    publish(server, "/news/1", edition=2)
    server.log.clear()
    assert refreshd.recrawl(article)["changed"] == 1
    assert len(server.hits("/api/news/1")) == 1
    assert ending("/news/1", 2) in refreshd.export()[article]["text"]
    assert [kind for kind, url in refreshd.events() if url == article] == ["added", "changed"]


@pytest.mark.skipif(not (BIN / "mpiexec").exists(), reason="mpiexec is not installed")
def test_it_renders_under_mpiexec_with_hash_routes_and_a_script_from_another_host(refreshd, server):
    refreshd.settings |= {"fetch.allow_networks": "127.0.0.2/32", "fetch.delay": 0.05}
    del refreshd.settings["farm.workers"]
    with Server("127.0.0.2") as cdn:
        open_portal(server, cdn=cdn)
        publish(server, "/", [cdn.url("/elsewhere"), "#/news/1", "#/", "#top"])
        publish(server, "/news/1")
        refreshd.crawl(server.url(), ranks=3)
    pages, article = refreshd.export(), server.url("/#/news/1")
    assert pages.keys() == {server.url(), article} and len(server.hits("/")) == 2
    assert ending("/") in pages[server.url()]["text"] and pages[article]["kind"] == "article"
    assert ending("/news/1") in refreshd.json("show", article)["text"]
    assert cdn.targets() == ["/robots.txt", "/vue.js"]
    assert min(server.gaps() + cdn.gaps()) >= 0.05

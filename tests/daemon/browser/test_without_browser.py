"""The parts of rendering that need no Chromium."""

import os
import time

import pytest

from refreshd.daemon.browser import cache, chromium, policy
from refreshd.daemon.browser.inputs import Input, Rendering, without_cache_busters
from refreshd.daemon.browser.protocol import Ask
from refreshd.daemon.config.settings import CrawlSettings, FetchSettings, Settings
from refreshd.daemon.fetch.records import Response
from refreshd.refresh.urls.parsing import parse_seed, url_key
from refreshd.refresh.urls.scope import is_home
from tests.crawling import page
from tests.daemon.browser.portal import shell


def test_without_the_extra_the_reason_names_the_install_command(monkeypatch):
    monkeypatch.setattr(chromium, "find_spec", lambda _name: None)
    assert "pip install 'refreshd[browser]'" in chromium.missing(FetchSettings())


def test_a_shell_that_is_not_rendered_says_why(crawler, server):
    server["/"] = shell("/app.js")
    crawler.config.write_text(f'[[sites]]\nhost = "{server.site}"\nrender = "never"')
    crawler.crawl(server.url())
    assert crawler.page(server.url()).reason.endswith('scripts fill; render is set to "never"')
    assert not server.hits("/app.js")


@pytest.mark.parametrize(
    ("user", "wanted", "warning"),
    [(1000, True, None), (0, True, "none for root"), (1000, False, "fetch.browser_sandbox")],
)
def test_the_sandbox_is_never_dropped_in_silence(monkeypatch, caplog, user, wanted, warning):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    chromium._warn_of_no_sandbox.cache_clear()
    launch = chromium._launch_for(FetchSettings(browser_sandbox=wanted))
    assert launch.sandbox is (warning is None)
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize(
    ("method", "kind", "body", "sent"),
    [
        ("POST", "application/json; charset=utf-8", b'{"query": "{ news { title } }"}', True),
        ("POST", "application/json", b'{"query": "\\n mutation { vote }"}', False),
        ("POST", "application/json", b" " * 100_000, False),
        ("POST", "text/plain", b"{}", False),
        ("PUT", "application/json", b"{}", False),
    ],
    ids=["query", "mutation", "upload", "text", "put"],
)
def test_of_requests_with_a_body_only_a_json_query_is_sent(method, kind, body, sent):
    ask = Ask(1, "http://news.test/api", "fetch", method, {"content-type": kind}, body)
    assert (policy.wanted(ask, ask.url) is not None) is sent


@pytest.mark.parametrize(
    ("scope", "url", "kind", "allowed"),
    [
        ("host", "https://www.example.org/api", "xhr", True),
        ("host", "https://api.example.org/", "xhr", False),
        ("domain", "https://api.example.org/", "xhr", True),
        ("domain", "https://example.net/", "xhr", False),
        ("host", "https://example.net/a.js", "script", True),
        ("host", "http://example.org/a.js", "script", False),
    ],
)
def test_data_keeps_to_the_scope_and_scripts_to_the_pages_encryption(scope, url, kind, allowed):
    """Judges text; nothing is connected to."""
    settings = Settings(crawl=CrawlSettings(scope=scope))
    refusal = policy.refusal(settings, "https://example.org/", policy.Wanted(url, kind))
    assert (refusal is None) is allowed


def test_a_time_in_a_query_is_a_cache_buster_only_if_it_is_the_present():
    busted = f"/a?id=1234567890&_={time.time_ns() // 10**6}&r=0.12345678901234"
    assert without_cache_busters(busted) == "/a?id=1234567890&_=&r="


def test_a_page_that_asked_for_the_data_of_its_day_is_rendered_on_the_next():
    prices = Input(policy.Wanted("http://news.test/prices?day=2020-09-13", "xhr"), 1)
    assert not Rendering(7, (prices,), 100, 1_600_000_000).still_holds(7, loader=None)
    assert Rendering(7, (), 100, 1_600_000_000).still_holds(7, loader=None)


def test_a_damaged_record_is_as_none():
    assert Rendering.load(Rendering(7, (), 100, 0).dump()[:-2]) is None


def test_the_cache_drops_the_longest_unused_script(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 250_000)
    scripts = cache.ScriptCache()
    for name in "abc":
        scripts.put((name, False), Response(name, 200, body=bytes(100_000)))
        scripts.get(("a", False))
    assert [name for name in "abc" if scripts.get((name, False))] == ["a", "c"]


@pytest.mark.parametrize(
    ("fragment", "kept"),
    [("#/خ?p=1", "#/%D8%AE?p=1"), ("#!/a", "#!/a"), ("#/", ""), ("#!", ""), ("#top", "")],
)
def test_only_an_apps_route_stays_in_a_seed_and_names_a_page(fragment, kept):
    seed = parse_seed(f"news.example/{fragment}")
    assert seed == url_key(seed) == f"https://news.example/{kept}"
    assert is_home(seed) is not bool(kept)


def test_a_route_in_a_page_that_was_not_rendered_is_no_other_page(crawler, server):
    server["/"] = page("الرئيسية", links=["/#/news/1"])
    crawler.crawl(server.url())
    assert len(server.hits("/")) == 1

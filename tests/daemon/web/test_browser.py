import pytest

from refreshd.daemon.config.settings import Settings, WebSettings
from refreshd.daemon.store.records import Trouble
from refreshd.daemon.web.server import Dashboard
from tests.daemon.web.browser import CHROMIUM, DRIVER, chromium
from tests.daemon.web.stores import furnish

pytestmark = [
    pytest.mark.skipif(
        not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on the PATH"
    ),
    pytest.mark.timeout(300),
]


LONG_HOST = "الهيئةالعامةللاستعلاماتوالصحافة.averylongnameofaministryofinformationandculture.مصر"


@pytest.fixture
def url(fill, folder):
    furnish(fill)
    filler = [f"الفقرة رقم {n}" for n in range(80)]
    page = fill.page(f"http://{LONG_HOST}/{'تقرير' * 12}", [*filler, "صدرت القرارات", *filler])
    fill.site(page.url.split("/")[2], trouble=Trouble.FAILING, reason="refused", delay=10**7)
    dashboard = Dashboard(Settings(store=str(folder), web=WebSettings(listen="127.0.0.1:0")))
    yield dashboard.start()
    dashboard.stop()


def box(browser, selector):
    return browser.evaluate(f"document.querySelector('{selector}').getBoundingClientRect()")


def search_and_open_a_hit(browser):
    browser.click("nav a[href^='/search']")
    browser.type("[name=q]", "قرار زيتون")
    browser.click("button")
    browser.find("#fallback")
    browser.click(".hit a")
    browser.find("#match")
    mark = box(browser, "#match")
    assert 0 <= mark["top"] < mark["bottom"] <= 740


def filter_changes_and_read_an_edit(browser):
    browser.click("nav a[href^='/changes']")
    browser.click("option[value='news.example']")
    browser.type("[name=q]", "مطار")
    browser.click("button")
    browser.find("option[value='news.example'][selected]")
    browser.click(".change .title")
    browser.find("#diff")
    assert browser.evaluate("document.querySelector('ins').innerText") == "500"
    assert box(browser, "ins")["bottom"] <= 740
    assert box(browser, "del")["x"] > box(browser, "ins")["x"]
    last = "document.querySelector('#diff details p:last-child').checkVisibility()"
    assert not browser.evaluate(last)
    browser.click("#diff summary")
    assert browser.evaluate(last)
    browser.click("#diff .meta a")
    browser.find("#old")
    assert "وصل 50 مسافرا" in browser.evaluate("document.querySelector('#text').innerText")


def test_a_reader_searches_and_sees_what_changed_on_a_phone_in_either_language(url):
    with chromium() as browser:
        browser.resize(360, 740)
        browser.open(f"{url}?lang=en")
        assert box(browser, ".brand")["x"] < box(browser, ".language")["x"]
        browser.click(".language")
        browser.find("html[dir=rtl]")
        assert box(browser, ".brand")["x"] > box(browser, ".language")["x"]

        paths = ["?", "sites?", f"sites/{LONG_HOST}?", "pages?", f"pages?host={LONG_HOST}&"]
        paths += ["pages/1?", "pages/3?", "pages/11?", "changes?", "search?q=كتاب&since=2020&"]
        for language in ("en", "ar"):
            for path in paths:
                browser.open(f"{url}{path}lang={language}")
                assert browser.evaluate("document.documentElement.scrollWidth") <= 360, path
                assert browser.evaluate("document.title").endswith("refreshd")
                loaded = "performance.getEntriesByType('resource').map(each => each.name)"
                assert browser.evaluate(loaded) == [f"{url}style.css"]
            search_and_open_a_hit(browser)
            filter_changes_and_read_an_edit(browser)
        assert browser.complaints() == []

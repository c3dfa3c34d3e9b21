import pytest

from refreshd.daemon.config.settings import Settings, WebSettings
from refreshd.daemon.web.server import Dashboard
from tests.daemon.web.browser import CHROMIUM, DRIVER, chromium
from tests.daemon.web.stores import furnish

pytestmark = [
    pytest.mark.skipif(
        not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on the PATH"
    ),
    pytest.mark.timeout(300),
]


@pytest.fixture
def url(fill, folder):
    furnish(fill)
    dashboard = Dashboard(Settings(store=str(folder), web=WebSettings(listen="127.0.0.1:0")))
    yield dashboard.start()
    dashboard.stop()


def test_a_reader_searches_in_arabic_and_sees_what_changed_on_a_phone(url):
    with chromium() as browser:

        def edge(selector):
            return browser.evaluate(
                f"document.querySelector('{selector}').getBoundingClientRect().x"
            )

        browser.resize(360, 740)
        browser.open(f"{url}?lang=en")
        assert edge(".brand") < edge(".language")
        browser.click(".language")
        browser.find("html[dir=rtl]")
        assert edge(".brand") > edge(".language")

        browser.click("nav a[href^='/search']")
        browser.type("[name=q]", "مطار")
        browser.click("button")
        browser.click(".hit a")
        browser.find("#diff")
        assert browser.evaluate("document.querySelector('ins').innerText") == "500"
        assert edge("del") > edge("ins")

        for path in ("?", "sites?", "pages?", "pages/1?", "pages/3?", "search?q=كتاب&"):
            for language in ("en", "ar"):
                browser.open(f"{url}{path}lang={language}")
                assert browser.evaluate("document.documentElement.scrollWidth") <= 360, path
                assert browser.evaluate("document.title").endswith("refreshd")
                loaded = "performance.getEntriesByType('resource').map(each => each.name)"
                assert browser.evaluate(loaded) == [f"{url}style.css"]
        assert browser.complaints() == []

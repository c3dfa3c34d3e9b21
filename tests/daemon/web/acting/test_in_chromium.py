"""An analyst's first day, on a phone, with the real daemon behind the page."""

import pytest

from refreshd.daemon.web.wording import Wording
from tests.crawling import wait_until
from tests.daemon.web.acting.desk import publish, story
from tests.daemon.web.browser import CHROMIUM, DRIVER, chromium

pytestmark = [
    pytest.mark.skipif(
        not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on the PATH"
    ),
    pytest.mark.timeout(400),
    pytest.mark.usefixtures("quick"),
]


class Analyst:
    def __init__(self, browser, desk, language):
        self.browser, self.desk, self.language = browser, desk, language

    def open(self, path):
        self.browser.open(f"{self.desk.url}{path}?lang={self.language}")
        self.look()

    def press(self, selector):
        """Waits for the page that it leads to."""
        self.browser.evaluate("document.body.dataset.left = 1")
        self.browser.click(selector)
        self.browser.find("body:not([data-left]) footer")
        self.look()

    def look(self):
        root = "document.documentElement"
        width, language = self.browser.evaluate(f"[{root}.scrollWidth, {root}.lang]")
        assert width <= 360 and language == self.language

    def reads(self, selector):
        return self.browser.evaluate(f"document.querySelector('{selector}').innerText")

    def is_told(self, key, selector="#done"):
        return self.reads(selector) == Wording(self.language, 0)(key).striptags()


def add_a_site_and_a_watch(user, server, mailbox):
    user.browser.type("#first-site textarea", server.url())
    user.press("#first-site button")
    assert user.is_told("done.added")
    user.press("#new-watch")
    user.browser.type("[name=name]", "مكتب الأخبار")
    user.browser.click("[name=silent]")
    user.browser.click("#mail summary")
    user.browser.type("[name=mail_to]", "editor@news.example")
    user.press("#save")
    assert user.is_told("problem.mail", "#problem")
    user.browser.type("[name=mail_server]", f"127.0.0.1:{mailbox.port}")
    user.browser.click("option[value=insecure]")
    user.press("#save")
    assert user.reads("h1") == "مكتب الأخبار"
    user.press("[data-action=test]")
    assert len(mailbox.mails) == 1 and user.reads(".sent.calm")


def catch_an_edit_and_ignore_its_noise(user, server, mailbox):
    wait_until(lambda: len(user.desk.texts()) == 4)
    url = server.url("/news/0")
    server["/news/0"] = story(0, toll=30, rate="49.10")
    user.open(f"pages/{user.desk.page(url).id}")
    user.press("[data-action=recrawl]")
    assert user.is_told("done.page_changed") and user.reads("ins") == "30"
    wait_until(lambda: len(mailbox.mails) == 2)
    assert {"ar": "تعديل صامت", "en": "Silent edit"}[user.language] in mailbox.subjects[1]

    user.press(".ignore ~ .ignore")
    assert "49.10" in user.reads("#here") and "48.20" in user.reads("#siblings")
    user.press("#save")
    assert "div.fx" in user.reads("#rules")
    wait_until(lambda: "الدولار" not in user.desk.texts()[url])
    user.press("[data-action=take_back]")
    wait_until(lambda: "الدولار" in user.desk.texts()[url])


def pause_and_remove(user):
    user.press("[data-action=pause]")
    assert user.is_told("site.paused", ".heading .badge")
    user.press("[data-action=resume]")
    user.browser.click("#remove_site summary")
    user.press("#remove_site button")
    assert user.desk.texts() == {}
    user.press("footer button")
    assert user.is_told("done.signed_out") and user.reads(".sign-in")


@pytest.mark.parametrize("language", ["ar", "en"])
def test_from_an_empty_store_to_an_alert(desk, server, mailbox, language):
    publish(server)
    with desk.serving(), chromium() as browser:
        browser.resize(360, 740)
        browser.open(f"{desk.link()}&lang={language}")
        user = Analyst(browser, desk, language)
        add_a_site_and_a_watch(user, server, mailbox)
        catch_an_edit_and_ignore_its_noise(user, server, mailbox)
        pause_and_remove(user)
        assert [each for each in browser.complaints() if "status of 400" not in each] == []
    assert len(mailbox.mails) == 2

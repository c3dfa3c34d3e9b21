import json

import pytest

from refreshd.daemon.control.commands import Add, Crawl, Track
from refreshd.daemon.store.maintenance.backup import back_up
from tests.crawling import wait_until
from tests.daemon.web.acting.desk import Desk, publish, story
from tests.server import Server, redirect

pytestmark = pytest.mark.usefixtures("quick")


def test_a_site_and_a_watch_alert_at_once_and_after_a_restore(desk, server, mailbox, tmp_path):
    publish(server)
    url = server.url("/news/0")
    with desk.serving():
        assert desk.api("POST", "seeds", urls=[server.url()])["counts"]["added"] == 1
        desk.api("POST", "watches", 201, name="مكتب", silent=True, notify=[mailbox.url])
        wait_until(lambda: len(desk.texts()) == 4)
        server["/news/0"] = story(0, toll=30)
        assert desk.revisit(url) == "changed"
        wait_until(lambda: mailbox.mails)
        assert "بلغ 30" in mailbox.body(0)

        desk.config.write_text('[[watches]]\nname = "مكتب"\n', "utf-8")
        desk.signals.reload = True
        wait_until(lambda: len(desk.api("GET", "watches")["watches"]) == 2)
        assert desk.api("GET", "watches/مكتب (2)")["editable"]
        desk.api("DELETE", "watches/مكتب", 409)

        desk.api("POST", f"sites/{server.site}/pause")
        desk.api("POST", f"sites/{server.site}/recrawl", 409)
    (tmp_path / "restored").mkdir()
    restored = Desk(tmp_path / "restored")
    back_up(str(desk.store), restored.store)
    with restored.serving():
        assert restored.api("GET", f"sites/{server.site}")["site"]["state"] == "paused"
        restored.api("POST", f"sites/{server.site}/resume")
        server["/news/1"] = story(1, toll=20)
        assert restored.api("POST", f"sites/{server.site}/recrawl")["counts"] == {"due": 4}
        wait_until(lambda: len(mailbox.mails) == 2)
        assert "بلغ 21" in mailbox.body(1)

        restored.api("DELETE", "watches/مكتب")
        wait_until(lambda: not list((restored.store / "watches").iterdir()))
        restored.api("POST", f"sites/{server.site}/remove", purge=True)
        assert restored.texts() == {}
    assert restored.config.read_text() == ""


def test_an_ignored_part_is_previewed_alerts_no_one_and_can_be_taken_back(desk, server):
    publish(server)
    url, hook = server.url("/news/0"), server.url("/alert").replace("http:", "json:")
    server["/alert"] = "taken"

    def rates():
        return sum("الدولار" in text for text in desk.texts().values())

    with desk.serving():
        desk.api("POST", "seeds", urls=[server.url()])
        wait_until(lambda: rates() == 3)
        server["/news/0"] = story(0, rate="49.10")
        assert desk.revisit(url) == "changed"
        desk.api("POST", "watches", 201, name="all", notify=[hook])
        page_id = desk.page(url).id
        lines = desk.api("GET", f"pages/{page_id}/diff")["passages"]
        part = next(n for n, line in enumerate(lines) if len(line) > 1)

        shown = desk.api("GET", f"pages/{page_id}/ignore?part={part}")
        assert shown["selector"] == "div.fx"
        assert [len(each["effect"]["dropped"]) for each in shown["siblings"]] == [1, 1, 0]
        assert "49.10" in shown["page"]["effect"]["dropped"][0] and rates() == 3
        for useless in ("article", "nav"):
            desk.api("POST", "rules", 409, page_id=page_id, selector=useless)
        rule = desk.api("POST", "rules", 201, page_id=page_id, selector="div.fx")
        wait_until(lambda: rates() == 0)
        for asked, listed in (("", 0), ("kind=reindexed", 3)):
            assert desk.http.get(f"{desk.url}changes?{asked}").text.count("is-reindexed") == listed
    with desk.serving():
        assert desk.api("GET", "rules") == {"rules": [rule]}
        server["/news/0"] = story(0, rate="51.75")
        assert desk.revisit(url) == "unchanged"
        desk.api("DELETE", f"rules/{rule['id']}")
        wait_until(lambda: rates() == 3)
        # Messages go in order, so any that the rule had caused would come before this one.
        server["/news/1"] = story(1, toll=20)
        assert desk.revisit(server.url("/news/1")) == "changed"
        (hit,) = wait_until(lambda: server.hits("/alert"))
        assert "[21]" in json.loads(hit.body)["message"]
        assert "الدولار" not in json.loads(hit.body)["message"]


def test_a_page_added_alone_brings_no_other_until_its_site_is_added(desk, server):
    with Server() as other:
        publish(other)
        server["/short"] = redirect(other.url(), 301)
        desk.ask(Track((server.url("/short"),), alone=True))
        desk.crawl()
        assert list(desk.texts()) == [other.url()]
        assert desk.recrawl() == {"unchanged": 1}
        with desk.serving():
            desk.api("POST", "seeds", urls=[other.url()])
            wait_until(lambda: len(desk.texts()) == 4)


def test_a_seed_from_the_dashboard_does_not_allow_its_own_private_address(crawler, server, serve):
    publish(server)
    refusal = serve(allow=()).api("POST", "seeds", 400, urls=["a.example", server.url()])
    assert refusal["field"] == "urls" and "Address 2 is on a private network" in refusal["error"]
    crawler.ask(Track((server.url("/news/0"),)))
    crawler.ask(Track((server.url("/news/1"),), alone=True))
    assert "not a public address" in crawler.ask(Crawl(())).error
    assert server.log == []
    crawler.ask(Add((server.url("/news/0"),)))
    assert crawler.crawl()["new"] >= 1

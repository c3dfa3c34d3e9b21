import re
import time

import requests

from refreshd.daemon.reports.status import status_report
from refreshd.daemon.store.database import reading
from tests.crawling import page, prose, wait_until
from tests.server import Reply

SHELL = '<html><body><div id="root"></div><script src="/app.js"></script></body></html>'


def test_a_daemons_dashboard_and_commands_tell_what_it_did(refreshd, server):
    server["/"] = page("الرئيسية", links=["/news", "/broken", "/app", "/report.zip"])
    server["/news"] = page("خبر", prose(1), f"وصل 50 مسافرا {prose(2)}", prose(3))
    server["/broken"] = Reply(status=403)
    server["/app"] = SHELL
    refreshd.settings |= {"crawl.seeds": f'["{server.url("/")}"]', "web.listen": "127.0.0.1:0"}
    refreshd.settings["crawl.render"] = "never"
    with refreshd.daemon() as daemon, requests.Session() as http:
        http.trust_env = False
        url = wait_until(lambda: re.search(r"dashboard is at (\S+)", daemon.log()))[1]

        def get(path):
            return http.get(url + path, timeout=60)

        def settled():
            status = get("api/status").json()
            done = status["totals"]["pages"] == 2 and not status["totals"]["queued"]
            return done and status["coordinator"]["workers"] and status

        status = wait_until(settled)
        assert status["needs_javascript"]["worst"][0]["example"] == server.url("/app")
        assert [site["state"] for site in status["sites"]] == ["ok"]
        assert "refreshd_daemon_up 1.0" in get("metrics").text
        listed = {each["url"]: each for each in refreshd.lines("--json", "pages")}
        assert "403" in listed[server.url("/broken")]["reason"]
        assert listed[server.url("/report.zip")]["status"] == "skipped"

        server["/news"] = page("خبر", prose(1), f"وصل 500 مسافرا {prose(2)}", prose(3))
        refreshd.recrawl(server.url("/news"))
        shown = refreshd.json("show", server.url("/news"))
        assert [visit["outcome"] for visit in shown["visits"]] == ["new", "changed"]
        assert shown["schedule"]["curve"]["changes"] == 1
        assert "<ins>500</ins>" in get(f"pages/{shown['id']}").text


def test_status_names_the_calendar_that_a_crawl_starved(crawler, server):
    def month(hit):
        number = int(hit.target.rpartition("=")[2])
        links = "".join(f'<a href="?month={number + step}">التالي</a>' for step in (1, 2, 10, 100))
        return page("التقويم", prose(1)).replace("<ul>", f"{links}<ul>")

    server["/calendar"] = month
    crawler.crawl(server.url("/calendar?month=1"))
    with reading(crawler.store) as db:
        (site,) = status_report(db, crawler.load(), time.time()).starved.worst
    assert site.patterns == [f"{server.site}/calendar?month=*"]

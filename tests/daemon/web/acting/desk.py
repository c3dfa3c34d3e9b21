"""The real daemon and its dashboard, on a thread of the test's process."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import requests

from refreshd.daemon import service
from refreshd.daemon.web.tokens import sign_in_link, write_token
from refreshd.daemon.web.whereabouts import served_at
from tests.crawling import prose, wait_until
from tests.inside import Crawler


def story(number, toll=50, rate="48.20"):
    """An article with a box of exchange rates in its text."""
    title = f"حصيلة الحادث في المحافظة {['الأولى', 'الثانية', 'الثالثة'][number]}"
    first, *rest = (f"<p>{prose((number, n))}</p>" for n in range(4))
    return (
        f'<!doctype html><html lang="ar" dir="rtl"><meta charset="utf-8"><title>{title}</title>'
        f"<body><article><h1>{title}</h1>"
        f"<p>قال الوزير إن عدد المصابين بلغ {toll + number} شخصا حتى مساء اليوم في المدينة.</p>"
        f'{first}<div class="fx"><p>بلغ سعر الدولار في تعاملات البنوك اليوم {rate} جنيها للشراء.'
        f"</p></div>{''.join(rest)}</article>"
    )


def publish(server):
    links = "".join(f'<li><a href="/news/{n}">{prose(n, 8)}</a></li>' for n in range(3))
    server["/"] = f'<html lang="ar"><meta charset="utf-8"><title>الأخبار</title><ul>{links}</ul>'
    for number in range(3):
        server[f"/news/{number}"] = story(number)


class Desk(Crawler):
    """Pages are revisited only when a test asks."""

    def __init__(self, folder):
        super().__init__(folder)
        self.settings |= {
            "farm.workers": 0,
            "web.listen": "127.0.0.1:0",
            "fetch.allow_networks": "127.0.0.1",
            "crawl.sitemaps": "false",
            "crawl.render": "never",
            "refresh.fetches_per_day": 10_000_000,
            "refresh.min_interval": "1h",
        }

    @contextmanager
    def serving(self):
        signals = self.signals = service.Signals()
        signals.install = lambda: None
        with (
            patch.object(service, "Signals", lambda: signals),
            ThreadPoolExecutor(1) as thread,
            requests.Session() as self.http,
        ):
            self.http.trust_env = False
            running = thread.submit(service.run_daemon, self.load(), self.load)
            try:
                self.url = wait_until(lambda: served_at(str(self.store)) or running.done())
                yield self
            finally:
                signals.stop = 15
                running.result()

    def link(self):
        return sign_in_link(self.load(), self.url)

    def api(self, method, path, status=200, **body):
        bearer = {"Authorization": f"Bearer {write_token(self.load())}"}
        reply = self.http.request(
            method, f"{self.url}api/{path}", json=body or None, headers=bearer, timeout=100
        )
        assert reply.status_code == status, reply.text
        return reply.json()

    def revisit(self, url):
        """The outcome of a visit made now."""
        before = self.page(url)
        self.api("POST", f"pages/{before.id}/recrawl")
        wait_until(lambda: self.page(url).fetched_at > before.fetched_at)
        return "changed" if self.page(url).version > before.version else "unchanged"

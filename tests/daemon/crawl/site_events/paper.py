"""A newspaper on loopback to which things happen as a whole, and a reader of its change feed."""

import os
import time

from refreshd.daemon.api import open_store
from refreshd.daemon.control.commands import Accept
from refreshd.daemon.reports.sites import site_reports
from refreshd.daemon.store.crawl import pages, transitions
from refreshd.daemon.store.database import reading, transaction, writing
from tests.crawling import prose
from tests.daemon.reading.test_replay import Mirror
from tests.server import Reply

AUTHORS = ("سلمى النجار", "خالد العمري", "ليلى حداد", "يوسف بن صالح", "هدى مراد")
PROMOTION = "تابعونا على قناتنا في تيليغرام ليصلكم كل جديد على مدار 24 ساعة."
ADVERT = (
    "<html><head><title>عروض السفر</title></head><body><h1>رحلات بأسعار لا تقارن</h1>"
    + "".join(f"<p>{prose(('advert', n))}</p>" for n in range(3))
    + '<a href="/offers">العروض</a></body></html>'
)


def at_full_size(articles):
    """A tenth, unless FULL_SIZE is set: a pass over 300 pages takes some seconds."""
    return articles if os.environ.get("FULL_SIZE") else articles // 10


def framed(title, main, head=""):
    return (
        f'<!doctype html><html lang="ar"><head><meta charset="utf-8"><title>{title}</title>{head}'
        '</head><body><header><nav><a href="/">الرئيسية</a></nav></header>'
        f"<main><article><h1>{title}</h1>{main}</article></main></body></html>"
    )


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


class Paper:
    """Each of `byline`, `text`, `ending` and `head` is a function of an article's number."""

    def __init__(self, crawler, server, articles, sections=0):
        self.crawler, self.server = crawler, server
        self.numbers, self.sections = range(articles), sections
        self.title = lambda n: prose(("title", n), 5)[:-1]
        self.byline = lambda n: f"بقلم {AUTHORS[n % 5]} - {n % 28 + 1} مارس 2024"
        self.text = lambda n: [prose((n, part), 30) for part in range(4)]
        self.ending = self.head = lambda n: ""
        self.instead = lambda n: None  # what an article answers in place of itself
        self.everywhere = None
        server.default = self._answer

    def path(self, n):
        return f"/news/{n}"

    def url(self, n):
        return self.server.url(self.path(n))

    def article(self, n):
        byline = f'<div class="byline">{self.byline(n)}</div>'
        main = byline + paragraphs(self.text(n)) + self.ending(n)
        return framed(self.title(n), main, self.head(n))

    def _answer(self, hit):
        folder, _, name = hit.target.strip("/").partition("/")
        if hit.target == "/robots.txt":
            return Reply(status=404)
        if self.everywhere:
            return self.everywhere(hit) if callable(self.everywhere) else self.everywhere
        if folder == "news" and int(name) in self.numbers:
            return self.instead(int(name)) or self.article(int(name))
        if folder not in ("", "section"):
            return Reply(status=404)
        links = [(self.path(n), prose(("link", n), 6)) for n in self.numbers]
        if folder:
            links = links[int(name) :: 2][: 6 + int(name)]
        else:
            links += [(f"/section/{n}", prose(("section", n), 6)) for n in range(self.sections)]
        items = "".join(f'<li><a href="{url}">{text}</a></li>' for url, text in links)
        return framed(f"أخبار الواحة {name}", f"<ul>{items}</ul>")

    def crawl(self):
        self.crawler.crawl(self.server.url())
        self.copy = self.crawler.texts()
        assert len(self.copy) == 1 + len(self.numbers) + self.sections
        with open_store(self.crawler.store) as store:
            self._mirror = Mirror(store)
        return self

    def news(self):
        """The changes since the last call. Replayed, they must give the export."""
        with open_store(self.crawler.store) as store:
            changes = list(store.changes(self._mirror.cursor))
            self._mirror.store = store
            self._mirror.catch_up()
            assert self._mirror.state() == Mirror(store).state()
        return changes

    def recrawl(self, times=1):
        for _ in range(times):
            self.crawler.recrawl()
        return self.news()

    def fall_due(self):
        with writing(self.crawler.store) as db, transaction(db):
            for url in self.copy:
                transitions.force_due(db, pages.find(db, url), time.time())

    def accept(self):
        return self.crawler.ask(Accept((self.server.site,))).counts

    def report(self):
        with reading(self.crawler.store) as db:
            return site_reports(db, self.crawler.load(), time.time())[0]

    def is_intact(self):
        return self.crawler.texts() == self.copy

    def having(self, words):
        return sum(words in text for text in self.crawler.texts().values())

"""The demo site's pages, feed and sitemap, as bytes."""

import random
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from email.utils import format_datetime
from itertools import islice

from msgspec import Struct

from .newsroom import Article, FixedPage, Newsroom, PageKind

HEADLINES = 6
_ROUTES = {
    "/": PageKind.SCROLLING,
    "/economy/": PageKind.SCROLLING,
    "/prices": PageKind.PRICES,
    "/feed.xml": PageKind.FEED,
    "/sitemap.xml": PageKind.SITEMAP,
    "/robots.txt": PageKind.ROBOTS,
}
_ARTICLE = re.compile(r"/news/([1-9][0-9]{0,11})")
_INDIC = str.maketrans("0123456789", "".join(map(chr, range(0x660, 0x66A))))
_PROLOG = '<?xml version="1.0" encoding="utf-8"?>\n'
_STYLE = (
    "body{font:1.1rem/1.8 sans-serif;max-width:46rem;margin:auto;padding:1rem}"
    "nav a{margin-inline-end:1rem}td,th{padding:0 1rem}aside,footer,.meta{color:#666}"
)


class Moment(Struct, frozen=True):
    age: float  # in the site's own time
    turn: int  # how many requests pages of this kind have had


class DemoResponse(Struct, frozen=True):
    body: bytes
    content_type: str = "text/html; charset=utf-8"
    status: int = 200


class Pages:
    def __init__(self, url: str, news: Newsroom, opened: float, pace: float) -> None:
        self._origin = url.removesuffix("/")
        self._opened, self._pace = opened, pace
        self._news = news
        self._labels = self._news.words.labels
        self._fixed = {page.path: page for page in self._news.words.pages}

    def kind_of(self, path: str) -> PageKind:
        if found := _ARTICLE.fullmatch(path):
            corrected = self._news.gets_corrected(int(found[1]))
            return PageKind.CORRECTED if corrected else PageKind.ARTICLE
        if path in self._fixed:
            return self._fixed[path].kind
        return _ROUTES.get(path, PageKind.MISSING)

    def reply(self, path: str, moment: Moment) -> DemoResponse:
        if path in self._fixed:
            return self._fixed_page(self._fixed[path], moment)
        if found := _ARTICLE.fullmatch(path):
            return self._article(int(found[1]), moment)
        match self.kind_of(path):
            case PageKind.SCROLLING:
                return self._headlines(path != "/", moment)
            case PageKind.PRICES:
                return self._prices(moment.age)
            case PageKind.FEED:
                return self._feed(moment.age)
            case PageKind.SITEMAP:
                return self._sitemap(moment.age)
            case PageKind.ROBOTS:
                rules = f"User-agent: *\nDisallow: /admin/\n\nSitemap: {self._origin}/sitemap.xml\n"
                return DemoResponse(rules.encode(), "text/plain")
            case _:
                return self._missing(404)

    def _headlines(self, economy: bool, moment: Moment) -> DemoResponse:
        articles = (a for a in self._latest(moment.age) if a.economy or not economy)
        items = "".join(
            f'<li><h2><a href="{article.path}">{article.title}</a></h2>'
            f"<p>{article.paragraphs[0]}</p></li>\n"
            for article in islice(articles, HEADLINES)
        )
        title = self._labels["economy" if economy else "front"]
        return DemoResponse(self._html(title, f"<h1>{title}</h1><ul>{items}</ul>").encode())

    def _article(self, number: int, moment: Moment) -> DemoResponse:
        numbers = self._news.numbers(moment.age)
        if number not in numbers:
            return self._missing(404 if number > numbers[0] else 410)
        article = self._news.article(number, moment.age)
        published = self._time(article.published).isoformat()
        head = f'<meta property="article:published_time" content="{published}">'
        return self._noisy(article.title, article.paragraphs, moment, head)

    def _fixed_page(self, page: FixedPage, moment: Moment) -> DemoResponse:
        if page.kind is PageKind.NOISY:
            return self._noisy(page.title, page.paragraphs, moment)
        paragraphs = list(page.paragraphs)
        if page.kind is PageKind.CHURNING:
            paragraphs.insert(len(paragraphs) // 2, self._news.saying(moment.turn))
        main = _prose(page.title, paragraphs)
        if page.kind is not PageKind.LEGACY:
            return DemoResponse(self._html(page.title, main).encode())
        others = [p for p in self._fixed.values() if p.kind is page.kind and p is not page]
        main += f"<nav>{_links((other.path, other.title) for other in others)}</nav>"
        # As on many old sites, only a meta tag names the encoding.
        html = self._html(page.title, main, charset="windows-1256")
        return DemoResponse(html.encode("windows-1256"), "text/html")

    def _noisy(
        self, title: str, text: Iterable[str], moment: Moment, head: str = ""
    ) -> DemoResponse:
        chance = random.Random(f"{moment.age} {moment.turn}")
        views = self._labels["views"].format(count=120 + int(7 * moment.age) + moment.turn)
        ago = self._labels["ago"].format(count=11 + int(moment.age) % 49)
        meta = f'<div class="meta"><span>{ago}</span> <span>{views.translate(_INDIC)}</span></div>'
        popular = chance.sample(list(islice(self._latest(moment.age), HEADLINES)), 4)
        items = "".join(f'<li><a href="{a.path}">{a.title}</a></li>' for a in popular)
        box = (
            f'<aside class="most-read"><h3>{self._labels["most_read"]}</h3><ol>{items}</ol></aside>'
        )
        now = self._time(moment.age)
        clock = f"{now.day} {self._news.words.months[now.month - 1]} {now:%Y - %H:%M:%S}"
        head += f'<meta name="csrf-token" content="{chance.getrandbits(96):024x}">'
        html = self._html(title, _prose(title, text, meta), head=head, clock=clock, aside=box)
        return DemoResponse(html.encode())

    def _prices(self, age: float) -> DemoResponse:
        heads = "".join(f"<th>{self._labels[name]}</th>" for name in ("good", "buy", "sell"))
        rows = "".join(
            f"<tr><td>{good}</td><td>{buying:.2f}</td><td>{selling:.2f}</td></tr>\n"
            for good, buying, selling in self._news.prices(age)
        )
        title, lead = self._labels["prices"], self._labels["prices_lead"]
        main = f"<h1>{title}</h1><p>{lead}</p><table><tr>{heads}</tr>\n{rows}</table>"
        return DemoResponse(self._html(title, main).encode())

    def _feed(self, age: float) -> DemoResponse:
        items = "".join(
            f"<item><title>{article.title}</title><link>{self._origin}{article.path}</link>"
            f"<pubDate>{format_datetime(self._time(article.published))}</pubDate></item>\n"
            for article in islice(self._latest(age), 2 * HEADLINES)
        )
        feed = (
            f'{_PROLOG}<rss version="2.0"><channel><title>{self._labels["name"]}</title>'
            f"<link>{self._origin}/</link><description>{self._labels['front']}</description>\n"
            f"{items}</channel></rss>"
        )
        return DemoResponse(feed.encode(), "application/rss+xml")

    def _sitemap(self, age: float) -> DemoResponse:
        entries = [f"<url><loc>{self._origin}{path}</loc></url>\n" for path in self._fixed]
        entries += (
            f"<url><loc>{self._origin}{article.path}</loc>"
            f"<lastmod>{self._time(article.modified).isoformat()}</lastmod></url>\n"
            for article in islice(self._latest(age), 50)
        )
        opening = '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
        return DemoResponse(
            f"{_PROLOG}{opening}{''.join(entries)}</urlset>".encode(), "application/xml"
        )

    def _missing(self, status: int) -> DemoResponse:
        title = self._labels["missing"]
        return DemoResponse(self._html(title, f"<h1>{title}</h1>").encode(), status=status)

    def _html(
        self,
        title: str,
        main: str,
        *,
        charset: str = "utf-8",
        head: str = "",
        clock: str = "",
        aside: str = "",
    ) -> str:
        labels = self._labels
        sections = [("/", "name"), ("/economy/", "economy"), ("/prices", "prices")]
        return (
            f'<!doctype html>\n<html lang="ar" dir="rtl"><head><meta charset="{charset}">'
            f"<title>{title} | {labels['name']}</title>{head}<style>{_STYLE}</style>"
            '<link rel="alternate" type="application/rss+xml" href="/feed.xml"></head>\n'
            f"<body><header><nav>{_links((path, labels[name]) for path, name in sections)}</nav>"
            f'<div class="clock">{clock}</div></header>\n<main>{main}</main>\n{aside}\n'
            f"<footer><nav>{_links((page.path, page.title) for page in self._fixed.values())}</nav>"
            f"<p>{labels['footer']}</p></footer></body></html>\n"
        )

    def _latest(self, age: float) -> Iterator[Article]:
        return (self._news.article(number, age) for number in self._news.numbers(age))

    def _time(self, age: float) -> datetime:
        return datetime.fromtimestamp(int(self._opened + age / self._pace), UTC)


def _prose(title: str, paragraphs: Iterable[str], meta: str = "") -> str:
    text = "".join(f"<p>{paragraph}</p>\n" for paragraph in paragraphs)
    return f"<article><h1>{title}</h1>{meta}\n{text}</article>"


def _links(targets: Iterable[tuple[str, str]]) -> str:
    return " ".join(f'<a href="{path}">{label}</a>' for path, label in targets)

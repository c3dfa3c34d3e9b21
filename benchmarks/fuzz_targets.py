"""The parsers that we wrote ourselves: for each, sound inputs and what must hold for any input."""

import gzip
import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from refreshd.daemon.config.load import load_settings
from refreshd.daemon.config.seeds import read_seeds
from refreshd.daemon.errors import UsageError
from refreshd.daemon.fetch import robots
from refreshd.refresh.arabic.dates import parse_date, parse_time
from refreshd.refresh.arabic.fold import fold_broadly, fold_for_comparison, tidy, unspaced
from refreshd.refresh.arabic.language import detect_language
from refreshd.refresh.arabic.noise import mask_noise
from refreshd.refresh.arabic.reduction import shingles
from refreshd.refresh.page.content.site_model import SiteModel
from refreshd.refresh.page.decode import decode
from refreshd.refresh.page.examine import examine, reexamine
from refreshd.refresh.page.findings import Capture, Content, Rules, Unchanged
from refreshd.refresh.page.formats.feeds import parse_listing
from refreshd.refresh.schedule.trace import read_trace
from refreshd.refresh.search.query import InvalidQuery, parse_query
from refreshd.refresh.site.shapes import shape_of
from refreshd.refresh.urls.parsing import InvalidUrl, parse_seed, resolve, url_key
from refreshd.refresh.urls.traps import refusal

SITE = "https://news.example/a/b"
_PROSE = "افتتحت البلدية، بعد عامين من العمل، جِسْراً جديدا على النهر بكلفة ٥٠ مليون دينار."
_LINES = (
    _PROSE,
    _PROSE.encode().decode("latin-1"),
    _PROSE.encode().decode("cp1256"),
    "بقلم: سلمى حداد | منذ ساعة و5 دقائق | 120 مشاهدة",
    "الجمعة 5 رمضان 1445 هـ الموافق 15 آذار/مارس 2024 الساعة 14:10 (مكة المكرمة)",
    "Fri, 15 Mar 2024 14:30:00 +0300",
    "2024-03-15T14:30:00Z",
)
_PAGE = f"""<!DOCTYPE html><html lang="ar"><head><meta charset="utf-8"><title>جسر | أخبار</title>
<base href="/x/"><link rel="canonical" href="/1"><link rel="alternate" hreflang="en" href="/en">
<script type="application/ld+json">{{"datePublished": "2024-03-15"}}</script></head><body>
<nav><a href="/">الرئيسية</a></nav><article><h1>جسر جديد</h1><time datetime="2024-03-15">
{_LINES[3]}</time><p>{_PROSE}</p><p>{_PROSE} <a href="?q=مصر">المزيد</a></p><pre>a\n b</pre>
<table><tr><td>الدولار<td>48.50</table></article><aside><h2>الأكثر قراءة</h2>
<ul><li><a href="/2">نفق جديد تحت النهر</a> <span>منذ ساعتين</span></ul></aside></body></html>"""
_FEEDS = (
    f"""<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY a "b">]><rss><channel><title>أخبار</title>
    <item><title><![CDATA[{_PROSE}]]></title><link>/1?a&amp;b</link><!-- c -->
    <pubDate>{_LINES[5]}</pubDate></item></channel></rss>""",
    """<feed xml:base="/x/"><entry><link rel="alternate" href="1"/><title>&#1605;</title>
    <updated>2024-03-15T14:30:00Z</updated></entry></feed>""",
    f"<urlset><url><loc>{SITE}</loc><lastmod>2024-03-15</lastmod></url></urlset>",
    f"{SITE}/1\n{SITE}/2\n",
)
_CONFIG = """store = "data"
[crawl]
seeds = ["news.example"]
languages = ["ar"]
max_pages = 1000
[fetch]
delay = "1m30s"
allow_networks = ["127.0.0.0/8"]
[refresh]
min_interval = "٥m"
[web]
listen = "127.0.0.1:8080"
[[sites]]
host = "news.example"
weight = 2.5
include = ["/أخبار/*"]
ignore_selectors = ["div.ad > p"]
charset = "windows-1256"
headers = { Accept = "text/html" }
[[recrawls]]
cron = "0 */6 1-5 * sun-thu"
host = "news.example"
"""
_TRACE = "\n".join(
    json.dumps({"url": SITE + page, "time": 1.7e9 + 60 * minute, **what})
    for minute in range(3)
    for page, what in (("1", {"text": f"{_PROSE}\n{minute}"}), ("2", {"add": [minute], "drop": []}))
)


@dataclass(frozen=True)
class Target:
    check: Callable[[bytes], None]
    samples: tuple[bytes, ...]


def _decoding(data: bytes) -> None:
    for label in (None, "text/html; charset=windows-1256"):
        decode(data, label).text.encode()


def _text(data: bytes) -> None:
    stored = tidy(data.decode(errors="surrogateescape"))
    assert tidy(stored) == stored, "tidying is not idempotent"
    for fold in (fold_for_comparison, fold_broadly):
        assert fold(folded := fold(stored)) == folded, f"{fold.__name__} is not idempotent"
    compared = fold_for_comparison(mask_noise(stored, after=stored))
    unspaced(compared).encode()
    shingles([compared])
    detect_language(stored)


def _dates(data: bytes) -> None:
    text = data.decode(errors="replace")
    assert (parse_date(text) is None) == (parse_time(text) is None), "a date without a time"


def _urls(data: bytes) -> None:
    text = data.decode(errors="surrogateescape")
    for make in (
        lambda: resolve(data, SITE),
        lambda: resolve(text, SITE, "windows-1256"),
        lambda: parse_seed(text),
    ):
        try:
            url = make()
        except InvalidUrl:
            continue
        assert url.isascii() and resolve(url) == url, "resolving is not idempotent"
        assert url_key(key := url_key(url)) == key, "the key is not idempotent"
        if refusal(url) is None:
            shape_of(url)


def _feeds(data: bytes) -> None:
    msgspec.msgpack.encode(parse_listing(data, SITE, "text/xml"))


def _pages(data: bytes) -> None:
    capture, rules = Capture(SITE, data), Rules()
    found = examine(capture, rules, SiteModel(), None)
    msgspec.msgpack.encode(found)
    if isinstance(found, Content):
        again = examine(capture, rules, SiteModel(), found.digests)
        assert isinstance(again, Unchanged), "a page differs from itself"
        reexamine(capture, Capture(SITE, _PAGE.encode()), rules, SiteModel(), found.digests)


def _robots(data: bytes) -> None:
    rules = robots.RobotsRules(robots.usable_part(data))
    for target in ("/", "/%D9%85?a=1", "/" + "a" * 2000):
        rules.allows(target)


def _from_file(read: Callable[[str], object]) -> Callable[[bytes], None]:
    def check(data: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder, suppress(UsageError):
            (file := Path(folder, "input")).write_bytes(data)
            read(str(file))

    return check


def _traces(data: bytes) -> None:
    read_trace(data.splitlines())


def _queries(data: bytes) -> None:
    with suppress(InvalidQuery):
        parse_query(data.decode(errors="replace"))


def _utf8(*texts: str) -> tuple[bytes, ...]:
    return tuple(text.encode() for text in texts)


_ENCODED = tuple(_PAGE.encode(name, "replace") for name in ("cp1256", "iso-8859-6", "utf-16"))
_URLS = ("../مصر;jsessionid=1?q=مصر&utm_source=%e3#a", "http://u:p@www.مثال.example:80/%7e/2024")
_ROBOTS = "User-agent: *\nDisallow: /a*a*b$\nAllow: /مصر\nCrawl-delay: 1.5\nSitemap: /s.xml\n"
_SEEDS = ('الموقع,url\r\n"أ, ب",news.example/مصر\r\n', f"# ours\n{SITE}\n127.0.0.1:80\n")

TARGETS = {
    "decode": Target(_decoding, (*_utf8(_PAGE, *_LINES[:3]), *_ENCODED)),
    "text": Target(_text, _utf8(*_LINES)),
    "dates": Target(_dates, _utf8(*_LINES[4:], "March 15th, 2024", "15/3/2024 2:30 م")),
    "urls": Target(_urls, _utf8(*_URLS, "«news.example:٨٠»", "http://[::1]:81/")),
    "feeds": Target(_feeds, (*_utf8(*_FEEDS), gzip.compress(_FEEDS[2].encode(), mtime=0))),
    "pages": Target(_pages, (*_utf8(_PAGE, "\n".join(_LINES)), _ENCODED[0])),
    "robots": Target(_robots, _utf8(_ROBOTS)),
    "seeds": Target(_from_file(read_seeds), _utf8(*_SEEDS)),
    "config": Target(_from_file(lambda file: load_settings(file, None, ())), _utf8(_CONFIG)),
    "traces": Target(_traces, _utf8(_TRACE)),
    "queries": Target(_queries, _utf8('"جسر جديد" OR نفق -كتاب ١٢')),
}

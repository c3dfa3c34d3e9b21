"""The parsers that we wrote ourselves: for each, sound inputs and what must hold for any input."""

import gzip
import json
import re
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchmarks.fuzz_sheets import sketched_sheets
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
from refreshd.refresh.page.formats.file_text import Unreadable
from refreshd.refresh.page.formats.pdf.bidi import mirrored, reading_order
from refreshd.refresh.page.formats.pdf.layout import columns_of
from refreshd.refresh.page.formats.pdf.paragraphs import paragraphs
from refreshd.refresh.page.formats.pdf.reader import read_pdf
from refreshd.refresh.page.formats.pdf.running_heads import drop_running_heads
from refreshd.refresh.schedule.trace import read_trace
from refreshd.refresh.search.query import MOST_WORDS, InvalidQuery, parse_query
from refreshd.refresh.site.shapes import shape_of
from refreshd.refresh.urls.parsing import InvalidUrl, parse_seed, resolve, url_key
from refreshd.refresh.urls.traps import refusal
from tests.refresh.page.formats import files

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
    """<rdf:RDF><channel xml:base="x/"><title>a</title></channel><item rdf:about="1"/></rdf:RDF>""",
    """{"version": "https://jsonfeed.org/version/1.1", "title": "a",
    "items": [{"url": "/1", "title": "b", "date_published": "2024-03-15T14:30:00Z"}]}""",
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
    day, moment = parse_date(text), parse_time(text)
    assert (day is None) == (moment is None), "a date without a time"
    if day:
        assert parse_date(day) == day, "a date cannot be read back"
        # A clock and a zone may each move it by under a day.
        assert abs(parse_time(day) - moment) < 2 * 86400, "the date and the time differ"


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
    msgspec.msgpack.encode(listing := parse_listing(data, SITE, "text/xml"))
    urls = [entry.url for entry in listing.entries] if listing else []
    assert len(set(urls)) == len(urls), "an entry is doubled"
    assert all(resolve(url) == url for url in urls), "an entry's URL is not resolved"
    assert sum(map(len, urls)) < 1000 * len(data) + 1, "the URLs are out of all proportion"


def _pages(data: bytes) -> None:
    capture, rules = Capture(SITE, data), Rules()
    found = examine(capture, rules, SiteModel(), None)
    msgspec.msgpack.encode(found)
    if isinstance(found, Content):
        again = examine(capture, rules, SiteModel(), found.digests)
        assert isinstance(again, Unchanged), "a page differs from itself"
        reexamine(capture, Capture(SITE, _PAGE.encode()), rules, SiteModel(), found.digests)


def _robots(data: bytes) -> None:
    body = robots.usable_part(data)
    rules, on_windows = map(robots.RobotsRules, (body, b"\r\n".join(body.splitlines())))
    assert 0 <= rules.crawl_delay <= robots.MAX_CRAWL_DELAY, "the delay is out of range"
    for target in ("/", "/aab", "/%D9%85%D8%B5%D8%B1?a=1", "/" + "a" * 2000):
        assert rules.allows(target) == on_windows.allows(target), "line ends matter"
        assert rules.allows(target) == rules.allows(target.replace("a", "%61")), "escapes matter"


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
        # As a command's argument that is not UTF-8 arrives.
        query = parse_query(data.decode(errors="surrogateescape"))
        assert query.required and all(query.required), "the query asks for nothing"
        phrases = [*query.excluded, *(phrase for group in query.required for phrase in group)]
        assert sum(len(phrase.words) for phrase in phrases) <= MOST_WORDS, "too many words"
        for phrase in phrases:
            assert len(phrase.words) == len(phrase.written) > 0, "spellings do not pair up"
            for word in phrase.words + phrase.written:
                assert word.encode() and word.split() == [word] and '"' not in word, "not a word"


def _pdf_lines(data: bytes) -> None:
    def glyphs(text: str) -> Counter[str]:
        return Counter((text + mirrored(text)).replace(" ", ""))

    drawn = data.decode(errors="replace")
    for right_to_left in (True, False):
        assert glyphs(reading_order(drawn, right_to_left)) == glyphs(drawn), "glyphs differ"


def _pdf_pages(data: bytes) -> None:
    def letters(text: str) -> Counter[str]:
        """Without those that are dropped or joined on purpose."""
        found = filter(str.isalnum, unicodedata.normalize("NFD", text))
        return Counter(letter for letter in found if letter not in "اىيـ")

    sheets = sketched_sheets(data.decode(errors="replace"))
    drop_running_heads(sheets)
    drawn = "".join(unit for sheet in sheets for word in sheet.words for unit in word.units)
    parts = paragraphs([column for sheet in sheets for column in columns_of(sheet)])
    assert letters(" ".join(part.text for part in parts)) == letters(drawn), "letters differ"


def _pdf_drawing(data: bytes) -> None:
    """One odd operator must not cost a file all its text."""
    # No float holds a longer number, and a file that has one is rightly called damaged.
    data = re.sub(rb"(\d{300})\d+", rb"\1", data)
    with suppress(Unreadable):
        msgspec.msgpack.encode(read_pdf(files.pdf([[data.decode(errors="replace")]])))


def _utf8(*texts: str) -> tuple[bytes, ...]:
    return tuple(text.encode() for text in texts)


_ENCODED = tuple(_PAGE.encode(name, "replace") for name in ("cp1256", "iso-8859-6", "utf-16"))
_URLS = ("../مصر;jsessionid=1?q=مصر&utm_source=%e3#a", "http://u:p@www.مثال.example:80/%7e/2024")
_ROBOTS = "User-agent: *\nDisallow: /a*a*b$\nAllow: /مصر\nCrawl-delay: 1.5\nSitemap: /s.xml\n"
_SEEDS = ('الموقع,url\r\n"أ, ب",news.example/مصر\r\n', f"# ours\n{SITE}\n127.0.0.1:80\n")
_DATES = ("March 15th, 2024", "15/3/2024 2:30 م", "۲۵ اسفند ۱۴۰۲", "1445/9/5 هـ", "1710513000")
_QUERIES = ('"جسر جديد" OR نفق -كتاب ١٢', "=«أَحْمَد» 1,500 -=ﻻ e-mail الصلوٰة")
_DRAWN = ("%15 ةبسنب (GDP) 2024-03-15 وَمن", "print(x) .1", "the word باتك, 3.5%")
_COLUMN = "افتتحت البلدية جسـرا جديدا على النهر\n" * 5
_SKETCHES = (
    f"+*قرار*~\n\n{_COLUMN}^\n\n{_COLUMN}• بند 1\f~مجلة - 2+\n\n{_COLUMN}\n\n2",
    "الصنف\t\tالسعر\t\tUnit\nسكر\t\t12.5\t\tkg\nناعم\nشاي\t\t40\t\tbox\nملح\t\t3\t\tkg\n",
    "\t\t_\n|الصنف\t|السعر\t|_\n|سكر\t|12\t|_\n|شاي\t|40\t|_\n1- والله أعلم.\n",
)
_OPERATORS = (
    "BT /F 11 Tf 2 Tc 90 Tz 14 TL 1 0 0 1 99 700 Tm [<0041> -300 <00620003>] TJ T* <0070> Tj ET",
    "q 0 1 -1 0 500 0 cm /Span << /ActualText (a) >> BDC BT /F 9 Tf 90 90 Td <0041> Tj ET EMC Q",
    "50 50 200 1 re f 50 50 m 50 300 l 250 300 l h S BT /F 9 Tf 90 90 Td <00410042> Tj ET",
)

TARGETS = {
    "decode": Target(_decoding, (*_utf8(_PAGE, *_LINES[:3]), *_ENCODED)),
    "text": Target(_text, _utf8(*_LINES)),
    "dates": Target(_dates, _utf8(*_LINES[4:], *_DATES)),
    "urls": Target(_urls, _utf8(*_URLS, "«news.example:٨٠»", "http://[::1]:81/")),
    "feeds": Target(_feeds, (*_utf8(*_FEEDS), gzip.compress(_FEEDS[2].encode(), mtime=0))),
    "pages": Target(_pages, (*_utf8(_PAGE, "\n".join(_LINES)), _ENCODED[0])),
    "robots": Target(_robots, _utf8(_ROBOTS)),
    "seeds": Target(_from_file(read_seeds), _utf8(*_SEEDS)),
    "config": Target(_from_file(lambda file: load_settings(file, None, ())), _utf8(_CONFIG)),
    "traces": Target(_traces, _utf8(_TRACE)),
    "queries": Target(_queries, _utf8(*_QUERIES)),
    "pdf-lines": Target(_pdf_lines, _utf8(*_DRAWN)),
    "pdf-pages": Target(_pdf_pages, _utf8(*_SKETCHES)),
    "pdf-drawing": Target(_pdf_drawing, _utf8(*_OPERATORS)),
}

"""What a careful user would write instead.

    python -m benchmarks.scrapy_rival READER DATABASE SEED...

A first run crawls. A later one revisits every stored page with a conditional GET, skips a body
whose hash it knows, and otherwise follows its links and extracts its text.
"""

import sqlite3
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from ipaddress import ip_address
from typing import Any
from urllib.parse import urljoin, urlsplit

import scrapy
import xxhash
from scrapy.crawler import CrawlerProcess
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS pages (
    url TEXT PRIMARY KEY, etag BLOB, modified BLOB, hash BLOB, version INTEGER, text TEXT
);
"""
_SAVE = """
INSERT INTO pages VALUES (?, ?, ?, ?, 1, ?) ON CONFLICT DO UPDATE SET
    etag = excluded.etag, modified = excluded.modified, hash = excluded.hash,
    version = version + (text != excluded.text), text = excluded.text
"""
_BATCH = 200

# A response's links and its text. Each reader imports only what it uses.
Reader = Callable[[HtmlResponse], tuple[Iterable[str], str]]


def with_trafilatura() -> Reader:
    from trafilatura import extract

    links = LinkExtractor().extract_links
    return lambda page: ((link.url for link in links(page)), extract(page.text) or "")


def with_resiliparse() -> Reader:
    from resiliparse.extract.html2text import extract_plain_text

    links = LinkExtractor().extract_links
    return lambda page: (
        (link.url for link in links(page)),
        extract_plain_text(page.text, main_content=True),
    )


def with_resiliparse_alone() -> Reader:
    """One parse for both, and none of the cleaning that `LinkExtractor` does to a URL."""
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.html import HTMLTree

    def read(page: HtmlResponse) -> tuple[Iterable[str], str]:
        tree = HTMLTree.parse(page.text)
        # Without the slice, iterating over the collection takes quadratic time.
        references = {anchor["href"] for anchor in tree.document.query_selector_all("a[href]")[:]}
        urls = [urljoin(page.url, reference) for reference in references]
        return urls, extract_plain_text(tree, main_content=True)

    return read


READERS = {
    "trafilatura": with_trafilatura,
    "resiliparse": with_resiliparse,
    "resiliparse-alone": with_resiliparse_alone,
}


class LoopbackOnly:
    """A downloader middleware, so that it also sees redirects and robots.txt."""

    def process_request(self, request: scrapy.Request, spider: object = None) -> None:
        try:
            allowed = ip_address(urlsplit(request.url).hostname or "").is_loopback
        except ValueError:
            allowed = False
        if not allowed:
            raise IgnoreRequest(f"not on loopback: {request.url}")


class Rival(scrapy.Spider):
    name = "rival"

    def __init__(self, reader: str, database: str, seeds: list[str]) -> None:
        super().__init__()
        self._seeds = tuple(seeds)
        self._read = READERS[reader]()
        self._db = sqlite3.connect(database)
        self._db.executescript(_SCHEMA)
        rows = self._db.execute("SELECT url, etag, modified, hash FROM pages")
        self._known = {url: rest for url, *rest in rows}
        # Cheaper than building a request for each link and leaving it to Scrapy's own filter.
        self._seen = {*seeds, *self._known}

    async def start(self) -> AsyncIterator[scrapy.Request]:
        for url in list(self._seen):
            yield self._request(url)

    def parse(self, response: Response, **_: Any) -> Iterator[scrapy.Request]:
        if response.status == 304 or not isinstance(response, HtmlResponse):
            return
        digest = xxhash.xxh3_64_digest(response.body)
        if response.url in self._known and self._known[response.url][2] == digest:
            return
        links, text = self._read(response)
        for link in links:
            url = link.partition("#")[0]
            if url not in self._seen and url.startswith(self._seeds):
                self._seen.add(url)
                yield self._request(url)
        validators = response.headers.get("ETag"), response.headers.get("Last-Modified")
        self._db.execute(_SAVE, (response.url, *validators, digest, text))
        if self._db.total_changes % _BATCH == 0:
            self._db.commit()

    def closed(self, reason: str) -> None:
        self._db.commit()
        self._db.close()

    def _request(self, url: str) -> scrapy.Request:
        etag, modified, _ = self._known.get(url, (None, None, None))
        conditions = {"If-None-Match": etag, "If-Modified-Since": modified}
        headers = {name: value for name, value in conditions.items() if value}
        return scrapy.Request(url, headers=headers, dont_filter=True)


def main() -> None:
    reader, database, *seeds = sys.argv[1:]
    process = CrawlerProcess(
        {
            "CONCURRENT_REQUESTS": 32,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
            "DOWNLOAD_DELAY": 0,
            "DOWNLOADER_MIDDLEWARES": {LoopbackOnly: 1},
            "HTTPERROR_ALLOWED_CODES": [304],
            "HTTPPROXY_ENABLED": False,
            "LOG_LEVEL": "ERROR",
            "REMOTE_CONTROL_ENABLED": False,
            "ROBOTSTXT_OBEY": True,
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    process.crawl(Rival, reader, database, seeds)
    process.start()


if __name__ == "__main__":
    main()

"""A cross-linked web of small Arabic pages on loopback, which counts what is fetched."""

import asyncio
import multiprocessing
import random
import re
import socket
import time
from functools import cache, partial
from typing import Self

from refreshd.daemon.demo.newsroom import Newsroom

from .corpus_pages import CORPUS

_FORK = multiprocessing.get_context("fork")
# A static partition hashes host and port, so a fixed port keeps its figures repeatable.
_PORT = 8641
_PAGE = re.compile(rb"GET /(?:page/(\d+))? ")
_BRANCHES = 8

Links = list[list[int]]
"""The pages that each page links to. Page n is on host n // pages_per_host."""


@cache
def running_text() -> list[str]:
    """Lines of real Arabic where the corpus is at hand, and otherwise the demo's."""
    if files := sorted((CORPUS / "text").glob("*.txt")):
        return [line for file in files for line in file.read_text("utf-8").splitlines() if line]
    return [text for page in Newsroom(0).words.pages for text in page.paragraphs]


def trees(hosts: int, pages_per_host: int) -> Links:
    """Each host's pages hang from its front page, and link back to it."""
    links: Links = []
    for front in range(0, hosts * pages_per_host, pages_per_host):
        for page in range(pages_per_host):
            below = range(page * _BRANCHES + 1, min((page + 1) * _BRANCHES + 1, pages_per_host))
            links.append([front, *(front + each for each in below)])
    return links


class Web:
    """Serves inside a `with` block, on 127.0.SUBNET.1 and up. Answers wait `latency` seconds."""

    def __init__(self, links: Links, hosts: int, latency: float = 0.0, subnet: int = 2) -> None:
        self._links, self._latency = links, latency
        self._per_host = len(links) // hosts
        self._words = " ".join(running_text()).split()
        self._addresses = [f"127.0.{subnet}.{1 + host}" for host in range(hosts)]
        self._listeners = [socket.create_server((each, _PORT)) for each in self._addresses]
        self._hits = _FORK.RawArray("i", len(links))
        self._span = _FORK.RawArray("d", 2)
        self._process = _FORK.Process(target=lambda: asyncio.run(self._serve()), daemon=True)
        self.seeds = [self._url(front) for front in range(0, len(links), self._per_host)]

    def __enter__(self) -> Self:
        self._process.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        for listener in self._listeners:
            listener.close()

    def take_log(self) -> tuple[list[int], float]:
        """Since the last call: each page's fetches, and the time from first request to last."""
        hits, (first, last) = list(self._hits), self._span
        self._hits[:], self._span[:] = [0] * len(hits), [0, 0]
        return hits, last - first

    def _url(self, number: int) -> str:
        host, page = divmod(number, self._per_host)
        return f"http://{self._addresses[host]}:{_PORT}/{f'page/{page}' if page else ''}"

    def _body(self, number: int) -> bytes:
        chance = random.Random(number)
        title, *texts = (" ".join(chance.choices(self._words, k=k)) for k in (6, 40, 40, 40))
        paragraphs = "".join(f"<p>{text}.</p>" for text in texts)
        links = "".join(
            f'<li><a href="{self._url(each)}">{self._words[each % len(self._words)]}</a></li>'
            for each in self._links[number]
        )
        return (
            f'<!doctype html><html lang="ar"><head><title>{title}</title></head><body>'
            f"<article><h1>{title}</h1>{paragraphs}</article><ul>{links}</ul></body></html>"
        ).encode()

    def _answer(self, host: int, request: bytes) -> bytes:
        asked = _PAGE.match(request)
        if not asked or (page := int(asked[1] or 0)) >= self._per_host:
            return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        number = host * self._per_host + page
        self._hits[number] += 1
        body = self._body(number)
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d"
        return head % len(body) + b"\r\n\r\n" + body

    async def _talk(
        self, host: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        try:
            while True:
                request = await reader.readuntil(b"\r\n\r\n")
                self._span[0] = self._span[0] or time.monotonic()
                if self._latency:
                    await asyncio.sleep(self._latency)
                self._span[1] = time.monotonic()
                writer.write(self._answer(host, request))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def _serve(self) -> None:
        for host, listener in enumerate(self._listeners):
            await asyncio.start_server(partial(self._talk, host), sock=listener)
        parent = multiprocessing.parent_process()
        assert parent
        orphaned = asyncio.Event()
        asyncio.get_running_loop().add_reader(parent.sentinel, orphaned.set)
        await orphaned.wait()

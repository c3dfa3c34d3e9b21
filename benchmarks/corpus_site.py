"""Many loopback hosts of real pages, served by a process that spends next to no CPU on them."""

import asyncio
import multiprocessing
import random
import socket
from dataclasses import dataclass
from typing import Self, cast

import psutil

from .corpus_pages import Change, Mould, page_path, sources

_FORK = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Traffic:
    ok: int
    not_modified: int
    missing: int
    body_bytes: int
    cpu_seconds: float  # the server's own


@dataclass(frozen=True)
class _Response:
    pieces: list[bytes]
    size: int
    etag: bytes | None


class CorpusSite:
    """Serves inside a `with` block, on 127.0.1.1, 127.0.1.2 and so on, which takes Linux.

    A host's front page, its seed, links to all its pages. Each host has a run of the corpus, and
    holds a saved page twice only if it has more pages than the corpus. Every answer waits for
    `latency` seconds.
    """

    def __init__(self, hosts: int, pages_per_host: int, latency: float = 0.0) -> None:
        self.seeds: list[str] = []
        self.changes: dict[str, Change] = {}  # by URL, without the seeds
        self._latency = latency
        self._edition = _FORK.RawValue("i", 0)
        self._counts = _FORK.RawArray("q", 4)
        self._cpu_seconds = 0.0
        self._hosts: dict[socket.socket, dict[bytes, tuple[_Response, ...]]] = {}
        self._process = _FORK.Process(target=lambda: asyncio.run(self._serve()), daemon=True)

        saved = sources()[: hosts * pages_per_host]
        moulds = [Mould(source, pages_per_host) for source in saved]
        cast_from = [moulds[number % len(moulds)] for number in range(hosts * pages_per_host)]
        plan = iter(zip(cast_from, _changes(cast_from), strict=True))
        for host in range(hosts):
            address = f"127.0.{1 + host // 250}.{1 + host % 250}"
            listener = socket.create_server((address, 0), backlog=1024)
            origin = f"http://{address}:{listener.getsockname()[1]}"
            self.seeds.append(f"{origin}/")
            routes = self._hosts[listener] = {b"/": (_front_page(pages_per_host),) * 2}
            for path in map(page_path, range(pages_per_host)):
                mould, change = next(plan)
                self.changes[origin + path] = change
                etag = b'"1"' if change is Change.NOT_MODIFIED else None
                bodies = mould.editions(address + path, change)
                routes[path.encode()] = tuple(_response(b, mould.encoding, etag) for b in bodies)

    def __enter__(self) -> Self:
        self._process.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        for listener in self._hosts:
            listener.close()

    def publish(self, second_edition: bool) -> None:
        self._edition.value = second_edition

    def take_traffic(self) -> Traffic:
        """What was served since the last call. Call it while nobody is fetching."""
        before, times = self._cpu_seconds, psutil.Process(self._process.pid).cpu_times()
        self._cpu_seconds = times.user + times.system
        ok, not_modified, missing, body_bytes = self._counts
        self._counts[:] = [0] * 4
        return Traffic(ok, not_modified, missing, body_bytes, self._cpu_seconds - before)

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        for listener in self._hosts:
            await loop.create_server(
                lambda listener=listener: _Connection(self, listener), sock=listener, backlog=1024
            )
        parent = multiprocessing.parent_process()
        assert parent
        orphaned = asyncio.Event()
        loop.add_reader(parent.sentinel, orphaned.set)
        await orphaned.wait()

    def answer(self, listener: socket.socket, head: bytes, transport: asyncio.Transport) -> None:
        editions = self._hosts[listener].get(head.split(b" ", 2)[1])
        response = editions[self._edition.value] if editions else None
        if response is None:
            self._counts[2] += 1
            reply = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        elif response.etag and b"\nif-none-match: " + response.etag in head.lower():
            self._counts[1] += 1
            reply = b"HTTP/1.1 304 Not Modified\r\nETag: %s\r\n\r\n" % response.etag
        else:
            self._counts[0] += 1
            self._counts[3] += response.size
            reply = b"".join(response.pieces)
        if self._latency:
            asyncio.get_running_loop().call_later(self._latency, transport.write, reply)
        else:
            transport.write(reply)


class _Connection(asyncio.Protocol):
    def __init__(self, site: CorpusSite, listener: socket.socket) -> None:
        self._site, self._listener, self._unread = site, listener, b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        # Or the last piece of a body waits 40 ms for the client's delayed acknowledgement.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def data_received(self, data: bytes) -> None:
        *heads, self._unread = (self._unread + data).split(b"\r\n\r\n")
        for head in heads:
            self._site.answer(self._listener, head, self._transport)


def _changes(moulds: list[Mould]) -> list[Change]:
    """A change for each page, in exact shares. Only a page that has text can have it edited."""
    chance = random.Random(0)
    percents = [change for change in Change for _ in range(change.value[0])]
    changes = [percents[100 * number // len(moulds)] for number in range(len(moulds))]
    pages = list(range(len(moulds)))
    chance.shuffle(pages)
    edited = [page for page in pages if moulds[page].has_text][: changes.count(Change.TEXT)]
    others = [page for page in pages if page not in edited]
    given = dict(zip(others + edited, changes, strict=True))
    return [given[page] for page in range(len(moulds))]


def _front_page(pages: int) -> _Response:
    links = "".join(f'<li><a href="{page_path(n)}">Page {n}</a></li>' for n in range(pages))
    body = f"<!doctype html><html><title>Pages</title><body><ul>{links}</ul></body></html>"
    return _response([body.encode()], "utf-8", None)


def _response(body: list[bytes], encoding: str, etag: bytes | None) -> _Response:
    size = sum(map(len, body))
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=%s\r\nContent-Length: %d\r\n"
    validator = b"ETag: %s\r\n" % etag if etag else b""
    return _Response([head % (encoding.encode(), size) + validator + b"\r\n", *body], size, etag)

"""The record of what an export holds, where that came from, and how it was chosen."""

import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version as release
from typing import IO, Any, BinaryIO

import msgspec
from msgspec import Struct

from ..reading.export_filter import count_words
from ..reading.json_lines import json_line
from ..reading.records import ExportedPage
from ..reading.times import rfc3339
from .text_format import text_lines


class Source(Struct):
    host: str
    pages: int = 0
    passages: int = 0
    words: int = 0
    characters: int = 0
    first_captured_at: str | None = None
    last_captured_at: str | None = None
    licences: dict[str, int] = {}  # how many pages declare each
    opt_outs: dict[str, int] = {}  # likewise


class Origin(Struct, frozen=True):
    """Of one page of a text file, which cannot say so itself."""

    id: int
    url: str
    title: str | None
    version: int
    captured_at: str | None
    fetched_at: str | None
    licence: str | None
    opt_outs: list[str]
    line: int  # its first, from 1
    lines: int


class Manifest:
    def __init__(self, origins: IO[bytes] | None) -> None:
        """`origins` is an empty file in which the list of pages can wait, if one is wanted."""
        self._origins = origins
        self._sources: dict[str, Source] = {}
        self._line = 1

    def noting(self, pages: Iterable[ExportedPage]) -> Iterator[ExportedPage]:
        for page in pages:
            if lines := text_lines(page):
                self._count(page, lines)
                self._list(page, len(lines))
            yield page

    def write(self, out: BinaryIO, about: Mapping[str, Any], counts: Mapping[str, Any]) -> None:
        sources = [self._sources[host] for host in sorted(self._sources)]
        totals = {
            name: sum(getattr(source, name) for source in sources)
            for name in ("pages", "passages", "words", "characters")
        }
        firsts = filter(None, (source.first_captured_at for source in sources))
        lasts = filter(None, (source.last_captured_at for source in sources))
        summary = {
            "refreshd_version": release("refreshd"),
            "created_at": rfc3339(time.time()),
            **about,
            "counts": {"hosts": len(sources), **totals, **counts},
            "first_captured_at": min(firsts, default=None),
            "last_captured_at": max(lasts, default=None),
            "sources": sources,
        }
        text = msgspec.json.format(json_line(summary), indent=2)
        if self._origins is None:
            out.write(f"{text}\n".encode())
            return
        out.write(text.removesuffix("\n}").encode() + b',\n  "pages": [')
        self._origins.seek(0)
        shutil.copyfileobj(self._origins, out)
        out.write(b"\n  ]\n}\n")

    def _count(self, page: ExportedPage, lines: list[str]) -> None:
        source = self._sources.get(page.host) or Source(page.host)
        self._sources[page.host] = source
        source.pages += 1
        source.passages += len(lines)
        source.words += count_words(" ".join(lines))
        source.characters += sum(map(len, lines))
        if captured := page.changed_at:
            source.first_captured_at = min(source.first_captured_at or captured, captured)
            source.last_captured_at = max(source.last_captured_at or captured, captured)
        if page.licence:
            source.licences[page.licence] = source.licences.get(page.licence, 0) + 1
        for name in page.opt_outs:
            source.opt_outs[name] = source.opt_outs.get(name, 0) + 1

    def _list(self, page: ExportedPage, lines: int) -> None:
        if self._origins is None:
            return
        origin = Origin(
            *(page.id, page.url, page.title, page.version, page.changed_at, page.fetched_at),
            *(page.licence, page.opt_outs, self._line, lines),
        )
        comma = "," if self._line > 1 else ""
        self._origins.write(f"{comma}\n    {json_line(origin)}".encode())
        self._line += lines + 1

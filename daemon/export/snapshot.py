"""Writing one snapshot of the copy to a file, a folder or a pipe."""

import gzip
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, cast

from ..reading.chunks import page_chunks
from ..reading.copies import ExportRow, exported, site_rules, snapshot_cursor
from ..reading.damage import DamagedPage, OnDamage, VersionDropped, intact, log_damage
from ..reading.json_lines import json_line
from ..reading.records import Chunk, ExportedPage
from ..store import meta
from ..store.connection import Database
from ..store.database import connect_reader
from .csv_format import write_csv
from .curation import Curation, Omission
from .destination import destination
from .job import Export
from .manifest import Manifest
from .markdown_format import write_markdown
from .spool import in_snapshot, scratch_file, spooled
from .text_format import write_text


@dataclass
class Caveats:
    """What the user should be told of an export that went well."""

    truncated: int = 0  # pages that did not fit the format whole
    blocked: list[str] = field(default_factory=list)  # names that the user's own files have
    tdmrep_unread: set[str] = field(default_factory=set)  # hosts


def export(store: Path, job: Export, on_damage: OnDamage = log_damage) -> Caveats:
    job.check()
    connect_reader(store).close()
    curation = Curation(
        *(job.wanted, job.max_per_host, job.unique_passages),
        for_chunks=job.format == "chunks",
        keeps_structure=job.format in ("chunks", "markdown"),
    )
    with closing(curation), ExitStack() as stack:
        if job.manifest_path is None:
            return _Run(store, job, curation, None, on_damage).write()
        # Opened first, so that a wrong path costs no export.
        out = stack.enter_context(destination(job.manifest_path, store))
        origins = stack.enter_context(scratch_file(store)) if job.format == "text" else None
        run = _Run(store, job, curation, manifest := Manifest(origins), on_damage)
        caveats = run.write()
        manifest.write(out, run.about(), run.counts())
        return caveats


class _Run:
    def __init__(
        self,
        store: Path,
        job: Export,
        curation: Curation,
        manifest: Manifest | None,
        on_damage: OnDamage,
    ) -> None:
        self._store, self._job, self._curation = store, job, curation
        self._manifest, self._on_damage = manifest, on_damage
        self._caveats = Caveats()
        self._damaged: set[int] = set()
        self._stamp: dict[str, object] = {}
        self._chunks = 0

    def write(self) -> Caveats:
        store, job = self._store, self._job
        if job.format == "markdown" and job.output:
            with closing(spooled(store, self._rows)) as rows:
                self._caveats.blocked = write_markdown(self._pages(rows), job.output, self._damaged)
            return self._caveats
        with destination(job.output, store) as out:
            source = in_snapshot if out.seekable() else spooled
            if job.format == "warc":
                from .warc_format import write_warc

                with closing(source(store, self._captures)) as rows:
                    write_warc(rows, out, job.is_compressed, self._on_damage)
                return self._caveats
            with closing(source(store, self._rows)) as rows, ExitStack() as stack:
                if job.is_compressed:
                    out = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 6, out)))
                self._write_pages(self._pages(rows), out)
        return self._caveats

    def about(self) -> dict[str, object]:
        job = self._job
        about = {"format": job.format, "file": job.output and job.output.name, **self._stamp}
        return about | {
            "filters": job.filters(),
            "tdmrep_unread": sorted(self._caveats.tdmrep_unread),
        }

    def counts(self) -> dict[str, object]:
        chunks = {"chunks": self._chunks} if self._job.format == "chunks" else {}
        return {
            **chunks,
            "passages_left_out": self._curation.repeated_passages,
            "pages_left_out": dict(self._curation.omitted),
        }

    def _write_pages(self, pages: Iterable[ExportedPage], out: BinaryIO) -> None:
        match self._job.format:
            case "csv":
                self._caveats.truncated = write_csv(pages, out)
            case "parquet":
                from .parquet_format import write_parquet

                write_parquet(pages, out)
            case "text":
                write_text(pages, out)
            case form:
                records = self._chunks_of(pages) if form == "chunks" else pages
                out.writelines(f"{json_line(record)}\n".encode() for record in records)

    def _note_stamp(self, db: Database) -> None:
        cursor = snapshot_cursor(db, self._job.wanted.pages)
        self._stamp = {"store_id": meta.store_id(db), "cursor": cursor}

    def _rows(self, db: Database) -> Generator[ExportRow, None, None]:
        self._note_stamp(db)
        yield from self._job.wanted.rows(db)

    def _captures(self, db: Database) -> Generator[tuple, None, None]:
        from .warc_format import warc_rows

        self._note_stamp(db)
        job, wanted = self._job, self._job.wanted
        reads_text = wanted.min_words or not wanted.opted_out or job.max_per_host or self._manifest

        def takes(page_id: int) -> bool:
            return not reads_text or bool(list(self._pages(wanted.rows(db, [page_id]))))

        yield from warc_rows(
            db, wanted.pages, wanted.duplicates is not False, job.all_versions, takes
        )

    def _pages(self, rows: Iterable[ExportRow]) -> Iterator[ExportedPage]:
        pages = self._curation.choose(intact(self._unpack, rows, self._skip))
        return self._manifest.noting(pages) if self._manifest else pages

    def _unpack(self, row: ExportRow) -> ExportedPage:
        if site_rules(row[0].tdmrep) is None:
            self._caveats.tdmrep_unread.add(row[0].host)
        return exported(row)

    def _skip(self, damage: DamagedPage) -> None:
        if isinstance(damage, VersionDropped):
            self._curation.omitted[Omission.DROPPED] += 1
        else:
            self._curation.omitted[Omission.DAMAGED] += 1
            self._damaged.add(damage.page_id)
        self._on_damage(damage)

    def _chunks_of(self, pages: Iterable[ExportedPage]) -> Iterator[Chunk]:
        for page in pages:
            chunks = page_chunks(page, self._job.wanted)
            self._chunks += len(chunks)
            yield from chunks

"""Writing one snapshot of the copy to a file or a pipe."""

import gzip
import importlib.util
import os
import sys
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from ..errors import UsageError
from ..reading.copies import export_rows, exported
from ..reading.damage import OnDamage, intact, log_damage
from ..reading.json_lines import json_line
from ..store.connection import Database
from ..store.database import connect_reader
from ..store.queries.filters import PageFilter
from .csv_format import write_csv
from .destination import destination
from .spool import in_snapshot, spooled

_SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".warc": "warc"}


@dataclass(frozen=True)
class Export:
    format: str
    output: Path | None  # None is standard output
    selection: PageFilter
    duplicates: bool
    all_versions: bool


def format_of(output: Path | None) -> str:
    """The format that a file's name suggests."""
    name = output.name.lower().removesuffix(".gz") if output else ""
    return _SUFFIXES.get(os.path.splitext(name)[1], "jsonl")


def export(store: Path, job: Export, on_damage: OnDamage = log_damage) -> int:
    """Returns how many pages did not fit the format whole."""
    _check(store, job)
    with destination(job.output, store) as out:
        return _write(store, job, out, not out.seekable(), on_damage)


def _check(store: Path, job: Export) -> None:
    if job.all_versions and job.format != "warc":
        raise UsageError("--all-versions needs --format warc")
    if job.format == "parquet" and importlib.util.find_spec("pyarrow") is None:
        raise UsageError("Parquet needs pyarrow: pip install 'refreshd[parquet]'")
    if job.output is None and job.format in ("parquet", "warc") and sys.stdout.isatty():
        raise UsageError(f"{job.format} is not for a terminal; give --output FILE, or a pipe")
    connect_reader(store).close()


def _write(store: Path, job: Export, out: BinaryIO, may_block: bool, on_damage: OnDamage) -> int:
    compressed = job.output is not None and job.output.suffix.lower() == ".gz"
    source = spooled if may_block else in_snapshot
    if job.format == "warc":
        from .warc_format import warc_rows, write_warc

        def captures(db: Database) -> Generator[tuple, None, None]:
            return warc_rows(db, job.selection, job.duplicates, job.all_versions)

        with closing(source(store, captures)) as rows:
            write_warc(rows, out, compressed, on_damage)
        return 0

    read = partial(export_rows, wanted=job.selection, duplicates=job.duplicates)
    with ExitStack() as stack:
        pages = intact(exported, stack.enter_context(closing(source(store, read))), on_damage)
        if compressed:
            out = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 6, out)))
        if job.format == "csv":
            return write_csv(pages, out)
        if job.format == "parquet":
            from .parquet_format import write_parquet

            write_parquet(pages, out)
        else:
            out.writelines(f"{json_line(page)}\n".encode() for page in pages)
    return 0

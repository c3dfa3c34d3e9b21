"""What an export is asked to do."""

import importlib.util
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..reading.export_filter import ExportFilter
from ..reading.times import rfc3339
from .destination import is_stream

_SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".warc": "warc"}


@dataclass(frozen=True)
class Export:
    format: str
    output: Path | None  # None is standard output
    wanted: ExportFilter = field(default_factory=ExportFilter)
    all_versions: bool = False
    max_per_host: int | None = None
    unique_passages: bool = False
    manifest: Path | None = None

    @property
    def is_compressed(self) -> bool:
        return self.output is not None and self.output.suffix.lower() == ".gz"

    @property
    def manifest_path(self) -> Path | None:
        """A text file gets one beside it unasked."""
        if self.manifest or self.format != "text" or self.output is None or is_stream(self.output):
            return self.manifest
        return self.output.with_name(f"{self.output.name}.manifest.json")

    def filters(self) -> dict[str, Any]:
        """Those that were given, by the names of their options."""
        wanted, pages = self.wanted, self.wanted.pages
        given = {
            "host": pages.hosts,
            "language": pages.languages,
            "since": pages.first_day,
            "until": pages.last_day,
            "changed_since": rfc3339(pages.changed_since),
            "kind": pages.kinds,
            "author": pages.authors,
            "section": pages.sections,
            "as_of": rfc3339(pages.as_of),
            "min_words": wanted.min_words,
            "max_per_host": self.max_per_host,
            "unique_passages": self.unique_passages,
            "duplicates": wanted.duplicates,
            "no_duplicates": wanted.duplicates is False,
            "no_opted_out": not wanted.opted_out,
            "chunk_chars": self.format == "chunks" and wanted.chunk_chars,
        }
        return {name: value for name, value in given.items() if value}

    def check(self) -> None:
        """Raises UsageError."""
        if self.all_versions and self.format != "warc":
            raise UsageError("--all-versions needs --format warc")
        if self.unique_passages and self.format == "warc":
            raise UsageError("--unique-passages cannot apply to warc, which holds whole responses")
        if self.max_per_host is not None and self.max_per_host < 1:
            raise UsageError(f"--max-per-host must be 1 or more, not {self.max_per_host}")
        if self.format == "parquet" and importlib.util.find_spec("pyarrow") is None:
            raise UsageError("Parquet needs pyarrow: pip install 'refreshd[parquet]'")
        if self.output is None and self.format == "markdown":
            raise UsageError("markdown is a file for each page; give --output FOLDER")
        if self.output is None and self.format in ("parquet", "warc") and sys.stdout.isatty():
            raise UsageError(f"{self.format} is not for a terminal; give --output FILE, or a pipe")
        if self.output and self.manifest and self.output.resolve() == self.manifest.resolve():
            raise UsageError(f"{self.output} cannot be both the output and the manifest")


def format_of(output: Path | None) -> str:
    """The format that a file's name suggests."""
    name = output.name.lower().removesuffix(".gz") if output else ""
    return _SUFFIXES.get(os.path.splitext(name)[1], "jsonl")

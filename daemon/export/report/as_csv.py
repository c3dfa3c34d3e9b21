"""A report as CSV: a row for each change, however many there are."""

import csv
import io
from collections.abc import Iterator
from typing import BinaryIO

from ....refresh.urls.parsing import site_of
from ...reading.damage import OnDamage
from ...reading.times import rfc3339
from ...store.connection import Database
from ...store.database import snapshot
from ..csv_format import spreadsheet_cell
from .findings import Capture, Finding, Scope, captures, findings

_EVIDENCE = ("version", "captured_at", "text_sha256", "body_sha256")
_COLUMNS = (
    *("time", "site", "kind", "backlog", "title", "url", "previous_url", "page_kind"),
    *("edits", "silent", "watches", "removed", "added", "fields"),
    *_EVIDENCE,
    *(f"previous_{name}" for name in _EVIDENCE),
    *("page_id", "cursor"),
)


def write_csv(db: Database, scope: Scope, out: BinaryIO, on_damage: OnDamage) -> None:
    # Without the mark, Excel reads the file in the system's legacy encoding.
    out.write("\N{BYTE ORDER MARK}".encode() + _line(_COLUMNS))
    with snapshot(db):
        for finding in findings(db, scope, on_damage):
            out.write(_line(tuple(_cells(db, finding))))


def _line(cells: tuple[object, ...]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(map(spreadsheet_cell, cells))
    return line.getvalue().encode()


def _cells(db: Database, finding: Finding) -> Iterator[object]:
    change = finding.change
    yield from (change.time, site_of(change.url), change.kind, finding.backlog, change.title)
    yield from (change.url, change.previous_url, change.page_kind, " ".join(change.edits))
    yield from (change.silent, "; ".join(finding.watches))
    yield from ("\n".join(each.text for each in side) for side in (change.removed, change.added))
    yield change.fields or None
    *earlier, latest = captures(db, change)
    yield from _evidence(latest)
    yield from _evidence(earlier[0]) if earlier else [None] * len(_EVIDENCE)
    yield from (change.page_id, change.cursor)


def _evidence(capture: Capture) -> tuple[object, ...]:
    return capture.version, rfc3339(capture.time), capture.text_sha256, capture.body_sha256

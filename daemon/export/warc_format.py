"""WARC 1.1: a response for each stored body, and a revisit for each visit that found no change."""

import io
import math
import uuid
from collections.abc import Callable, Generator, Iterator
from importlib.metadata import version as release
from typing import Any, BinaryIO, NamedTuple

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from ..reading.copies import snapshot_cursor
from ..reading.damage import DamagedPage, OnDamage, VersionDropped, unpacking
from ..reading.times import rfc3339
from ..store import meta
from ..store.connection import Database
from ..store.crawl import pages, visits
from ..store.packing import decompress, unpack
from ..store.queries import copies, history
from ..store.queries.filters import PageFilter

_PROFILES = "http://netpreserve.org/warc/1.1/revisit"
# A body is stored decoded and whole, so these no longer describe it.
_OF_THE_WIRE = {"content-encoding", "content-length", "transfer-encoding"}
_DESCRIPTION = (
    "Bodies are stored without their content encoding, and with a selection of their headers. "
    "A revisit marked Refreshd-Unchanged: text had the same main text, "
    "though perhaps not the same bytes."
)


class _Stamp(NamedTuple):
    store_id: str
    cursor: int


class _ServedHeaders(StatusAndHeaders):
    """warcio would percent-encode what is not ASCII. Stored values are the bytes, as Latin-1."""

    def to_ascii_bytes(self, filter_func: Any = None) -> bytes:
        return f"{self.to_str(filter_func)}\r\n".encode("latin-1")


def warc_rows(
    db: Database,
    wanted: PageFilter,
    duplicates: bool,
    all_versions: bool,
    takes: Callable[[int], bool],
) -> Generator[tuple, None, None]:
    """Rows for `write_warc`: the snapshot's stamp, then captures with their revisits."""
    yield _Stamp(meta.store_id(db), snapshot_cursor(db, wanted))
    until = math.inf if wanted.as_of is None else wanted.as_of
    for page_id, url, latest in copies.current_versions(db, wanted, duplicates):
        if not takes(page_id):
            continue
        unchanged = [each for each in _unchanged_visits(db, page_id, url) if each[1].time <= until]
        found = (
            list(copies.captures(db, page_id, 0 if all_versions else latest, latest))
            if latest
            else []
        )
        if wanted.as_of is not None and not (found and found[-1].version == latest):
            yield VersionDropped(page_id, url, "its response"), []
        for capture in found:
            yield capture, [each for each in unchanged if each[1].version == capture.version]


def write_warc(rows: Iterator[Any], out: BinaryIO, gzip: bool, on_damage: OnDamage) -> None:
    writer: Any = WARCWriter(out, gzip=gzip, warc_version="1.1")
    stamp: _Stamp = next(rows)
    fields = {
        "software": f"refreshd/{release('refreshd')}",
        "format": "WARC File Format 1.1",
        "description": _DESCRIPTION,
        "refreshd-store-id": stamp.store_id,
        "refreshd-cursor": str(stamp.cursor),
    }
    writer.write_record(writer.create_warcinfo_record(None, fields))
    for capture, revisits in rows:
        if isinstance(capture, VersionDropped):
            on_damage(capture)
            continue
        try:
            response = _response(writer, stamp, capture)
        except DamagedPage as damage:
            on_damage(damage)
            continue
        writer.write_record(response)
        for url, visit in revisits:
            writer.write_record(_revisit(writer, response.rec_headers, url, visit))


def _response(writer: Any, stamp: _Stamp, capture: copies.CaptureRow) -> Any:
    with unpacking(capture.page_id, capture.url, f"the response of version {capture.version}"):
        body = decompress(capture.body)
        stored = unpack(capture.headers, list[tuple[str, str]])
    headers = [(name, value) for name, value in stored if name not in _OF_THE_WIRE]
    if capture.content_type and "content-type" not in dict(headers):
        headers.append(("content-type", capture.content_type))
    headers.append(("content-length", str(len(body))))
    return writer.create_warc_record(
        capture.url,
        "response",
        payload=io.BytesIO(body),
        length=len(body),
        http_headers=_ServedHeaders("200 OK", headers, protocol="HTTP/1.1"),
        warc_headers_dict={
            "WARC-Record-ID": _record_id(stamp.store_id, capture.page_id, capture.time),
            "WARC-Date": rfc3339(capture.time),
            "Refreshd-Page-Id": str(capture.page_id),
            "Refreshd-Version": str(capture.version),
        },
    )


def _revisit(writer: Any, original: Any, url: str, visit: visits.VisitLogEntry) -> Any:
    fields = {
        "WARC-Record-ID": _record_id(original["WARC-Record-ID"], visit.time),
        "WARC-Date": rfc3339(visit.time),
        "WARC-Profile": f"{_PROFILES}/server-not-modified",
        "WARC-Refers-To": original["WARC-Record-ID"],
        "WARC-Refers-To-Target-URI": original["WARC-Target-URI"],
        "WARC-Refers-To-Date": original["WARC-Date"],
        "WARC-Payload-Digest": original["WARC-Payload-Digest"],
    }
    if visit.http_status != 304:
        fields["WARC-Profile"] = f"{_PROFILES}/identical-payload-digest"
        fields["Refreshd-Unchanged"] = "text"
    return writer.create_warc_record(url, "revisit", warc_headers_dict=fields)


def _record_id(*parts: object) -> str:
    """The same in every export, so that an archive can tell the records that it has."""
    return f"<{uuid.uuid5(uuid.NAMESPACE_URL, repr(parts)).urn}>"


def _unchanged_visits(
    db: Database, page_id: int, url: str
) -> Iterator[tuple[str, visits.VisitLogEntry]]:
    """Each with the URL that the page had when the visit ended."""
    logged = visits.read(pages.state(db, page_id).visits)
    if not logged:
        return
    moves = history.moves(db, page_id)
    following = [*(visit.time for visit in logged[1:]), math.inf]
    for visit, until in zip(logged, following, strict=True):
        if visit.outcome is visits.VisitOutcome.UNCHANGED:
            yield next((former for time, former in moves if time >= until), url), visit

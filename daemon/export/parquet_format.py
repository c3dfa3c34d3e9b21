"""Parquet, through pyarrow, which is an extra."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ..reading.records import ExportedPage

_GROUP_CHARACTERS = 8_000_000
_GROUP_ROWS = 20_000
_TIME = pa.timestamp("ms", "UTC")
_TYPES = {
    **dict.fromkeys(("id", "version", "duplicate_of", "cursor"), pa.int64()),
    **dict.fromkeys(("fetched_at", "changed_at", "next_visit"), _TIME),
    "passage_ids": pa.list_(pa.string()),
}
_SCHEMA = pa.schema(
    (name, _TYPES.get(name, pa.string())) for name in ExportedPage.__struct_fields__
)


def write_parquet(pages: Iterable[ExportedPage], out: BinaryIO) -> None:
    with pq.ParquetWriter(out, _SCHEMA, compression="zstd") as writer:
        for group in _groups(pages):
            columns = [pa.array([getattr(page, name) for page in group]) for name in _SCHEMA.names]
            writer.write_table(pa.table(columns, _SCHEMA.names).cast(_SCHEMA))


def _groups(pages: Iterable[ExportedPage]) -> Iterator[list[ExportedPage]]:
    group, size = [], 0
    for page in pages:
        group.append(page)
        size += len(page.text)
        if size >= _GROUP_CHARACTERS or len(group) == _GROUP_ROWS:
            yield group
            group, size = [], 0
    if group:
        yield group

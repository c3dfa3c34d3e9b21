"""Parquet, through pyarrow, which is an extra."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from ..reading.records import ExportedPage

_GROUP_CHARACTERS = 8_000_000
_GROUP_ROWS = 20_000
_TIME = pa.timestamp("ms", "UTC")
_BLOCK = pa.struct(
    {
        "type": pa.string(),
        **dict.fromkeys(("level", "page", "table"), pa.int32()),
        **dict.fromkeys(("ordered", "header"), pa.bool_()),
    }
)
_TYPES = {
    **dict.fromkeys(("id", "version", "duplicate_of", "cursor"), pa.int64()),
    **dict.fromkeys(("fetched_at", "changed_at", "next_visit"), _TIME),
    **dict.fromkeys(("passage_ids", "tags", "comments", "opt_outs"), pa.list_(pa.string())),
    "attachments": pa.list_(pa.struct({"url": pa.string(), "text": pa.string()})),
    "blocks": pa.list_(_BLOCK),
    "ocr": pa.bool_(),
}
_SCHEMA = pa.schema(
    (name, _TYPES.get(name, pa.string())) for name in ExportedPage.__struct_fields__
)
_TIMES_AS_TEXT = pa.schema(f.with_type(pa.string()) if f.type == _TIME else f for f in _SCHEMA)


def write_parquet(pages: Iterable[ExportedPage], out: BinaryIO) -> None:
    with pq.ParquetWriter(out, _SCHEMA, compression="zstd") as writer:
        for group in _groups(pages):
            rows = pa.Table.from_pylist(msgspec.to_builtins(group), _TIMES_AS_TEXT)
            writer.write_table(rows.cast(_SCHEMA))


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

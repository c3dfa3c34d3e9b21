"""The tables, whose columns are the fields of the exported records, and the statements on them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct, inspect

from ...reading.records import Change, Chunk, ExportedPage

_TIMES = ("fetched_at", "changed_at", "next_visit", "time")
_SCALARS = {
    inspect.StrType: "text",
    inspect.IntType: "bigint",
    inspect.FloatType: "double precision",
    inspect.BoolType: "boolean",
}


@dataclass(frozen=True)
class Table:
    name: str
    record: type[Struct]
    key: str  # with store_id
    by_page: bool = True  # it has an index on page_id
    uncompared: tuple[str, ...] = ()  # a difference in these alone is no reason to write a row

    @cached_property
    def columns(self) -> dict[str, str]:
        described = inspect.type_info(self.record)
        assert isinstance(described, inspect.StructType)
        types = {field.name: _column_type(field.name, field.type) for field in described.fields}
        return {"store_id": "text", self.key: types[self.key]} | types

    @property
    def creation(self) -> str:
        index = f"CREATE INDEX ON {self.name} (store_id, page_id)" if self.by_page else ""
        key = f'PRIMARY KEY (store_id, "{self.key}")'
        return f"CREATE TABLE {self.name} ({self._definitions}, {key}); {index}"

    @cached_property
    def upsert(self) -> str:
        """From a JSON array. A row that is there as it should be is not even locked."""
        key = ("store_id", self.key)
        others = [name for name in self.columns if name not in key]
        compared = [name for name in others if name not in self.uncompared]
        return f"""
            INSERT INTO {self.name} ({_listed(self.columns)})
            SELECT * FROM jsonb_to_recordset(%s::jsonb) AS new ({self._definitions})
            WHERE NOT EXISTS (
                SELECT FROM {self.name} old
                WHERE ({_listed(key, "old.")}) = ({_listed(key, "new.")})
                AND ({_listed(compared, "old.")}) IS NOT DISTINCT FROM ({_listed(compared, "new.")})
            )
            ON CONFLICT ({_listed(key)})
            DO UPDATE SET ({_listed(others)}) = ({_listed(others, "excluded.")})
        """

    @property
    def _definitions(self) -> str:
        return ", ".join(f'"{name}" {kind}' for name, kind in self.columns.items())


PAGES = Table("refreshd_pages", ExportedPage, "id", by_page=False, uncompared=("cursor",))
CHUNKS = Table("refreshd_chunks", Chunk, "id")
CHANGES = Table("refreshd_changes", Change, "cursor")
TABLES = (PAGES, CHUNKS, CHANGES)

POSITIONS = "refreshd_sync"
CREATE_POSITIONS = (
    f"CREATE TABLE {POSITIONS} (store_id text PRIMARY KEY, cursor bigint NOT NULL,"
    " position jsonb NOT NULL, written_at timestamptz NOT NULL)"
)


def _column_type(name: str, kind: inspect.Type) -> str:
    if isinstance(kind, inspect.UnionType):
        kind = kind.types[0]
    if isinstance(kind, inspect.ListType) and isinstance(kind.item_type, inspect.StrType):
        return "text[]"
    return "timestamptz" if name in _TIMES else _SCALARS.get(type(kind), "jsonb")


def _listed(names: Iterable[str], prefix: str = "") -> str:
    return ", ".join(f'{prefix}"{name}"' for name in names)

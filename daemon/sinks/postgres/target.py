"""Writing batches to PostgreSQL. Each commits together with its position."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec
from psycopg.types.json import Jsonb

from ...config.targets import TargetUrl
from ..sync.target import Batch, Position, Span, TargetBusy, Written, read_position
from .connection import Connection, LockTimeout
from .tables import CHANGES, CHUNKS, CREATE_POSITIONS, PAGES, POSITIONS, TABLES, Table

# So that each statement ends in time, however much is stale.
_DELETED_AT_ONCE = 20_000
_NUL = re.compile(rb"(\\\\)|\\u0000")

_LOCK = "(hashtextextended(concat_ws(' ', 'refreshd', current_schema(), %s::text), 0))"
# TRUNCATE gives a table a new file, and a column that is dropped and added has a new number.
_COLUMNS = """
    SELECT name, attname, coalesce(pg_relation_filenode(attrelid), attrelid), attnum
    FROM unnest(%s::text[]) AS name JOIN pg_attribute ON attrelid = to_regclass(name)
    WHERE attnum > 0 AND NOT attisdropped
"""
_VISITS = f"""
    UPDATE {PAGES.name} old SET fetched_at = new.fetched_at, next_visit = new.next_visit
    FROM jsonb_to_recordset(%s::jsonb)
        AS new (store_id text, id bigint, fetched_at timestamptz, next_visit timestamptz)
    WHERE (old.store_id, old.id) = (new.store_id, new.id)
    AND (old.fetched_at, old.next_visit) IS DISTINCT FROM (new.fetched_at, new.next_visit)
"""
# As the store blanks its own events, which it may have pruned long ago.
_BLANK = """(
    SELECT coalesce(jsonb_agg(passage || '{{"text": ""}}' ORDER BY number), '[]')
    FROM jsonb_array_elements({}) WITH ORDINALITY AS each (passage, number)
)"""
_PURGE = f"""
    UPDATE {CHANGES.name} old
    SET title = NULL, fields = '{{}}', edits = '{{}}', silent = false, site_wide_pages = NULL,
        added = {_BLANK.format("added")}, removed = {_BLANK.format("removed")}
    FROM jsonb_to_recordset(%s::jsonb) AS purge (page_id bigint, cursor bigint)
    WHERE store_id = %s AND old.page_id = purge.page_id AND old.cursor <= purge.cursor
"""
_SAVE = f"""
    INSERT INTO {POSITIONS} VALUES (%s, %s, %s::jsonb, now()) ON CONFLICT (store_id)
    DO UPDATE SET cursor = excluded.cursor, position = excluded.position, written_at = now()
"""


class PostgresTarget:
    takes_changes = True

    def __init__(self, url: TargetUrl, store_id: str) -> None:
        self._connection, self._store_id = Connection(url), store_id
        self._run = self._connection.run
        try:
            self._run(f"SELECT pg_advisory_lock{_LOCK}", (store_id,))
        except LockTimeout:
            self.close()
            raise TargetBusy from None

    def prepare(self) -> tuple[str, Position | None]:
        found = self._columns()
        if self._missing(found):
            self._run("BEGIN")
            # Other stores may be starting too.
            self._run(f"SELECT pg_advisory_xact_lock{_LOCK}", ("tables",))
            for statement in self._missing(self._columns()):
                self._run(statement)
            self._run("COMMIT")
            found = self._columns()
        identity = repr([found[table.name][name] for table in TABLES for name in table.columns])
        query = f"SELECT position::text FROM {POSITIONS} WHERE store_id = %s"
        row = self._run(query, (self._store_id,)).fetchone()
        return identity, row and read_position(row[0])

    def write(self, batch: Batch) -> Written:
        counts: Counter[str] = Counter()
        self._run("BEGIN")
        # In the order that a foreign key from chunks to pages needs.
        covered = batch.covered_pages
        counts["chunks_deleted"] = self._delete(CHUNKS, "page_id", covered, batch.chunks)
        counts["pages_deleted"] = self._delete(PAGES, "id", covered, batch.pages)
        self._delete(CHANGES, "cursor", batch.covered_changes or [], batch.changes)
        for name, statement, rows in (
            ("pages", PAGES.upsert, batch.pages),
            ("pages", _VISITS, batch.visits),
            ("chunks", CHUNKS.upsert, batch.chunks),
            ("changes", CHANGES.upsert, batch.changes),
        ):
            counts[name] += self._run(statement, (_json(rows),)).rowcount if rows else 0
        if batch.purges:
            self._run(_PURGE, (_json(batch.purges), self._store_id))
        return Written(counts, {})

    def commit(self, position: Position) -> None:
        self._run(_SAVE, (self._store_id, position.cursor, _json(position)))
        self._run("COMMIT")

    def close(self) -> None:
        self._connection.close()

    def _columns(self) -> dict[str, dict[str, Any]]:
        found: dict[str, dict[str, Any]] = {}
        names = [POSITIONS, *(table.name for table in TABLES)]
        for table, column, *identity in self._run(_COLUMNS, (names,)):
            found.setdefault(table, {})[column] = identity
        return found

    @staticmethod
    def _missing(found: dict[str, dict[str, Any]]) -> list[str]:
        """The statements that make it. None is run in vain, so a role needs no right to them."""
        statements = [] if POSITIONS in found else [CREATE_POSITIONS]
        for table in TABLES:
            if table.name not in found:
                statements.append(table.creation)
                continue
            statements += (
                f'ALTER TABLE {table.name} ADD COLUMN "{name}" {kind}'
                for name, kind in table.columns.items()
                if name not in found[table.name]
            )
        return statements

    def _delete(
        self, table: Table, column: str, covered: Span | list[int], staying: Sequence[Any]
    ) -> int:
        """The rows whose `column` is covered, but for those that stay."""
        if not covered:
            return 0
        if isinstance(covered, Span):
            within = f"{column} > %s AND {column} <= %s AND {column} <> ALL(%s::bigint[])"
            bounds = covered
        else:
            within, bounds = f"{column} = ANY(%s::bigint[])", (covered,)
        name, key = table.name, table.key
        statement = f"""
            DELETE FROM {name} WHERE (store_id, {key}) IN (
                SELECT store_id, {key} FROM {name} WHERE store_id = %s AND {within}
                AND {key}::text NOT IN (SELECT jsonb_array_elements_text(%s::jsonb))
                LIMIT {_DELETED_AT_ONCE}
            )
        """
        values = (self._store_id, *bounds, _json([getattr(row, key) for row in staying]))
        total, deleted = 0, _DELETED_AT_ONCE
        while deleted == _DELETED_AT_ONCE:
            total += (deleted := self._run(statement, values).rowcount)
        return total


def _json(value: Any) -> Jsonb:
    return Jsonb(value, _encoded)


def _encoded(value: Any) -> bytes:
    """PostgreSQL's text cannot hold NUL."""
    data = msgspec.json.encode(value)
    if rb"\u0000" in data:
        data = _NUL.sub(lambda found: found[1] or "\N{REPLACEMENT CHARACTER}".encode(), data)
    return data

"""Running totals, and activity by the minute.

The names are `requests`, `bytes.fetched` (decoded), `bytes.farm` (sent to the coordinator),
`links.exchanged`, `visits.OUTCOME` (visits.Outcome), and `refused.CAUSE`.
"""

from collections.abc import Mapping

from ..connection import Database


def add(db: Database, amounts: Mapping[str, int], now: float) -> None:
    db.executemany(
        "INSERT INTO counters VALUES (?, ?)"
        " ON CONFLICT DO UPDATE SET value = value + excluded.value",
        amounts.items(),
    )
    requests = amounts.get("requests", 0)
    changes = amounts.get("visits.new", 0) + amounts.get("visits.changed", 0)
    if requests or changes:
        db.execute(
            "INSERT INTO activity VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
            " SET requests = requests + excluded.requests, changes = changes + excluded.changes",
            (int(now // 60), requests, changes),
        )


def read(db: Database) -> dict[str, int]:
    return dict(db.execute("SELECT name, value FROM counters"))

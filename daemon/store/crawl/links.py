"""Each page's packed links, and the links that were turned away."""

from collections.abc import Iterable

from ..connection import Database

MOST_REFUSALS = 50_000
_SHOWN = 2048


def seen(db: Database, page_id: int) -> bytes | None:
    row = db.execute("SELECT seen FROM links WHERE page_id = ?", (page_id,)).fetchone()
    return row and row[0]


def targets(db: Database, page_id: int) -> bytes:
    row = db.execute("SELECT targets FROM links WHERE page_id = ?", (page_id,)).fetchone()
    return row[0] if row else b""


def put(db: Database, page_id: int, marks: bytes, keys: bytes) -> None:
    db.execute("INSERT OR REPLACE INTO links VALUES (?, ?, ?)", (page_id, marks, keys))


def refuse(db: Database, found: Iterable[tuple[str, str]], cause: str, why: str, now: float) -> int:
    """Record refused links, each a URL and its host, and say how many were new."""
    new = db.executemany(
        "INSERT OR IGNORE INTO refusals (url, host, cause, reason, time) VALUES (?,?,?,?,?)",
        [(url[:_SHOWN], host, cause, why, now) for url, host in found],
    ).rowcount
    if new:
        query = "DELETE FROM refusals WHERE id <= (SELECT max(id) FROM refusals) - ?"
        db.execute(query, (MOST_REFUSALS,))
    return new


def refused_documents(db: Database) -> list[str]:
    """The links that release 0.1.0 turned away because it read no documents."""
    query = "SELECT url FROM refusals WHERE reason LIKE 'not a page but a document%'"
    return [url for (url,) in db.execute(query)]


def forget_refusal(db: Database, url: str) -> None:
    db.execute("DELETE FROM refusals WHERE url = ?", (url,))


def nodes(db: Database, after: int, last: int, young_since: float) -> list[tuple]:
    """For ranking: each page's id and importance, and whether it is a seed, and recent news."""
    query = (
        "SELECT id, importance, found = 'seed', found = 'news' AND found_at > ? FROM pages"
        " NOT INDEXED WHERE status IN ('queued', 'stored', 'failing') AND id > ? AND id <= ?"
    )
    return db.execute(query, (young_since, after, last)).fetchall()


def targets_between(db: Database, after: int, last: int) -> list[tuple[int, bytes]]:
    query = "SELECT page_id, targets FROM links WHERE page_id > ? AND page_id <= ?"
    return db.execute(query, (after, last)).fetchall()


def addresses(db: Database, after: int, end_id: int, count: int) -> list[tuple[int, int]]:
    """The next address keys in order, each with its page."""
    query = "SELECT key, page_id FROM addresses WHERE key > ? AND page_id < ? ORDER BY key LIMIT ?"
    return db.execute(query, (after, end_id, count)).fetchall()

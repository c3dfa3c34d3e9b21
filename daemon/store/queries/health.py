"""The figures of the reports. Their cost grows with sites, not with pages."""

from collections import Counter, defaultdict

from ....refresh.page.findings import Verdict
from ....refresh.status import Status
from ..connection import Database
from ..records import SiteRow, Why
from ..rows import columns, record

Tally = Counter[tuple[str, str]]  # URLs by role and status


def site(db: Database, site_id: int) -> SiteRow:
    query = f"SELECT {columns(SiteRow)} FROM sites WHERE id = ?"
    return record(SiteRow, db.execute(query, (site_id,)).fetchone())


def site_at(db: Database, host: str) -> SiteRow | None:
    row = db.execute(f"SELECT {columns(SiteRow)} FROM sites WHERE host = ?", (host,)).fetchone()
    return row and record(SiteRow, row)


def hosts(db: Database) -> list[str]:
    return [host for (host,) in db.execute("SELECT host FROM sites ORDER BY host")]


def total_tally(db: Database) -> Tally:
    rows = db.execute("SELECT role, status, sum(count) FROM tallies GROUP BY role, status")
    return Counter({(role, status): count for role, status, count in rows})


def site_tallies(db: Database) -> defaultdict[int, Tally]:
    tallies: defaultdict[int, Tally] = defaultdict(Counter)
    for site_id, role, status, count in db.execute("SELECT * FROM tallies WHERE count > 0"):
        tallies[site_id][role, status] = count
    return tallies


def overdue(db: Database, site_id: int, before: float) -> tuple[int, float]:
    """How many visits fell due before then, and when the first did."""
    late = "FROM pages WHERE site_id = ?1 AND due < ?2"
    query = f"SELECT (SELECT count(*) {late}), coalesce((SELECT min(due) {late}), ?2)"
    return db.execute(query, (site_id, before)).fetchone()


def first_reason(db: Database, site_id: int, status: Status) -> str | None:
    """Why the page nearest to the seed has this status."""
    query = (
        "SELECT reason FROM pages WHERE site_id = ? AND status = ? AND role = 'page'"
        " ORDER BY depth LIMIT 1"
    )
    row = db.execute(query, (site_id, status)).fetchone()
    return row and row[0]


def count_by_site(db: Database, cause: Why | Verdict) -> Counter[int]:
    return Counter(dict(db.execute(f"SELECT site_id, count(*) {_with(cause)} GROUP BY site_id")))


def latest_urls(db: Database, cause: Why | Verdict, site_id: int, limit: int) -> list[str]:
    query = f"SELECT url {_with(cause)} AND site_id = ? ORDER BY id DESC LIMIT ?"
    return [url for (url,) in db.execute(query, (site_id, limit))]


def activity(db: Database, since: float, until: float) -> list[tuple[int, int, int]]:
    """The start, requests and changes of each minute that had any."""
    query = (
        "SELECT minute * 60, requests, changes FROM activity WHERE minute BETWEEN ? AND ?"
        " ORDER BY minute"
    )
    return db.execute(query, (since // 60, until // 60)).fetchall()


def requests(db: Database, since: float, until: float) -> int:
    query = "SELECT total(requests) FROM activity WHERE minute BETWEEN ? AND ?"
    return int(db.execute(query, (since // 60, until // 60)).fetchone()[0])


def _with(cause: Why | Verdict) -> str:
    # SQLite uses a partial index only if it sees the value when it plans the query.
    return f"FROM pages WHERE cause = '{cause.value}'"

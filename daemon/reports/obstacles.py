"""Pages that are passed over in bulk: starved families of URLs, and pages that need JavaScript."""

from collections import Counter

from msgspec import Struct

from ...refresh.page.findings import Verdict
from ...refresh.urls.traps import url_family
from ..store.connection import Database
from ..store.records import Why

_HOSTS_LISTED = 20
_URLS_READ = 200
_PATTERNS_LISTED = 3


class Obstacle(Struct, frozen=True):
    """One host's URLs that met it."""

    host: str
    urls: int
    example: str
    patterns: list[str]  # the commonest among the latest of them


class Obstacles(Struct, frozen=True):
    urls: int
    hosts: int
    worst: list[Obstacle]


def obstacles(db: Database, cause: Why | Verdict) -> Obstacles:
    # SQLite uses a partial index only if it sees the value when it plans the query.
    met = f"FROM pages WHERE cause = '{cause}'"
    counts = Counter(dict(db.execute(f"SELECT site_id, count(*) {met} GROUP BY site_id")))
    worst = []
    for site_id, count in counts.most_common(_HOSTS_LISTED):
        (host,) = db.execute("SELECT host FROM sites WHERE id = ?", (site_id,)).fetchone()
        latest = f"SELECT url {met} AND site_id = ? ORDER BY id DESC LIMIT {_URLS_READ}"
        urls = [url for (url,) in db.execute(latest, (site_id,))]
        families = Counter(map(url_family, urls)).most_common(_PATTERNS_LISTED)
        worst.append(Obstacle(host, count, urls[0], [family for family, _ in families]))
    return Obstacles(counts.total(), len(counts), worst)

"""Pages that are passed over in bulk: suppressed URL patterns, and pages that need JavaScript."""

from collections import Counter

from msgspec import Struct

from ...refresh.page.findings import Verdict
from ...refresh.site.shapes import shape_of
from ..store.connection import Database
from ..store.queries import health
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
    counts = health.count_by_site(db, cause)
    worst = []
    for site_id, count in counts.most_common(_HOSTS_LISTED):
        host = health.site(db, site_id).host
        urls = health.latest_urls(db, cause, site_id, _URLS_READ)
        shapes = Counter(host + shape_of(url).pattern for url in urls).most_common(_PATTERNS_LISTED)
        worst.append(Obstacle(host, count, urls[0], [pattern for pattern, _ in shapes]))
    return Obstacles(counts.total(), len(counts), worst)

"""What each family of generated URLs has yielded."""

from ....refresh.urls.novelty import Family
from ..connection import Database


def get(db: Database, site_id: int, pattern: str) -> Family:
    query = "SELECT barrenness, gists FROM families WHERE site_id = ? AND pattern = ?"
    row = db.execute(query, (site_id, pattern)).fetchone()
    return Family(*row) if row else Family()


def put(db: Database, site_id: int, pattern: str, family: Family) -> None:
    values = (site_id, pattern, family.repetition, family.gists)
    db.execute("INSERT OR REPLACE INTO families VALUES (?,?,?,?)", values)


def is_pattern(family: str) -> bool:
    """Whether other URLs can be of this family."""
    return "{" in family or "?" in family

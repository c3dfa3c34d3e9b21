"""From format 1 to format 2. It changes no text and writes no event, so it is quick at any size."""

from . import format_2_disk, format_2_search, meta
from .connection import Database
from .content import revisions

_STATEMENTS = (
    "ALTER TABLE states ADD COLUMN rendering BLOB",
    "ALTER TABLE pages ADD COLUMN link_text TEXT",
    "ALTER TABLE pages ADD COLUMN hinted_by INTEGER",
    "ALTER TABLE pages ADD COLUMN dated_by INTEGER",
    "ALTER TABLE pages ADD COLUMN untold INTEGER NOT NULL DEFAULT 0",
    "CREATE INDEX versions_title ON versions (title)",
    "ALTER TABLE versions ADD COLUMN kind TEXT",
    "ALTER TABLE versions ADD COLUMN author TEXT",
    "ALTER TABLE versions ADD COLUMN section TEXT",
    "ALTER TABLE versions ADD COLUMN details BLOB",
    "ALTER TABLE events ADD COLUMN page_kind TEXT",
    "ALTER TABLE events ADD COLUMN assessment BLOB",
    "DROP TABLE families",
    "CREATE TABLE url_patterns (site_id INTEGER NOT NULL, pattern TEXT NOT NULL, via TEXT NOT NULL,"
    " worthless INTEGER NOT NULL, record BLOB NOT NULL, PRIMARY KEY (site_id, pattern, via))"
    " WITHOUT ROWID",
    "CREATE INDEX url_patterns_worthless ON url_patterns (site_id) WHERE worthless",
    "CREATE TABLE passed_over (site_id INTEGER NOT NULL, pattern TEXT NOT NULL, via TEXT NOT NULL,"
    " page_id INTEGER NOT NULL, PRIMARY KEY (site_id, pattern, via, page_id)) WITHOUT ROWID",
    "CREATE INDEX fingerprints_equal ON fingerprints (substr(fingerprint, 1, 16))",
    "CREATE TABLE held (page_id INTEGER NOT NULL, kind TEXT NOT NULL, site_id INTEGER NOT NULL,"
    " since REAL NOT NULL, reason TEXT NOT NULL, marks BLOB NOT NULL, answer BLOB,"
    " PRIMARY KEY (page_id, kind))",
    "CREATE INDEX held_site ON held (site_id, kind, since) WHERE answer IS NOT NULL",
)


def upgrade(db: Database) -> None:
    for statement in _STATEMENTS:
        db.execute(statement)
    format_2_disk.upgrade(db)
    format_2_search.upgrade(db)
    revisions.create(db)
    meta.put(db, "first_format", 1)


def reads_documents(db: Database, setting: bool | None) -> bool:
    """Unless it is set, an upgraded store does not: that would bring a flood of fetches."""
    return meta.get(db, "first_format") is None if setting is None else setting

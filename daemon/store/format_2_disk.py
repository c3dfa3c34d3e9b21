"""What saves disk, of the step from format 1 to 2. Pages shrink later, in the background."""

from . import meta
from .connection import Database
from .maintenance.repacking import PROGRESS

_STATEMENTS = (
    "ALTER TABLE bodies ADD COLUMN dictionary INTEGER",
    "CREATE INDEX bodies_dictionary ON bodies (dictionary) WHERE dictionary IS NOT NULL",
    """CREATE TABLE dictionaries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        site_id INTEGER NOT NULL,
        chain INTEGER NOT NULL,
        page_id INTEGER NOT NULL,
        version INTEGER NOT NULL,
        length INTEGER NOT NULL,
        size INTEGER NOT NULL,
        retired INTEGER NOT NULL DEFAULT 0,
        frame BLOB NOT NULL,
        spare BLOB
    )""",
    "CREATE INDEX dictionaries_site ON dictionaries (site_id, retired)",
    "CREATE INDEX dictionaries_chain ON dictionaries (chain)",
    "CREATE INDEX dictionaries_page ON dictionaries (page_id, version)",
    """CREATE TRIGGER body_delete AFTER DELETE ON bodies BEGIN
        UPDATE dictionaries SET spare = old.body
            WHERE page_id = old.page_id AND version = old.version AND spare IS NULL;
    END""",
    "ALTER TABLE events ADD COLUMN in_version INTEGER NOT NULL DEFAULT 0",
    "CREATE INDEX events_in_version ON events (page_id, version) WHERE in_version",
)


def upgrade(db: Database) -> None:
    for statement in _STATEMENTS:
        db.execute(statement)
    meta.put(db, PROGRESS, 0)

"""Search's part of the step from format 1 to 2. The index is rebuilt later, in the background."""

from .connection import Database

_STATEMENTS = (
    "ALTER TABLE search_entries ADD COLUMN version INTEGER",
    "INSERT INTO search_words (search_words, rank) VALUES ('automerge', 8)",
    "INSERT INTO search_stems (search_stems, rank) VALUES ('automerge', 8)",
    """CREATE VIRTUAL TABLE search_past USING fts5 (
        title_words, title_lemmas, words, lemmas, tokenize = 'ascii'
    )""",
    "CREATE TABLE search_backlog (page_id INTEGER PRIMARY KEY)",
    """CREATE TABLE listings (
        page_id INTEGER NOT NULL,
        time REAL NOT NULL,
        kind TEXT NOT NULL,
        previous_url TEXT
    )""",
    "CREATE INDEX listings_page ON listings (page_id, time)",
    """CREATE TRIGGER listing_insert AFTER INSERT ON events
    WHEN new.kind IN ('gone', 'removed', 'moved')
        OR new.kind = 'added' AND EXISTS (SELECT 1 FROM listings WHERE page_id = new.page_id)
    BEGIN
        INSERT INTO listings
            SELECT new.page_id, coalesce(min(time), new.time), new.kind, new.previous_url
            FROM versions
            WHERE new.kind = 'added' AND page_id = new.page_id AND version = new.version
            AND time > (SELECT max(time) FROM listings WHERE page_id = new.page_id);
    END""",
    """CREATE TRIGGER version_delete AFTER DELETE ON versions BEGIN
        DELETE FROM search_past WHERE rowid = (old.page_id << 24) + old.version;
        DELETE FROM listings WHERE page_id = old.page_id
            AND NOT EXISTS (SELECT 1 FROM versions WHERE page_id = old.page_id);
    END""",
    "INSERT INTO search_backlog SELECT id FROM pages WHERE version > 0",
    # The feed tells of recent comings and goings, but for those from before a page was purged.
    """INSERT INTO listings SELECT e.page_id, e.time, e.kind, e.previous_url
        FROM events e CROSS JOIN pages p ON p.id = e.page_id
        WHERE e.kind IN ('added', 'gone', 'removed', 'moved') AND p.version > 0
        AND e.time >= coalesce((SELECT time FROM versions WHERE page_id = p.id AND version = 1), 0)
        ORDER BY e.cursor""",
    """DELETE FROM listings AS l WHERE kind = 'added'
        AND NOT EXISTS (SELECT 1 FROM listings WHERE page_id = l.page_id AND rowid < l.rowid)""",
    # A page that left before the feed's oldest event did so after it was last seen.
    """INSERT INTO listings
        SELECT id, max(coalesce(missing_since, fetched_at, 0), changed_at) + 0.001, 'gone', NULL
        FROM pages WHERE version > 0 AND changed_at IS NOT NULL AND id NOT IN (
            SELECT id FROM copies UNION SELECT page_id FROM listings WHERE kind != 'moved'
        )""",
)


def upgrade(db: Database) -> None:
    for statement in _STATEMENTS:
        db.execute(statement)
    _put_text_first(db)


def _put_text_first(db: Database) -> None:
    """FTS5 cannot rename a column, and keeps the names only in the table's statement.

    This is the procedure in SQLite's page on ALTER TABLE. The statements before it have raised the
    schema's version, so other connections read it afresh.
    """
    db.execute("PRAGMA writable_schema = ON")
    db.execute(
        "UPDATE sqlite_master SET sql = replace(sql, '(title, text,', '(text, title,')"
        " WHERE name IN ('search_words', 'search_stems')"
    )
    db.execute("PRAGMA writable_schema = RESET")

-- Full-text search. The terms come folded and split, so the tokenizer only has to find spaces.
-- Row ids are page ids. search_stems has lemmas, and the light stems of words that have none.
-- The text comes first, since a term of any later column takes two more bytes in each page.
CREATE VIRTUAL TABLE search_words USING fts5 (text, title, content = '', tokenize = 'ascii');
CREATE VIRTUAL TABLE search_stems USING fts5 (text, title, content = '', tokenize = 'ascii');
-- Merging eight segments at a time, not four, writes each term a third less often.
INSERT INTO search_words (search_words, rank) VALUES ('automerge', 8);
INSERT INTO search_stems (search_stems, rank) VALUES ('automerge', 8);

-- What each page was indexed under. Before SQLite 3.43 a contentless table can forget a row only
-- if it is told the same terms again, and a later release may stem the same text otherwise.
CREATE TABLE search_entries (
    page_id INTEGER PRIMARY KEY,
    terms BLOB NOT NULL,                    -- search_entry.py
    version INTEGER                         -- NULL: of store format 1, with no lemmas, and with
                                            -- its title and text in each other's columns
);

-- Lets a filter by language or date pass over many pages without reading their text.
CREATE INDEX versions_facets ON versions (page_id, version, language, published);

-- What each version said and the next did not; all of the last one, for a page that left the copy.
-- A row's id is its page's times 2^24, plus its version. It goes when that version does.
CREATE VIRTUAL TABLE search_past USING fts5 (
    title_words, title_lemmas, words, lemmas, tokenize = 'ascii'
);

-- Pages whose entries, present and past, have to be made afresh from their stored text.
CREATE TABLE search_backlog (page_id INTEGER PRIMARY KEY);

-- When pages left the copy, came back or moved. Unlike events, these are kept as long as a text is.
CREATE TABLE listings (
    page_id INTEGER NOT NULL,
    time REAL NOT NULL,
    kind TEXT NOT NULL,                     -- records.EventKind
    previous_url TEXT
);
CREATE INDEX listings_page ON listings (page_id, time);

-- A page that comes back with a new version does so at that version's time.
CREATE TRIGGER listing_insert AFTER INSERT ON events
WHEN new.kind IN ('gone', 'removed', 'moved')
    OR new.kind = 'added' AND EXISTS (SELECT 1 FROM listings WHERE page_id = new.page_id)
BEGIN
    INSERT INTO listings
        SELECT new.page_id, coalesce(min(time), new.time), new.kind, new.previous_url
        FROM versions
        WHERE new.kind = 'added' AND page_id = new.page_id AND version = new.version
        AND time > (SELECT max(time) FROM listings WHERE page_id = new.page_id);
END;
CREATE TRIGGER version_delete AFTER DELETE ON versions BEGIN
    DELETE FROM search_past WHERE rowid = (old.page_id << 24) + old.version;
    DELETE FROM listings WHERE page_id = old.page_id
        AND NOT EXISTS (SELECT 1 FROM versions WHERE page_id = old.page_id);
END;

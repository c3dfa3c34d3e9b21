-- Store format 2. Times are Unix seconds. "Packed" is MessagePack under zstd (packing.py).
-- search.sql and content/revisions.py add tables of their own.

CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- A host with its www. twin: the unit of leasing and of politeness.
CREATE TABLE sites (
    id INTEGER PRIMARY KEY,
    host TEXT NOT NULL UNIQUE,
    paused INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0,     -- by the user, so links to it are not followed
    trusted INTEGER NOT NULL DEFAULT 0,     -- seeded as an IP address or localhost
    next_allowed REAL NOT NULL DEFAULT 0,
    asked_until REAL NOT NULL DEFAULT 0,    -- the part of that wait that the host asked for
    pace REAL NOT NULL DEFAULT 0,
    delay REAL NOT NULL DEFAULT 0,          -- the gap in force between requests
    failures INTEGER NOT NULL DEFAULT 0,    -- in a row, as the fetcher counts them
    address TEXT,
    trouble TEXT,                           -- records.Trouble
    reason TEXT,
    missing_run INTEGER NOT NULL DEFAULT 0, -- pages gone missing since the last good answer
    succeeded_at REAL,
    changed_at REAL,
    trust BLOB,                             -- how far its validators and dates have proved true
    rhythm BLOB                             -- what the scheduler learned of it
);

-- The larger things learned about a site, read only when it is leased.
CREATE TABLE site_records (
    site_id INTEGER NOT NULL,
    name TEXT NOT NULL,                     -- 'model', 'cookies', 'robots ORIGIN' or 'tdmrep ORIGIN'
    time REAL NOT NULL,
    value BLOB NOT NULL,                    -- zstd
    UNIQUE (site_id, name)
);

CREATE TABLE seeds (
    url TEXT PRIMARY KEY,
    configured INTEGER NOT NULL             -- from the settings, not from a command
) WITHOUT ROWID;

-- Where a seed's redirect or hreflang link led. In scope for as long as its origin is.
CREATE TABLE landings (origin TEXT NOT NULL, url TEXT NOT NULL, UNIQUE (origin, url));

-- Every URL that was in scope when it was found. Rows are narrow, since each visit rewrites one.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL,
    site_id INTEGER NOT NULL,
    role TEXT NOT NULL,                     -- records.Role
    status TEXT NOT NULL,                   -- records.Status
    cause TEXT,                             -- a short name for `reason`
    reason TEXT,
    depth INTEGER NOT NULL,
    detour INTEGER NOT NULL DEFAULT 0,      -- foreign pages or sitemaps that led here, in a row
    found TEXT NOT NULL,                    -- records.Found
    found_at REAL NOT NULL,
    finder INTEGER,                         -- the rank that may cross over to it
    priority REAL NOT NULL,                 -- order in the frontier
    importance REAL NOT NULL DEFAULT 1,     -- from PageRank; about 1 on average
    due REAL,
    fixed INTEGER NOT NULL DEFAULT 0,       -- `due` is a retry or request, not the policy's choice
    hinted_at REAL,                         -- when a feed or sitemap claimed a change
    failures INTEGER NOT NULL DEFAULT 0,
    sightings INTEGER NOT NULL DEFAULT 0,   -- visits in a row that found it missing
    missing_since REAL,
    strikes INTEGER NOT NULL DEFAULT 0,     -- workers lost while it was in their hands
    version INTEGER NOT NULL DEFAULT 0,     -- 0: no copy, as for feeds and sitemaps
    fetched_at REAL,
    changed_at REAL,
    duplicate_of INTEGER,
    outlook BLOB,                           -- a few points of its utility curve
    link_text TEXT,                         -- of the link that led to a document
    hinted_by INTEGER,                      -- the feed or sitemap that made the claim of `hinted_at`
    dated_by INTEGER,                       -- the sitemap that gives its date of change
    untold INTEGER NOT NULL DEFAULT 0       -- it changes without a signal telling, as hubs do
);
CREATE INDEX pages_due ON pages (site_id, due) WHERE due IS NOT NULL;
CREATE INDEX pages_frontier ON pages (site_id, priority DESC, id) WHERE status = 'queued';
CREATE INDEX pages_site ON pages (site_id, status, depth);
CREATE INDEX pages_missing ON pages (site_id, sightings, status)
    WHERE sightings > 0 AND status = 'failing';
CREATE INDEX pages_duplicates ON pages (duplicate_of) WHERE duplicate_of IS NOT NULL;
CREATE INDEX pages_noted ON pages (cause, site_id)
    WHERE cause = 'starved' OR cause = 'needs_javascript';
CREATE INDEX pages_crossing ON pages (finder) WHERE finder IS NOT NULL;
CREATE INDEX pages_least ON pages (site_id, importance)
    WHERE role = 'page' AND status IN ('stored', 'failing') AND depth > 0;

-- The current copy: what an export lists.
CREATE VIEW copies AS
    SELECT * FROM pages WHERE role = 'page' AND status IN ('stored', 'failing');

-- Hashes of URL keys. A page that moved, or has aliases, has several.
CREATE TABLE addresses (key INTEGER PRIMARY KEY, page_id INTEGER NOT NULL);

-- Counts of `pages`, so that totals cost nothing.
CREATE TABLE tallies (
    site_id INTEGER NOT NULL,
    role TEXT NOT NULL,
    status TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (site_id, role, status)
) WITHOUT ROWID;
CREATE TRIGGER tally_insert AFTER INSERT ON pages BEGIN
    INSERT INTO tallies VALUES (new.site_id, new.role, new.status, 1)
        ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER tally_delete AFTER DELETE ON pages BEGIN
    UPDATE tallies SET count = count - 1
        WHERE site_id = old.site_id AND role = old.role AND status = old.status;
END;
CREATE TRIGGER tally_update AFTER UPDATE OF site_id, role, status ON pages BEGIN
    UPDATE tallies SET count = count - 1
        WHERE site_id = old.site_id AND role = old.role AND status = old.status;
    INSERT INTO tallies VALUES (new.site_id, new.role, new.status, 1)
        ON CONFLICT DO UPDATE SET count = count + 1;
END;

-- What a task carries to the worker, and the page's latest visits.
CREATE TABLE states (
    page_id INTEGER PRIMARY KEY,
    etag TEXT,
    last_modified TEXT,
    unverified INTEGER NOT NULL DEFAULT 0,  -- 304s in a row
    unfinished INTEGER NOT NULL DEFAULT 0,  -- the stored body has no closing tags
    memo BLOB,
    history BLOB,
    visits BLOB NOT NULL DEFAULT x'',       -- visits.py
    rendering BLOB                          -- what its last rendering asked for and got
);

CREATE TABLE links (
    page_id INTEGER PRIMARY KEY,
    seen BLOB NOT NULL,                     -- hashes of all its links, to tell new ones by
    targets BLOB NOT NULL                   -- address keys, capped, without template links
);

CREATE TABLE versions (
    page_id INTEGER NOT NULL,
    version INTEGER NOT NULL,
    time REAL NOT NULL,
    url TEXT NOT NULL,
    title TEXT,
    language TEXT,
    published TEXT,
    divergence REAL,                        -- from the version before
    recipe TEXT NOT NULL,                   -- what made this text of the body
    digest BLOB NOT NULL,
    passages BLOB NOT NULL,                 -- packing.pack_text
    keys BLOB NOT NULL,                     -- a digest of each passage's compared form
    kind TEXT,                              -- these four are NULL until a body of format 1 is reread
    author TEXT,
    section TEXT,
    details BLOB,                           -- packed findings.Details
    PRIMARY KEY (page_id, version)
);
CREATE INDEX versions_title ON versions (title);    -- to find the page that a feed's entry means

CREATE TABLE bodies (
    page_id INTEGER NOT NULL,
    version INTEGER NOT NULL,
    content_type TEXT,
    headers BLOB NOT NULL,                  -- packed list of pairs
    body BLOB NOT NULL,                     -- zstd
    dictionary INTEGER,                     -- that it is compressed against
    PRIMARY KEY (page_id, version)
);
CREATE INDEX bodies_dictionary ON bodies (dictionary) WHERE dictionary IS NOT NULL;

-- What a site's pages share. A row is one body, and its dictionary is its chain's rows up to it.
CREATE TABLE dictionaries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site_id INTEGER NOT NULL,
    chain INTEGER NOT NULL,                 -- the id of the chain's first row
    page_id INTEGER NOT NULL,               -- whose body it is
    version INTEGER NOT NULL,
    length INTEGER NOT NULL,                -- of the chain up to here, in rows
    size INTEGER NOT NULL,                  -- and in bytes, decompressed
    retired INTEGER NOT NULL DEFAULT 0,     -- by a purge: its bodies are being moved off it
    frame BLOB NOT NULL,                    -- zstd, against the row before
    spare BLOB                              -- a second copy, once `bodies` no longer has one
);
CREATE INDEX dictionaries_site ON dictionaries (site_id, retired);
CREATE INDEX dictionaries_chain ON dictionaries (chain);
CREATE INDEX dictionaries_page ON dictionaries (page_id, version);
CREATE TRIGGER body_delete AFTER DELETE ON bodies BEGIN
    UPDATE dictionaries SET spare = old.body
        WHERE page_id = old.page_id AND version = old.version AND spare IS NULL;
END;

CREATE TABLE events (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,                     -- records.EventKind
    page_id INTEGER NOT NULL,
    site_id INTEGER NOT NULL,
    url TEXT NOT NULL,
    previous_url TEXT,
    title TEXT,
    time REAL NOT NULL,
    version INTEGER NOT NULL,
    divergence REAL,
    edit BLOB NOT NULL,                     -- packed events.Edit
    page_kind TEXT,
    assessment BLOB,                        -- packed: a change's fields, kinds of edit and silence
    in_version INTEGER NOT NULL DEFAULT 0   -- all is added, and `edit` omits what the version has
);
CREATE INDEX events_page ON events (page_id);
CREATE INDEX events_in_version ON events (page_id, version) WHERE in_version;

-- Near-duplicates. Only the first page of a group is in `bands`.
CREATE TABLE fingerprints (
    page_id INTEGER PRIMARY KEY,
    fingerprint BLOB NOT NULL,
    bands BLOB NOT NULL,
    canonical INTEGER                       -- the address key that it names as canonical
);
CREATE INDEX fingerprints_canonical ON fingerprints (canonical) WHERE canonical IS NOT NULL;
CREATE INDEX fingerprints_equal ON fingerprints (substr(fingerprint, 1, 16));
CREATE TABLE bands (
    band INTEGER NOT NULL,
    page_id INTEGER NOT NULL,
    PRIMARY KEY (band, page_id)
) WITHOUT ROWID;

-- What the URLs of each pattern have yielded.
CREATE TABLE url_patterns (
    site_id INTEGER NOT NULL,
    pattern TEXT NOT NULL,
    via TEXT NOT NULL,                      -- patterns.Via: how its URLs were linked
    worthless INTEGER NOT NULL,
    record BLOB NOT NULL,                   -- packed patterns.Record
    PRIMARY KEY (site_id, pattern, via)
) WITHOUT ROWID;
CREATE INDEX url_patterns_worthless ON url_patterns (site_id) WHERE worthless;

-- The pages that each worthless pattern keeps from being fetched.
CREATE TABLE passed_over (
    site_id INTEGER NOT NULL,
    pattern TEXT NOT NULL,
    via TEXT NOT NULL,
    page_id INTEGER NOT NULL,
    PRIMARY KEY (site_id, pattern, via, page_id)
) WITHOUT ROWID;

-- What a page answered that was not taken into the copy, for `accept` and the site's state.
CREATE TABLE held (
    page_id INTEGER NOT NULL,
    kind TEXT NOT NULL,                     -- held.Hold: a wall, a text cut short, a site-wide edit
    site_id INTEGER NOT NULL,
    since REAL NOT NULL,
    reason TEXT NOT NULL,
    marks BLOB NOT NULL,                    -- packed keys of the site-wide edits that count it
    answer BLOB,                            -- packed; NULL once the page agrees with its copy again
    PRIMARY KEY (page_id, kind)
);
CREATE INDEX held_site ON held (site_id, kind, since) WHERE answer IS NOT NULL;

-- Links that were never admitted. Only the latest are kept; `counters` has the totals.
CREATE TABLE refusals (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    host TEXT NOT NULL,
    cause TEXT NOT NULL,
    reason TEXT NOT NULL,
    time REAL NOT NULL
);

-- What the running one-shot jobs have left to do.
CREATE TABLE errands (
    site_id INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    rank REAL NOT NULL,
    page_id INTEGER NOT NULL,
    job INTEGER NOT NULL,
    PRIMARY KEY (site_id, depth, rank, page_id, job)
) WITHOUT ROWID;
CREATE UNIQUE INDEX errands_page ON errands (page_id, job);

-- Pages in workers' hands, where a worker's crash takes the coordinator down too.
CREATE TABLE flights (page_id INTEGER PRIMARY KEY);

CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE activity (
    minute INTEGER PRIMARY KEY,
    requests INTEGER NOT NULL,
    changes INTEGER NOT NULL
);

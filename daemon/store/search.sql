-- Full-text search. The terms come folded and split, so the tokenizer only has to find spaces.
-- Row ids are page ids.
CREATE VIRTUAL TABLE search_words USING fts5 (title, text, content = '', tokenize = 'ascii');
CREATE VIRTUAL TABLE search_stems USING fts5 (title, text, content = '', tokenize = 'ascii');

-- What each page was indexed under. Before SQLite 3.43 a contentless table can forget a row only
-- if it is told the same terms again, and a later release may stem the same text otherwise.
CREATE TABLE search_entries (page_id INTEGER PRIMARY KEY, terms BLOB NOT NULL);

-- Lets a filter by language or date pass over many pages without reading their text.
CREATE INDEX versions_facets ON versions (page_id, version, language, published);

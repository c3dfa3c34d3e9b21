"""The lexicon that search uses: Arramooz, which its package ships as two SQLite files.

Its own classes ask once a word, which is too slow for indexing, so what is needed is read whole.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from importlib.resources import files
from pathlib import Path

from pyarabic import araby

from ...refresh.search.dictionary import Lexicon
from ...refresh.search.lemmas import Lemmatizer
from ...refresh.search.terms import Analyzer, pack_terms

_COUNTS = """
    SELECT unvocalized || char(9) || CASE
        WHEN word_type IN ('noun', 'noun_quant') THEN 'noun'
        WHEN word_type IN ('adj', 'adj_comp', 'adj_num') THEN 'adjective'
        WHEN word_type IN ('noun_prop', 'abbrev') THEN 'name'
        WHEN word_type = 'verb' THEN 'verb'
        ELSE 'particle'
    END || char(9) || freq AS line FROM wordfreq
"""
_NOUNS = f"""
    SELECT unvocalized || char(9)
        || CASE WHEN feminable OR unvocalized LIKE '%{araby.YEH}' THEN 'adjective' ELSE 'noun' END
    AS line FROM nouns WHERE single = ''
"""
_PLURALS = """
    SELECT CASE single
        WHEN '' THEN unvocalized || char(9) || broken_plural
        ELSE single || char(9) || unvocalized
    END AS line FROM nouns WHERE single != '' OR broken_plural != ''
"""


@cache
def analyzer() -> Analyzer:
    lexicon = Lexicon(*_read("wordfreq", _COUNTS), *_read("arabicdictionary", _NOUNS, _PLURALS))
    return Analyzer(Lemmatizer(lexicon))


def search_terms(title: str | None, passages: Sequence[str]) -> bytes:
    """A page's entry for the index. Workers make it, so that the coordinator needs no lexicon."""
    terms = analyzer().terms
    return pack_terms(terms(title or ""), list(map(terms, passages)))


def _read(name: str, *queries: str) -> list[str]:
    uri = Path(str(files("arramooz")), "data", f"{name}.sqlite").as_uri()
    with closing(sqlite3.connect(f"{uri}?immutable=1", uri=True)) as db:
        joined = (f"SELECT group_concat(line, char(10)) FROM ({query})" for query in queries)
        return [db.execute(query).fetchone()[0] for query in joined]

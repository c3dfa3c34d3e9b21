"""A text's language, from its script, its commonest words and its telling letters."""

import re
import unicodedata
from collections import Counter
from functools import cache

from .fold import fold_broadly, tidy
from .lexicon import lexicon
from .stems import words

_LISTS = lexicon("languages")
_ARABIC_SCRIPT: dict[str, dict[str, str]] = _LISTS["arabic_script"]
_OTHER_SCRIPTS = {script: codes.split() for script, codes in _LISTS["other_scripts"].items()}
_PIECES, _PIECE = 16, 200
# Arabic writes no short vowels, so this share of the letters is some two fifths of what is said.
_MIXED = 0.3
_ARTICLE = "\N{ARABIC LETTER ALEF}\N{ARABIC LETTER LAM}"
# Letters that Arabic lacks and all its neighbours have. Persian has no others to show.
_PERSIAN_LETTERS = (
    "\N{ARABIC LETTER PEH}\N{ARABIC LETTER TCHEH}\N{ARABIC LETTER JEH}\N{ARABIC LETTER GAF}"
    "\N{ZERO WIDTH NON-JOINER}"
)
_PERSIAN_KEYS = "\N{ARABIC LETTER FARSI YEH}\N{ARABIC LETTER KEHEH}"
_ADDRESS = re.compile(r"https?://\S+")
_CODE = re.compile(r"([a-z]{2})(?:[-_].*)?")


@cache
def _vocabulary(code: str, script: str) -> frozenset[str]:
    listed = _ARABIC_SCRIPT[code]["words"] if script == "ARABIC" else _LISTS["latin_script"][code]
    return frozenset(fold_broadly(listed).split())


def detect_language(text: str, declared: str | None = None) -> str | None:
    """An ISO 639-1 code. What the page declares only settles what its text leaves open."""
    sample = tidy(_ADDRESS.sub(" ", _sample(text)))
    letters = Counter(sample)
    scripts: Counter[str] = Counter()
    for letter, count in letters.items():
        if letter.isalpha():
            scripts[unicodedata.name(letter, " ").partition(" ")[0]] += count
    if not scripts:
        return None
    code = _CODE.fullmatch((declared or "").strip().lower())
    hint = code[1] if code else None
    counts = Counter(words(fold_broadly(sample)))

    share = scripts["ARABIC"] / scripts.total()
    latin = {code: _hits(counts, code, "LATIN") for code in _LISTS["latin_script"] if share < 0.5}
    if share >= 0.5:
        return _in_arabic_script(letters, counts, hint)
    if share >= 0.1:
        # Code, brands and menus are Latin letters without being sentences of any language.
        language = _in_arabic_script(letters, counts, hint)
        if share >= _MIXED or _hits(counts, language, "ARABIC") > max(latin.values()):
            return language
    del scripts["ARABIC"]
    script = scripts.most_common(1)[0][0]
    if script == "LATIN":
        return _in_latin_script(latin, counts.total(), hint)
    if script == "CJK" and scripts["HIRAGANA"]:
        return "ja"
    codes = _OTHER_SCRIPTS.get(script)
    return None if codes is None else hint if hint in codes else codes[0]


def _sample(text: str) -> str:
    """Pieces from all over the text, so that an abstract or a menu does not speak for it."""
    if len(text) <= _PIECES * _PIECE:
        return text
    step = len(text) // _PIECES
    pieces = (text[start : start + _PIECE] for start in range(0, step * _PIECES, step))
    return " ".join(piece.partition(" ")[2].rpartition(" ")[0] or piece for piece in pieces)


def _hits(counts: Counter[str], code: str, script: str) -> int:
    return sum(counts[word] for word in _vocabulary(code, script) & counts.keys())


def _in_arabic_script(letters: Counter[str], counts: Counter[str], hint: str | None) -> str:
    scores = {
        code: _hits(counts, code, "ARABIC") + sum(letters[each] for each in own["letters"]) / 2
        for code, own in _ARABIC_SCRIPT.items()
    }
    scores["ar"] += sum(n for word, n in counts.items() if word.startswith(_ARTICLE)) / 2
    # Some Arabic is typed on Persian keyboards, so their yeh and kaf count for little.
    shared = sum(letters[each] for each in _PERSIAN_LETTERS) / 2
    shared += sum(letters[each] for each in _PERSIAN_KEYS) / 8
    if hint in scores:
        scores[hint] += 0.1
    neighbour = max((code for code in scores if code != "ar"), key=scores.__getitem__)
    return neighbour if scores[neighbour] + shared > scores["ar"] else "ar"


def _in_latin_script(hits: dict[str, int], total: int, hint: str | None) -> str | None:
    best = max(hits, key=lambda code: (hits[code], code == hint))
    if hint in _ARABIC_SCRIPT and hint not in hits:
        hint = None
    # In running text, a language's commonest words are a quarter of all; by chance, far fewer.
    if hits[best] and (hint is None or hits[best] >= total * (0.05 if hint in hits else 0.2)):
        return best
    return hint

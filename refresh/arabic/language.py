"""A text's language: in Arabic script by its words and letters, and otherwise by CLD2."""

import re
import unicodedata
from collections import Counter
from functools import cache

import pycld2
from pyarabic import araby

from .fold import fold_broadly, tidy
from .lexicon import lexicon
from .stems import words

_LISTS = lexicon("languages")
_ARABIC_SCRIPT: dict[str, dict[str, str]] = _LISTS["arabic_script"]
# CLD2 has some codes that ISO 639 has since withdrawn.
_RENAMED = {"iw": "he", "jw": "jv"}
_PIECES, _PIECE = 16, 200
# Arabic writes no short vowels, so this share of the letters is some two fifths of what is said.
_MIXED = 0.3
_TRACE = 0.1
_SENTENCE_WORDS = _LISTS["latin_script"]["words"].split()
_ARTICLE = "\N{ARABIC LETTER ALEF}\N{ARABIC LETTER LAM}"
# Letters that Arabic lacks and all its neighbours have. Persian has no others to show.
_PERSIAN_LETTERS = (
    "\N{ARABIC LETTER PEH}\N{ARABIC LETTER TCHEH}\N{ARABIC LETTER JEH}\N{ARABIC LETTER GAF}"
    "\N{ZERO WIDTH NON-JOINER}"
)
_PERSIAN_KEYS = "\N{ARABIC LETTER FARSI YEH}\N{ARABIC LETTER KEHEH}"
_ADDRESS = re.compile(r"https?://\S+")
# It raises on controls and noncharacters.
_NOT_FOR_CLD2 = re.compile(
    r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff\U00010000-\U0010ffff]"
)
_ARABIC_LETTERS = re.compile(r"[\u0600-\u06ff\u0750-\u077f]+")
_ARABIC_OWN = f"{araby.HAMZA}-{araby.SUKUN}{araby.ZERO}-{araby.NINE}"
_STRANGE = re.compile(f"[^\0-\xbf\u0600-\u061f{_ARABIC_OWN}\u200e-\u2044]")
_CODE = re.compile(r"([a-z]{2})(?:[-_].*)?")


@cache
def _vocabulary(code: str) -> frozenset[str]:
    return frozenset(fold_broadly(_ARABIC_SCRIPT[code]["words"]).split())


def detect_language(text: str, declared: str | None = None) -> str | None:
    """An ISO 639 code. What the page declares only settles what its text leaves open."""
    sample = tidy(_ADDRESS.sub(" ", _sample(text)))
    if _is_plainly_arabic(sample):
        return "ar"
    letters = Counter(sample)
    scripts: Counter[str] = Counter()
    for letter, count in letters.items():
        if letter.isalpha():
            scripts[unicodedata.name(letter, " ").partition(" ")[0]] += count
    if not scripts:
        return None
    code = _CODE.fullmatch((declared or "").strip().lower())
    hint = code[1] if code else None
    share = scripts["ARABIC"] / scripts.total()
    if share < _TRACE:
        return _identified(sample, hint)
    counts = Counter(words(fold_broadly(sample)))
    language = _in_arabic_script(letters, counts, hint)
    if share >= _MIXED:
        return language
    # Code, brands and menus are Latin letters without being sentences of any language.
    if _hits(counts, language) > sum(counts[word] for word in _SENTENCE_WORDS):
        return language
    return _identified(sample, hint)


def _is_plainly_arabic(sample: str) -> bool:
    """Whether a word in ten has the article, amid few letters that are not Arabic's own."""
    articles = sample.count(f" {_ARTICLE}")
    return (
        articles >= max(5, sample.count(" ") / 10)
        and 2 * len(sample.encode("ascii", "ignore")) < len(sample)
        and 4 * len(_STRANGE.findall(sample)) < articles
    )


def _sample(text: str) -> str:
    """Pieces from all over the text, so that an abstract or a menu does not speak for it."""
    if len(text) <= _PIECES * _PIECE:
        return text
    step = len(text) // _PIECES
    pieces = (text[start : start + _PIECE] for start in range(0, step * _PIECES, step))
    return " ".join(piece.partition(" ")[2].rpartition(" ")[0] or piece for piece in pieces)


def _hits(counts: Counter[str], code: str) -> int:
    return sum(counts[word] for word in _vocabulary(code) & counts.keys())


def _in_arabic_script(letters: Counter[str], counts: Counter[str], hint: str | None) -> str:
    scores = {
        code: _hits(counts, code) + sum(letters[each] for each in own["letters"]) / 2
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


def _identified(sample: str, hint: str | None) -> str | None:
    """A template's `lang` is often wrong, so it counts only where CLD2 is unsure."""
    text = _NOT_FOR_CLD2.sub(" ", _ARABIC_LETTERS.sub(" ", sample))
    is_sure, _, found = pycld2.detect(text, isPlainText=True)
    if not is_sure or found[0][1] == "un":
        if hint and hint not in _ARABIC_SCRIPT:
            return hint
        _, _, found = pycld2.detect(text, isPlainText=True, bestEffort=True)
    code = found[0][1].partition("-")[0]
    return None if code in ("un", "xx") else _RENAMED.get(code, code)

"""Whether a word could be one: by Arabic's runs of three letters, and by signs of garbling."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
from pyarabic import araby

UNKNOWN = "\N{REPLACEMENT CHARACTER}"
# The edge of a word, a digit, a foreign letter, any other sign, and the Arabic letters.
ALPHABET = " 0a." + "".join(map(chr, (*range(0x621, 0x63B), *range(0x641, 0x64B))))
SCALE = 8
"""The table holds log chances times this, as bytes."""

# About what a letter of Arabic costs, in nats, so that a usual word scores 0 at any length.
_USUAL = 2.3
_KINDRED = {
    "\N{ARABIC LETTER PEH}": araby.BEH,
    "\N{ARABIC LETTER TCHEH}": araby.JEEM,
    "\N{ARABIC LETTER JEH}": araby.ZAIN,
    "\N{ARABIC LETTER VEH}": araby.FEH,
    "\N{ARABIC LETTER GAF}": araby.KAF,
    "\N{ARABIC LETTER KEHEH}": araby.KAF,
    "\N{ARABIC LETTER FARSI YEH}": araby.YEH,
    "\N{ARABIC LETTER HEH DOACHASHMEE}": araby.HEH,
    "\N{ARABIC LETTER ALEF WASLA}": araby.ALEF,
}
_LETTER = "[\u0621-\u063a\u0641-\u064a\u066e-\u06d3]"
_ARABIC = re.compile(_LETTER)
_PASSED_OVER = re.compile("[\u0640\u064b-\u065f\u0670\u200c\u200d]")
_GARBLED = re.compile(
    "|".join(
        (
            UNKNOWN,
            # What only ends a word, inside one.
            f"{araby.TEH_MARBUTA}{_LETTER}",
            rf"({_LETTER})\1\1",
            # Foreign letters, digits and signs between Arabic letters.
            rf"{_LETTER}{{2}}[^\s\u0621-\u06d3.,:/()\[\]«»\"'“”!\u060c\u061b\u061f–-]+{_LETTER}",
            # The Latin that a font from before Unicode gives for Arabic.
            "[A-Za-zÀ-ÿ][ƒ†‡ˆ‰˜¡¢£¤¥¦§¨ª¬¯±´¶¸¿÷˘˙˚˛˝ˇ∂∏∑√∞∫≈≠≤≥⁄◊]",
            "[ƒ†‡ˆ‰˜¢£¤¥¦¨ª¬¯±¶¸÷˘˙˚˛˝ˇ∂∏∑√∞∫≈≠≤≥⁄◊][A-Za-zÀ-ÿ]",
            "[a-zà-ÿ][À-Þ]|[À-ÿ]{4}|[a-z][A-Z]+[a-z]?[A-Z]+[a-z]?[A-Z][a-z][A-Z]",
        )
    )
)


def word_text(units: Sequence[str]) -> str:
    """Near enough to judge a word by, from its glyphs' texts from left to right."""
    text = "".join(units)
    return "".join(reversed(units)) if _ARABIC.search(text) else text


def is_garbled(word: str) -> bool:
    """Holds for Persian, Urdu and European languages as for Arabic."""
    return bool(_GARBLED.search(_PASSED_OVER.sub("", word)))


@lru_cache(maxsize=4096)
def coded(text: str) -> tuple[int, ...]:
    """Each character's place in the alphabet. Vowel marks and the tatweel have none."""
    codes = []
    for character in _PASSED_OVER.sub("", text):
        letter = _KINDRED.get(character, character)
        if letter not in ALPHABET:
            letter = {"N": "0", "L": "a"}.get(unicodedata.category(letter)[0], ".")
        codes.append(ALPHABET.index(letter))
    return tuple(codes)


@cache
def _table() -> list[list[list[float]]]:
    with files(str(__package__)).joinpath("spelling.npz").open("rb") as file, np.load(file) as kept:
        return (kept["trigrams"] / SCALE + _USUAL).tolist()


def likelihood(codes: list[int]) -> float:
    """In nats: about 0 for an Arabic word, and far below for a string of other letters."""
    table, total, first, second = _table(), 0.0, 0, 0
    for third in (*codes, 0):
        total += table[first][second][third]
        first, second = second, third
    return total

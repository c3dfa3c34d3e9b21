"""How much a run of characters looks like Arabic, which tells its encodings apart."""

import math
import re
from collections import Counter

from pyarabic import araby

from .lexicon import lexicon

_CHANCE = 1000 / 128
_ODDS = {letter: math.log(count / _CHANCE) for letter, count in lexicon("letters").items()}
_NEUTRAL = frozenset(
    " \N{NO-BREAK SPACE}«»“”‘’–—…•·©®™°\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}"
)
_FOREIGN, _MISPLACED, _ARTICLE = -6.0, -4.0, 2.0
_MARKS = f"{araby.FATHATAN}-{araby.SUKUN}"
# Letters that only end a word, with more after them, and what cannot start one.
_MISSPELT = re.compile(
    f"[{araby.TEH_MARBUTA}{araby.ALEF_MAKSURA}][{araby.ALEF_MADDA}-{araby.GHAIN}{araby.FEH}-{araby.YEH}]"
    f"| [{araby.TEH_MARBUTA}{araby.ALEF_MAKSURA}{araby.YEH_HAMZA}{araby.WAW_HAMZA}{_MARKS}]"
    f"|[{araby.ALEF}{araby.ALEF_MAKSURA}][{araby.FATHA}-{araby.SUKUN}]"
)


def arabic_odds(words: str) -> float:
    """Log odds that these words are Arabic and not bytes picked by chance."""
    odds = sum(
        count * _ODDS.get(letter, _FOREIGN)
        for letter, count in Counter(words).items()
        if letter not in _NEUTRAL
    )
    words = f" {words}"
    articles = words.count(f" {araby.ALEF}{araby.LAM}")
    return odds + _ARTICLE * articles + _MISPLACED * len(_MISSPELT.findall(words))

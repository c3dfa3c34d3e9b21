"""Settling what each glyph means, where the PDF's map is missing or reads as nonsense.

Word writes such maps for justified Arabic, and older programs write none. The text is then a
substitution cipher, with three clues to each glyph: its shape, the words that it is in, and the
map itself, which is believed as far as the shapes bear it out.
"""

import math
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from statistics import fmean

from pyarabic import araby

from . import shapes
from .bidi import mirrored
from .spelling import UNKNOWN, coded, is_garbled, likelihood, word_text
from .symbols import ARABIC, Face, Symbol

Spelling = tuple[int, ...]
"""A word's symbols from left to right."""

# Shares of a font's words that are garbled: from which its map is doubted, and its text refused.
_DOUBTED, _ILLEGIBLE = 0.03, 0.25
# In nats a letter: the likelihood of its words below which a font's map is doubted, or a glyph's.
_ODD_FONT, _ODD_GLYPH = -0.45, -0.25
_WORDS_ASKED, _SHAPES_TRIED, _ROUNDS = 12, 6, 3
# Of a font's commonest words, how many it is judged by.
_SAMPLE = 250
_WEIGHT_OF_WORDS = 0.6
# In nats: how far the other clues must favour another reading, where nothing else is wrong.
_SOUND_MAP = 9.0
# The log chance given to a shape that the network cannot know, and the least that is taken.
_UNTAUGHT, _UNLIKE = -4.0, -9.0
# Letters of Persian, Urdu and Kurdish, whose words the model of spelling would "correct".
_FOREIGN = frozenset("\u067e\u0686\u06af\u06a9\u06cc\u06d2\u06c1\u06d5")
_AS_IN_PERSIAN = str.maketrans("\u0643\u0649\u064a", "\u06a9\u06cc\u06cc")
_OPENING, _CLOSING = "([{«", ")]}»"


def mend(symbols: list[Symbol], words: Counter[Spelling]) -> set[Face]:
    """Set each symbol's text. Returns the fonts whose text is still not to be trusted."""
    by_face: dict[Face, list[Spelling]] = defaultdict(list)
    for word, _ in words.most_common():
        for face in {symbols[number].face for number in word}:
            by_face[face].append(word)
    for face, own in by_face.items():
        _Cipher(symbols, face, own).solve()
    _settle_brackets(symbols, words)
    return {face for face, own in by_face.items() if _garbled(symbols, face, own) > _ILLEGIBLE}


def _text(symbols: list[Symbol], word: Spelling) -> str:
    units = [UNKNOWN if symbols[n].text is None else str(symbols[n].text) for n in word]
    return word_text(units)


def _garbled(symbols: list[Symbol], face: Face, words: list[Spelling]) -> float:
    """The share of the words that are. One glyph alone is a sign, and may be anything."""
    own = [word for word in words[:_SAMPLE] if sum(symbols[n].face is face for n in word) > 1]
    return sum(is_garbled(_text(symbols, word)) for word in own) / (len(own) + 2)


class _Cipher:
    """One font's symbols."""

    def __init__(self, symbols: list[Symbol], face: Face, words: list[Spelling]) -> None:
        self._symbols, self._face, self._words = symbols, face, words
        self._is_foreign = False
        self._as_mapped = cache(self._likelihood)
        self._words_with: dict[int, list[Spelling]] = defaultdict(list)
        for word in words:
            for number in set(word):
                symbol = symbols[number]
                if symbol.face is face and not symbol.certain and symbol.glyph:
                    self._words_with[number].append(word)

    def solve(self) -> None:
        if not self._words_with:
            return
        symbols = self._symbols
        own = [
            symbols[number].text or ""
            for word in self._words[:_SAMPLE]
            for number in word
            if symbols[number].face is self._face
        ]
        is_arabic = any(map(ARABIC.match, own))
        # Glyphs that the map leaves out say nothing of those that it has.
        mapped = [w for w in self._words if all(symbols[n].text is not None for n in w)]
        garbled = _garbled(
            symbols, self._face, mapped if 2 * len(mapped) > len(self._words) else self._words
        )
        self._is_foreign = garbled < _ILLEGIBLE and 25 * sum(t in _FOREIGN for t in own) > len(own)
        is_doubted = garbled > _ILLEGIBLE
        if is_arabic and not self._is_foreign:
            arabic = [word for word in self._words[:_SAMPLE] if ARABIC.search(_text(symbols, word))]
            is_odd = len(arabic) > 4 and self._ease(arabic) < _ODD_FONT
            is_doubted = is_odd or garbled > _DOUBTED
        asked = [
            number
            for number in self._words_with
            if is_doubted
            or symbols[number].text is None
            or (is_arabic and not self._is_foreign and self._is_suspect(number))
        ]
        looks = {number: look for number in asked if (look := self._look(number))}
        if looks and not self._is_another_script(looks):
            self._choose(looks, is_doubted)

    def _is_suspect(self, number: int) -> bool:
        """Whether a glyph of a sound font is worth the time that a look at its shape takes."""
        symbol = self._symbols[number]
        text = symbol.text or ""
        # No word shows that a digit is wrong, and few that lam-alef is reversed or halved.
        if (
            text.isdigit()
            or (len(text) > 1 and text[-1] == araby.LAM)
            or (text == araby.ALEF and symbol.advance > 0.4)
        ):
            return True
        is_plain = text.isascii() and not text.isalpha()
        return not is_plain and self._ease(self._words_with[number][:_WORDS_ASKED]) < _ODD_GLYPH

    def _ease(self, words: list[Spelling]) -> float:
        return sum(map(self._as_mapped, words)) / sum(len(word) + 1 for word in words)

    def _likelihood(self, word: Spelling) -> float:
        texts = (self._symbols[number].text for number in reversed(word))
        return likelihood([code for text in texts for code in coded("." if text is None else text)])

    def _look(self, number: int) -> dict[str, float] | None:
        symbol = self._symbols[number]
        contours = shapes.outline(self._face.program, symbol.glyph or "")
        return shapes.log_chances(contours, symbol.advance) if contours else None

    def _is_another_script(self, looks: dict[int, dict[str, float]]) -> bool:
        unsure = [
            max(look.values()) < math.log(0.5) or look[shapes.OTHER] > math.log(0.3)
            for look in looks.values()
        ]
        return len(looks) > 12 and fmean(unsure) > 0.5

    def _agreement(self, looks: dict[int, dict[str, float]]) -> float:
        """The share of the map that the shapes bear out."""
        claims = [(self._symbols[number].text, look) for number, look in looks.items()]
        borne_out = [look[text] > -2 for text, look in claims if text in look]
        return (sum(borne_out) + 0.5) / (sum(text is not None for text, _ in claims) + 1)

    def _choose(self, looks: dict[int, dict[str, float]], is_doubted: bool) -> None:
        share = self._agreement(looks)
        # The log odds of the map's word against any one other reading.
        trust = math.log(30 * share / (1 - share)) * (share > 0.15) if is_doubted else _SOUND_MAP
        # Where a sound map and the shapes differ much, it is the network that is out of its depth.
        least = -math.inf if is_doubted else -_SOUND_MAP - 3 + 20 * min(1 - share, 0.4)
        claims = {number: self._symbols[number].text for number in looks}
        choices = {n: self._choices(n, look, trust, least) for n, look in looks.items()}
        for number, priors in choices.items():
            self._symbols[number].text = max(priors, key=priors.__getitem__)
        for _ in range(_ROUNDS):
            before = [self._symbols[number].text for number in choices]
            for number, priors in choices.items():
                if len(priors) > 1:
                    self._symbols[number].text = self._best(number, priors)
            if before == [self._symbols[number].text for number in choices]:
                break
        for number in choices:
            symbol = self._symbols[number]
            if symbol.text == shapes.OTHER:
                symbol.text = claims[number] if share > 0.5 else None
            elif self._is_foreign:
                symbol.text = (symbol.text or "").translate(_AS_IN_PERSIAN)

    def _choices(
        self, number: int, look: dict[str, float], trust: float, least: float
    ) -> dict[str, float]:
        """The texts that a symbol may have, with the log of the chance of each by shape and map."""
        likeliest = sorted(look, key=look.__getitem__, reverse=True)[:_SHAPES_TRIED]
        best, claim = likeliest[0], self._symbols[number].text
        priors = {text: look[text] for text in likeliest if look[text] > _UNLIKE}
        if not claim or not trust:
            return {best: 0.0} if self._is_foreign else priors
        if best in (claim, mirrored(claim)) or (best == '"' and claim in "“”"):
            return {claim: 0.0}
        if best == claim[::-1]:
            return {best: 0.0}
        # Maps often give the right digit in the wrong script.
        if unicodedata.digit(claim[0], -1) == unicodedata.digit(best[0], -2):
            return {best if claim in look else claim: 0.0}
        is_sure = look[best] > -0.1
        if claim in look:
            seen = look[claim]
        else:
            seen = max(look[shapes.OTHER], _UNTAUGHT - is_sure * trust / 2)
        # InDesign maps a ligature to one of its letters, and Ghostscript to a stray character.
        if (is_sure and claim in best) or self._spoils_its_words(number):
            return {**priors, claim: min(seen, _UNTAUGHT)}
        priors[claim] = max(seen, least) + trust
        if len(claim) > 1:
            priors.setdefault(claim[::-1], priors[claim] - 2)
        # Arabic spelling cannot tell between foreign letters, digits and signs.
        if not any(map(ARABIC.search, (claim, best))) and trust > _SOUND_MAP / 2:
            return {max(priors, key=priors.__getitem__): 0.0}
        return priors

    def _spoils_its_words(self, number: int) -> bool:
        claim = self._symbols[number].text or ""
        texts = [_text(self._symbols, word) for word in self._words_with[number][:_WORDS_ASKED]]
        is_stray = any(
            c.isalpha() and c > "\u024f" and not "\u0600" <= c <= "\u08ff" for c in claim
        )
        return is_stray and all(map(ARABIC.search, texts))

    def _best(self, number: int, priors: dict[str, float]) -> str:
        words, scores = self._words_with[number][:_WORDS_ASKED], {}
        for text, prior in priors.items():
            self._symbols[number].text = text
            scores[text] = prior + _WEIGHT_OF_WORDS * sum(map(self._likelihood, words))
        return max(scores, key=scores.__getitem__)


def _settle_brackets(symbols: list[Symbol], words: Counter[Spelling]) -> None:
    """Give each bracket the text of its shape. Some maps give that of its meaning in Arabic."""
    brackets = {n for n, s in enumerate(symbols) if s.text and s.text in (*_OPENING, *_CLOSING)}
    leftness: Counter[int] = Counter()
    for word, count in words.items():
        if not brackets.isdisjoint(word):
            solid = [at for at, n in enumerate(word) if (symbols[n].text or "").isalnum()]
            for at, number in enumerate(word):
                if number in brackets and solid:
                    leftness[number] += count * ((at < solid[0]) - (at > solid[-1]))
    for number, votes in leftness.items():
        text = symbols[number].text or ""
        if votes and (votes > 0) != (text in _OPENING):
            symbols[number].text = mirrored(text)

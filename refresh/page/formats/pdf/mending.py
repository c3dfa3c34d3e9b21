"""Settling what each glyph means, where the PDF's map is missing or reads as nonsense.

Word writes such maps for justified Arabic, and older programs write none. The text is then a
substitution cipher, with three clues to each glyph: its shape, the words that it is in, and the
map itself, which is believed as far as the shapes bear it out.
"""

import math
import unicodedata
from collections import Counter, defaultdict
from statistics import fmean

from . import shapes
from .bidi import mirrored
from .spelling import UNKNOWN, coded, is_garbled, likelihood, word_text
from .symbols import ARABIC, Face, Symbol

Spelling = tuple[int, ...]
"""A word's symbols from left to right."""

# Shares of a font's words that are garbled: from which its map is doubted, and its text refused.
_DOUBTED, _ILLEGIBLE = 0.03, 0.25
# Likelihoods, in nats a letter: of a font whose map is doubted, and of a glyph's words likewise.
_ODD_FONT, _ODD_GLYPH = -0.45, -0.6
_WORDS_ASKED, _SHAPES_TRIED, _ROUNDS = 12, 6, 3
_WEIGHT_OF_WORDS = 0.6
# In nats: how far the other clues must favour another reading, where nothing else is wrong.
_SOUND_MAP = 9.0
# The log chance given to a shape that the network cannot know, and the least that is taken.
_UNTAUGHT, _UNLIKE = -4.0, -9.0
_PERSIAN_AND_URDU = frozenset("\u067e\u0686\u06af\u06a9\u06cc\u06d2\u06c1\u06d5")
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
    own = [word for word in words[:2000] if sum(symbols[n].face is face for n in word) > 1]
    return sum(is_garbled(_text(symbols, word)) for word in own) / (len(own) + 2)


class _Cipher:
    """One font's symbols."""

    def __init__(self, symbols: list[Symbol], face: Face, words: list[Spelling]) -> None:
        self._symbols, self._face, self._words = symbols, face, words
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
        arabic = [word for word in self._words[:500] if ARABIC.search(_text(symbols, word))]
        letters = Counter("".join(_text(symbols, word) for word in arabic))
        is_foreign = 25 * sum(letters[letter] for letter in _PERSIAN_AND_URDU) > letters.total()
        garbled = _garbled(symbols, self._face, self._words)
        is_doubted = garbled > (_DOUBTED if arabic else _ILLEGIBLE) or (
            len(arabic) > 4 and not is_foreign and self._ease(arabic) < _ODD_FONT
        )
        if is_foreign and garbled < _ILLEGIBLE:
            is_doubted = False
        asked = [
            number
            for number in self._words_with
            if is_doubted
            or symbols[number].text is None
            or (arabic and not is_foreign and self._is_odd(number))
        ]
        looks = {number: look for number in asked if (look := self._look(number))}
        if looks and not self._is_another_script(looks):
            self._choose(looks, self._trust(looks) if is_doubted else _SOUND_MAP)

    def _is_odd(self, number: int) -> bool:
        """Digits are always looked at: no word shows that one is wrong."""
        text = self._symbols[number].text or ""
        words = self._words_with[number][:_WORDS_ASKED]
        if text.isdigit():
            return True
        return any(ARABIC.search(_text(self._symbols, w)) for w in words) and (
            self._ease(words) < _ODD_GLYPH
        )

    def _ease(self, words: list[Spelling]) -> float:
        return sum(map(self._likelihood, words)) / sum(len(word) + 1 for word in words)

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

    def _trust(self, looks: dict[int, dict[str, float]]) -> float:
        """The log odds of the map's word against any one other reading."""
        claims = [(self._symbols[number].text, look) for number, look in looks.items()]
        borne_out = [look.get(text, -math.inf) > -2 for text, look in claims if text is not None]
        share = (sum(borne_out) + 0.5) / (len(borne_out) + 1)
        return max(math.log(30 * share / (1 - share)), 0)

    def _choose(self, looks: dict[int, dict[str, float]], trust: float) -> None:
        choices = {number: self._choices(number, look, trust) for number, look in looks.items()}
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
            if self._symbols[number].text == shapes.OTHER:
                self._symbols[number].text = None

    def _choices(self, number: int, look: dict[str, float], trust: float) -> dict[str, float]:
        likeliest = sorted(look, key=look.__getitem__, reverse=True)[:_SHAPES_TRIED]
        priors = {text: look[text] for text in likeliest if look[text] > _UNLIKE}
        if claim := self._symbols[number].text:
            # Maps often give the right digit in the wrong script.
            if unicodedata.digit(claim[0], -1) == unicodedata.digit(likeliest[0][0], -2):
                return {likeliest[0] if claim in look else claim: 0.0}
            if claim in look:
                seen = max(look[claim], look.get(mirrored(claim), -math.inf))
            else:
                seen = max(look[shapes.OTHER], _UNTAUGHT - trust / 2 * (look[likeliest[0]] > -0.05))
            priors[claim] = seen + trust
            if len(claim) > 1:
                priors.setdefault(claim[::-1], seen + trust - 2)
        best = max(priors.values())
        return {text: prior for text, prior in priors.items() if prior > best - 16}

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

"""Arabic's affixes and the patterns of its stems, as tables made from the files beside this one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from importlib.resources import files
from itertools import product
from typing import NamedTuple

import msgspec
from pyarabic import araby

from .dictionary import Part

# Names and adjectives seldom take a pronoun, and names and particles seldom the article.
_WITH_PRONOUN = {Part.NAME: 0.05, Part.ADJECTIVE: 0.05}
_WITH_ARTICLE = {Part.NAME: 0.3, Part.PARTICLE: 0.001}
_LONGEST_STEM = 7  # of a verb or a broken plural
_VARIABLES = {"*": "(..+)", **dict.fromkeys("1234", "(.)")}
_MAY_BE_BARE = {
    alef: f"[{alef}{araby.ALEF}]" for alef in (araby.ALEF_HAMZA_ABOVE, araby.ALEF_MADDA)
}


class Shape(StrEnum):
    """What a prefix and a suffix must agree on."""

    NOUN = "noun"
    DEFINITE = "definite"
    PERFECT = "perfect"
    IMPERFECT = "imperfect"


class Pattern(NamedTuple):
    form: re.Pattern[str]
    lemmas: list[str]  # to be formatted with the form's groups
    share: float
    sizes: range  # of the stems that it may fit
    end: re.Pattern[str]  # their last letter


class Suffix(msgspec.Struct, frozen=True):
    shares: dict[Part, float]
    most: float  # the largest of them
    replaces: str = ""  # the end of a noun's lemma
    patterns: str = ""  # which ones lead from a verb's stem to its lemma


class _Affix(msgspec.Struct, forbid_unknown_fields=True):
    text: str = ""
    share: float = 1
    shares: dict[Part, float] = {}
    of: str = ""
    bound: bool = False
    free: bool = False
    indefinite: bool = False


class _Rule(msgspec.Struct, forbid_unknown_fields=True):
    share: float
    form: str
    of: str


class Grammar:
    def __init__(self) -> None:
        self._affixes = msgspec.toml.decode(_read("affixes"), type=dict[str, list[_Affix]])
        rules = msgspec.toml.decode(_read("patterns"), type=dict[str, list[_Rule]])
        self.slips = {(rule.form, rule.of): rule.share for rule in rules.pop("slips")}
        self.respellings = [(re.compile(r.form), r.of, r.share) for r in rules.pop("respellings")]
        self.irregular = {r.form: (r.of.split(), r.share) for r in rules.pop("irregular")}
        self._patterns = {name: list(map(_pattern, each)) for name, each in rules.items()}
        self.groups = list(self._patterns)
        self._fitting = cache(self._patterns_for)
        self.prefixes: dict[str, list[tuple[Shape, float]]] = defaultdict(list)
        for text, shape, share in self._prefixes():
            self.prefixes[text].append((shape, share))
        self.suffixes: dict[str, dict[Shape, list[Suffix]]] = defaultdict(dict)
        for text, shape, suffix in (*self._noun_suffixes(), *self._verb_suffixes()):
            self.suffixes[text].setdefault(shape, []).append(suffix)

    def proposals(self, patterns: str, stem: str) -> list[tuple[str, float]]:
        """The lemmas that a group of patterns leads to, each with its share."""
        if len(stem) > _LONGEST_STEM:
            return []
        return [
            (lemma.format(*match.groups()), share)
            for form, lemmas, share, _, _ in self._fitting(patterns, len(stem), stem[-1:])
            if (match := form.fullmatch(stem))
            for lemma in lemmas
        ]

    def _patterns_for(self, patterns: str, size: int, last: str) -> list[Pattern]:
        return [p for p in self._patterns[patterns] if size in p.sizes and p.end.match(last)]

    def _optional(self, *names: str) -> list[_Affix]:
        return [_Affix(), *(affix for name in names for affix in self._affixes[name])]

    def _prefixes(self) -> Iterator[tuple[str, Shape, float]]:
        for first in self._optional("conjunctions"):
            yield first.text, Shape.PERFECT, first.share
            for second in self._optional("prepositions"):
                text, share = first.text + second.text, first.share * second.share
                article = araby.LAM if second.text == araby.LAM else araby.ALEF + araby.LAM
                yield text, Shape.NOUN, share
                yield text + article, Shape.DEFINITE, share
            for second, third in product(
                self._optional("verb_particles"), self._affixes["persons"]
            ):
                share = first.share * second.share * third.share
                yield first.text + second.text + third.text, Shape.IMPERFECT, share

    def _noun_suffixes(self) -> Iterator[tuple[str, Shape, Suffix]]:
        pronouns = self._optional("pronouns", "noun_pronouns")
        for ending, pronoun in product(self._affixes["noun_endings"], pronouns):
            if ending.free if pronoun.text else ending.bound:
                continue
            shares = _scaled(ending.shares, _WITH_PRONOUN if pronoun.text else {}, pronoun.share)
            yield (
                ending.text + pronoun.text,
                Shape.NOUN,
                Suffix(shares, max(shares.values()), ending.of),
            )
            if not pronoun.text and not ending.indefinite:
                shares = _scaled(shares, _WITH_ARTICLE)
                yield ending.text, Shape.DEFINITE, Suffix(shares, max(shares.values()), ending.of)

    def _verb_suffixes(self) -> Iterator[tuple[str, Shape, Suffix]]:
        pronouns = self._optional("pronouns", "verb_pronouns")
        for shape in (Shape.PERFECT, Shape.IMPERFECT):
            for ending, pronoun in product(self._affixes[f"{shape.value}_endings"], pronouns):
                if pronoun.text or not ending.bound:
                    changes = shape is Shape.PERFECT and ending.text
                    patterns = "perfect_with_ending" if changes else shape.value
                    share = ending.share * pronoun.share
                    suffix = Suffix({Part.VERB: share}, share, patterns=patterns)
                    yield ending.text + pronoun.text, shape, suffix


def _scaled(
    shares: dict[Part, float], by: dict[Part, float], all_by: float = 1
) -> dict[Part, float]:
    return {part: share * by.get(part, 1) * all_by for part, share in shares.items()}


def _pattern(rule: _Rule) -> Pattern:
    groups: dict[str, int] = {}
    form = ""
    for sign in rule.form:
        if sign in groups:
            form += rf"\{groups[sign] + 1}"
        elif sign in _VARIABLES:
            groups[sign] = len(groups)
            form += _VARIABLES[sign]
        else:
            form += _MAY_BE_BARE.get(sign, sign)
    lemmas = rule.of.translate({ord(sign): f"{{{number}}}" for sign, number in groups.items()})
    size, last = len(rule.form), rule.form[-1]
    sizes = range(size + 1, _LONGEST_STEM + 1) if "*" in rule.form else range(size, size + 1)
    end = "." if last in _VARIABLES else _MAY_BE_BARE.get(last, last)
    return Pattern(re.compile(form), lemmas.split(), rule.share, sizes, re.compile(end))


def _read(name: str) -> bytes:
    return files(str(__package__)).joinpath(f"{name}.toml").read_bytes()

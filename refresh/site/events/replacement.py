"""What one answer shows by itself: whether it displaces our copy, and reads as a wall."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from heapq import nsmallest
from itertools import pairwise

from msgspec import Struct
from xxhash import xxh32_intdigest

from ...page.edits.notes import is_note
from ...page.edits.words import words_of
from ...page.findings import Kind
from .signs import Sign
from .wording import PageText, access_stems, listed, said, stems


class Wall(StrEnum):
    LOGIN = "login"
    CONSENT = "consent"
    PAYWALL = "paywall"
    PARKED = "parked"
    SHARED = "shared"
    NOTICE = "notice"
    STUB = "stub"
    LANGUAGE = "language"
    UNVOUCHED = "unvouched"

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self]

    @property
    def is_certain(self) -> bool:
        """The others may be what the page now says, and are believed if they last."""
        return self not in (Wall.STUB, Wall.LANGUAGE, Wall.UNVOUCHED)


_DESCRIPTIONS = {
    Wall.LOGIN: "a login form",
    Wall.CONSENT: "a consent form",
    Wall.PAYWALL: "a paywall",
    Wall.PARKED: "a parked domain's or an empty server's page",
    Wall.SHARED: "the same page as other URLs",
    Wall.NOTICE: "a notice about access",
    Wall.STUB: "a few words to the reader in the place of its text",
    Wall.LANGUAGE: "another language",
    Wall.UNVOUCHED: "other text, while similar pages fail or lose theirs",
}

# Shares of our copy's pairs of words that are still on the page.
_REPLACED, _CUT, _WHOLE = 0.25, 0.65, 0.9
# Of the new words, the share that the copy has too if both are about one thing.
_RELATED = 0.3
# Shares of a text's words that are about access. News has up to about a tenth.
_SOME, _MOSTLY = 0.15, 0.33
# In characters.
_LINE, _NOTICE, _FORM_PAGE, _CONSENT_PAGE, _MOST_READ = 120, 700, 1500, 5000, 20_000
LONGEST_FIRST_WALL = 500
_STUB, _SHORTER = 400, 0.8
# A wall's title is a label, and an article's a headline.
_LABEL_WORDS = 3
_SAMPLED = 32
_DOMAIN = re.compile(r"\b[\w-]+(?:\.[\w-]+)+")
_PRONOUNS = tuple(sorted(listed("pronouns")))

Sample = tuple[int, ...]


class Replacement(Struct, frozen=True, array_like=True):
    """An answer that has little or only a part of our copy."""

    was: Sample  # empty for a page that has no copy
    now: Sample  # of the text that is new
    title: int  # a hash of a new title, else 0
    cut: bool  # the start of the copy is still there
    wall: Wall | None = None

    def is_like(self, other: "Replacement") -> bool:
        """Whether two unrelated pages have come to say the same."""
        same = _alike(self.now, other.now) or (self.title == other.title != 0)
        return same and not _alike(self.was, other.was)


def replacement(old: PageText, new: PageText, signs: Sign) -> Replacement | None:
    """None for an edit that leaves the page what it was."""
    retitled = words_of(old.title or "") != words_of(new.title or "")
    if new.kind == Kind.DOCUMENT or (old.kind == new.kind == Kind.HUB and not retitled):
        return None
    had, has = set(old.passages), set(new.passages)
    before, after = old.body, new.body
    if _size(passage for passage in before if passage in has) >= _WHOLE * _size(before):
        return None
    before, after = _start(before), _start(after)
    was, now = _pairs(before), _pairs(after)
    kept = len(was & now) / (len(was) or 1)
    if kept >= _WHOLE or not was:
        return None
    fresh = [passage for passage in after if passage not in had and not _is_in(passage, was)]
    is_note_alone = _size(fresh) <= _NOTICE and not signs & (Sign.PASSWORD | Sign.OFFER)
    if is_note_alone and any(is_note(text) or said("withdrawals", text) for text in fresh):
        return None  # even if other articles are withdrawn in the same words
    ending = _pairs([max(before[len(before) * 2 // 3 :], key=len)])
    cut = not retitled and bool(was & now) and len(ending & now) < _CUT * len(ending)
    cut = cut and (_size(after) < _WHOLE * _size(before) or _size(fresh) <= _NOTICE)

    wall = None
    if kept < _REPLACED and _is_parked(new) and not _is_parked(old):
        wall = Wall.PARKED
    elif kept < _REPLACED or cut:
        wall = _wall(_Answer(old, new, before, after, fresh, retitled, cut), signs)
    if not wall and kept < _REPLACED and old.language and new.language not in (None, old.language):
        wall = Wall.LANGUAGE
    cut = cut and _size(after) < _WHOLE * _size(before)
    if wall is None and kept >= (_CUT if cut else _REPLACED):
        return None
    title = xxh32_intdigest(" ".join(words_of(new.title or "")).encode()) if retitled else 0
    return Replacement(_sample(was), _sample(_pairs(fresh)), title, cut, wall)


class _Answer(Struct, frozen=True):
    old: PageText
    new: PageText
    before: list[str]
    after: list[str]
    fresh: list[str]  # of `after`, the passages that are new
    retitled: bool
    cut: bool


def _wall(answer: _Answer, signs: Sign) -> Wall | None:
    old, new, size = answer.old, answer.new, _size(answer.fresh)
    fresh = [*answer.fresh, new.title or ""] if answer.retitled else answer.fresh
    words, had = stems(fresh), stems([*answer.before, old.title or ""])
    own, others = set(had), [word for word in words if word not in access_stems()]
    related = sum(word in own for word in others) >= max(_RELATED * len(others), 1)
    has_headline = answer.retitled and len(words_of(new.title or "")) > _LABEL_WORDS
    is_story = (has_headline and new.published) or any(said("reporting", text) for text in fresh)
    access = _access_share(words)
    if is_story or _access_share(had) > access / 2:  # or the page was always about such things
        access = 0.0
    speaks = access >= _MOSTLY or (access >= _SOME and not related)
    is_stub = not (related or is_story) and size <= _STUB

    if Sign.PASSWORD in signs and ((speaks and size <= _FORM_PAGE) or (is_stub and size < _LINE)):
        return Wall.LOGIN
    is_teaser = not answer.retitled and _size(answer.after) < _CUT * _size(answer.before)
    if Sign.OFFER in signs and (is_teaser or (speaks and size <= _FORM_PAGE)):
        return Wall.PAYWALL
    if Sign.CHOICE in signs and speaks and size <= _CONSENT_PAGE:
        return Wall.CONSENT
    if speaks and size <= (_CONSENT_PAGE if access >= _MOSTLY else _NOTICE):
        return Wall.PAYWALL if answer.cut else Wall.NOTICE
    is_shorter = _size(answer.after) < _SHORTER * _size(answer.before)
    has_form = Sign.PASSWORD in signs or (Sign.CHOICE in signs and answer.retitled)
    is_addressed = is_shorter and not has_headline and _addresses_reader(fresh)
    return Wall.STUB if is_stub and (is_addressed or (has_form and not new.published)) else None


def _addresses_reader(texts: list[str]) -> bool:
    """By its grammar as well as its words: a report does not say "our" and "your"."""
    words = {word for text in texts for word in words_of(text)}
    personal = {word for word in words if len(word) > 3 and word.endswith(_PRONOUNS)}
    return len(personal | (words & listed("access"))) > 1


def first_sight(new: PageText, signs: Sign) -> Wall | None:
    """With no copy to set it against, only a page that is nothing else is taken for a wall."""
    if new.published or new.kind == Kind.DOCUMENT:
        return None
    if _is_parked(new):
        return Wall.PARKED
    if _size(new.passages) > LONGEST_FIRST_WALL or not signs & (Sign.PASSWORD | Sign.CHOICE):
        return None
    if _access_share(stems([new.title or "", *new.passages])) < _MOSTLY:
        return None
    return Wall.LOGIN if Sign.PASSWORD in signs else Wall.CONSENT


def reads_as_notice(new: PageText) -> bool:
    is_short = not new.published and _size(new.passages) <= LONGEST_FIRST_WALL
    return is_short and _access_share(stems(new.passages)) >= _MOSTLY


def unheard_of(new: PageText) -> Replacement:
    """The answer of a page that has no copy, to set against what other pages gave."""
    return Replacement((), _sample(_pairs(_start(new.body))), 0, False)


def _is_parked(page: PageText) -> bool:
    """A headline about a domain's sale has more words around the phrase."""
    for line in filter(None, (page.title, *page.passages[:2])):
        line = _DOMAIN.sub("domain", line[: 2 * _LINE])
        for phrase in said("parked", line) if len(line) <= _LINE else ():
            words = words_of(line)
            if len(words) <= 2 * len(phrase.split()) - 1:
                return True
    return False


def _access_share(words: Sequence[str]) -> float:
    known = access_stems()
    found = [word for word in words if word in known]
    return len(found) / len(words) if len(set(found)) > 1 else 0.0


def _size(passages: Iterable[str]) -> int:
    return sum(map(len, passages))


def _start(passages: list[str]) -> list[str]:
    room, kept = _MOST_READ, []
    for passage in passages:
        if room <= 0:
            break
        kept.append(passage[:room])
        room -= len(passage)
    return kept


def _pairs(passages: Iterable[str]) -> set[str]:
    """Without figures, so that a table of new prices is still the same table."""
    lines = ([word for word in words_of(passage) if word.isalpha()] for passage in passages)
    return {" ".join(pair) for words in lines for pair in pairwise([*words, ""])}


def _is_in(passage: str, pairs: set[str]) -> bool:
    own = _pairs([passage])
    return len(own & pairs) >= _CUT * len(own)


def _sample(pairs: set[str]) -> Sample:
    return tuple(nsmallest(_SAMPLED, (xxh32_intdigest(pair.encode()) for pair in pairs)))


def _alike(one: Sample, other: Sample) -> bool:
    """Whether the bottom-k estimate of their Jaccard similarity is a half or more."""
    union, both = nsmallest(_SAMPLED, {*one, *other}), set(one) & set(other)
    return bool(both) and 2 * len(both.intersection(union)) >= len(union)

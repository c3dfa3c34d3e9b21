"""Taking a page's change apart, into edits that a template could have made, and news."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from enum import Enum, auto
from functools import lru_cache
from urllib.parse import urlsplit

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from ...arabic.dates import MONTHS, parse_date
from ...arabic.noise import mask_noise
from ...page.edits.fields import changed_fields
from ...page.edits.identity import attachment_key, author_key, image_key
from ...page.edits.notes import is_note
from ...page.edits.records import FieldChange, Reading
from ...page.edits.words import figures, negations, words_of
from ...page.findings import BlockType, Kind
from ...page.html.outline import SENTENCE
from .wording import AND, PageText, listed, said

# A template does not change more passages than this, nor say more in one line, in characters.
_MOST_PASSAGES, _LONGEST_LINE, _LONGEST_PROMOTION = 16, 240, 600
_LABEL_WORDS, _FEW_WORDS = 16, 5
_ALIKE = 0.4
_SENTENCE_END = re.compile(r"(?<=[.!?؟])\s+")
_FULL_STOP = re.compile(r"[.!?؟][»”\")]?$")
_TITLE_PART = re.compile(r"\s+[-–—|:»«]+\s+")
_CLOCK = re.compile(r"\d+:\d+.*")
_HIJRI_YEAR, _HIJRI_SLACK = re.compile(r"14\d\d"), 2
_MONTH_WORDS = frozenset(word for name in MONTHS for word in words_of(name))
_LINES = (None, BlockType.PARAGRAPH, BlockType.LIST_ITEM)


class Standing(Enum):
    """What it takes, beside recurring, for an edit to be the template's."""

    SURE = auto()  # nothing: it is a byline's format, or the site's praise of itself
    IF_COMMON = auto()  # that a good share of the pages have it
    IF_UNDONE = auto()  # also that some page has it the other way round: the words may be a name


class Edit(Struct, frozen=True):
    keys: tuple[int, ...]  # each is the same on other pages, and for the edit's reverse
    removed: str
    added: str
    standing: Standing


class Differences(Struct, frozen=True):
    edits: tuple[Edit, ...]
    news: bool  # something differs that no template is blamed for, however often it recurs


class _Line(Struct, frozen=True):
    text: str
    type: BlockType | None


def differences(old: PageText, new: PageText) -> Differences:
    """Passages that differ only in spelling or noise must be equal in the two already."""
    removed, added = _only_in(old, new), _only_in(new, old)
    if len(removed) + len(added) > _MOST_PASSAGES or new.kind == Kind.DOCUMENT:
        return Differences((), True)
    fields = changed_fields(*(Reading(p.title, p.published, (), p.details) for p in (old, new)))
    found = [_field_edit(name, change) for name, change in fields.items()]
    if any(line.type is BlockType.TABLE_ROW for line in removed + added):
        return Differences((), True)

    was, now = ([line.text for line in lines if _is_label(line)] for lines in (removed, added))
    # What is taken away must all be byline, since any other line may hold a name.
    is_byline = (all if was else any)(_is_byline(text, old, new) for text in was or now)
    if is_byline or (was and now):
        found.append(_label_edit(was, now, old, new, is_byline, "published" in fields))
        removed, added = ([e for e in lines if not _is_label(e)] for lines in (removed, added))
    found += _sentence_edits(_sentences(removed, old, new), _sentences(added, new, old))
    if _order(old, new) != _order(new, old):
        found.append(None)
    if new.kind == Kind.HUB:  # one new headline is on several hubs
        found = [
            edit if edit and _promotes(edit.added or edit.removed) > 1 else None for edit in found
        ]
    return Differences(tuple(filter(None, found)), None in found)


def _lines(page: PageText) -> list[_Line]:
    blocks = page.details.blocks if page.details else ()
    types = [b.type for b in blocks] if len(blocks) == len(page.passages) else None
    return [_Line(text, types[at] if types else None) for at, text in enumerate(page.passages)]


def _only_in(page: PageText, other: PageText) -> list[_Line]:
    spare, found = Counter(other.passages), []
    for line in _lines(page):
        spare[line.text] -= 1
        if spare[line.text] < 0:
            found.append(line)
    return found


def _order(page: PageText, other: PageText) -> list[str]:
    common = set(other.passages)
    return list(dict.fromkeys(passage for passage in page.passages if passage in common))


def _key(name: str, *sides: object) -> int:
    return xxh3_64_intdigest(repr((name, sorted(map(str, sides)))).encode(errors="replace"))


def _field_edit(name: str, change: FieldChange) -> Edit | None:
    old, new = change.old, change.new
    if not (isinstance(old, str) and isinstance(new, str)):
        was, now = (
            {attachment_key(a.url) for a in e if not isinstance(a, str)}
            for e in (old or (), new or ())
        )
        sides = " ".join(sorted(was - now)), " ".join(sorted(now - was))
        return Edit((_key(name, *sides),), *sides, Standing.IF_COMMON)
    keys: list[int] = []
    if name == "image":
        keys = [_key(name, image_key(old), image_key(new)), _key("to image", image_key(new))]
        if len(hosts := {urlsplit(url).netloc for url in (old, new)}) > 1:
            keys.append(_key("image host", *hosts))
    elif name == "author":
        was, now = set(words_of(old)), set(words_of(new))
        keys = [
            _key(name, sorted(was - now), sorted(now - was)),
            _key("to author", author_key(new)),
        ]
    elif name == "published" and (before := _day(old)) and (after := _day(new)):
        # A new calendar or zone shifts every date, and a new order of day and month swaps them.
        shift = "swapped" if _is_swapped(before, after) else abs((after - before).days)
        keys = [_key(name, shift), _key("to date", after)]
    elif name == "title":
        was, now = (_TITLE_PART.split(title) for title in (old, new))
        if set(was) & set(now) & {max(was, key=len), max(now, key=len)}:
            keys = [_key(name, sorted(set(was) - set(now)), sorted(set(now) - set(was)))]
    return Edit(tuple(keys), old, new, Standing.IF_COMMON) if keys else None


def _is_label(line: _Line) -> bool:
    """A short line that is no sentence, such as a byline."""
    text = line.text
    if line.type not in _LINES or len(text) > _LONGEST_LINE:
        return False
    words = [word for word in words_of(text) if word.isalpha()]
    if _FULL_STOP.search(text):
        is_formula = ":" in text or len(words) <= _FEW_WORDS or _day(text)
        if not (is_formula and said("bylines", text)):
            return False
    is_prose = len(words) > _LABEL_WORDS or said("reporting", text) or is_note(text)
    return not is_prose and _promotes(text) < 2


def _is_byline(text: str, old: PageText, new: PageText) -> bool:
    words = words_of(text)
    if words and words[0] in listed("bylines"):
        return True
    authors = ((page.details and page.details.author) or "" for page in (old, new))
    if any(name and name in text for author in authors for name in author.split("; ")):
        return True
    day, others = _day(text), len(_unmasked([text], set())[0])
    is_own_date = day and day in (_day(old.published), _day(new.published))
    if is_own_date or mask_noise(text) != text:
        return others < _FEW_WORDS
    return day is not None and others <= 1


def _label_edit(
    removed: list[str],
    added: list[str],
    old: PageText,
    new: PageText,
    is_byline: bool,
    redated: bool,
) -> Edit | None:
    """The lines as one, since a format may split or join them, less what is each page's own."""
    own = {word for page in (old, new) for word in words_of(_own_values(page))}
    (was, was_figures), (now, now_figures) = _unmasked(removed, own), _unmasked(added, own)
    lost, gained = sorted(was - now), sorted(now - was)
    before, after = ({day for text in side if (day := _day(text))} for side in (removed, added))
    if before - after and after - before:
        # Another date is news, unless it is the page's own, which is judged as a field.
        swapped = all(any(_is_swapped(day, other) for other in after) for day in before - after)
        # Hijri dates are reckoned a day apart from one country to the next.
        hijri = any(map(_HIJRI_YEAR.fullmatch, was_figures ^ now_figures))
        near = hijri and abs((min(before) - min(after)).days) <= _HIJRI_SLACK
        if not near and (before - after != {_day(old.published)} or not (redated or swapped)):
            return None
    if negations(lost) != negations(gained) or (
        was_figures - now_figures and now_figures - was_figures
    ):
        return None
    sides = [
        (words, bool(a - b))
        for words, a, b in ((lost, was_figures, now_figures), (gained, now_figures, was_figures))
    ]
    if is_byline:
        standing = Standing.SURE if removed and added else Standing.IF_COMMON
    else:
        standing = Standing.IF_UNDONE if any(sides[0]) else Standing.IF_COMMON
    key = _key("label", *sides, len(removed) == 0 or len(added) == 0)
    return Edit((key,), " ".join(removed), " ".join(added), standing)


def _own_values(page: PageText) -> str:
    details = page.details
    return (
        " ".join(filter(None, (details.author, details.section, *details.tags))) if details else ""
    )


def _unmasked(lines: Sequence[str], own: set[str]) -> tuple[set[str], set[str]]:
    """The words and the figures of the lines, less those of their dates and the page's `own`."""
    words, numbers = set[str](), set[str]()
    for line in lines:
        found = [w for w in words_of(mask_noise(line)) if w not in own and w[1:] not in own]
        if day := _day(line):
            parts = {day.day, day.month, day.year, day.year % 100}
            dated = _MONTH_WORDS | listed("calendar")
            found = [
                part
                for word in found
                if word not in dated and not _CLOCK.fullmatch(word)
                for part in word.lstrip("-").split("/")
                if not all(each.isdecimal() and int(each[:9]) in parts for each in part.split("."))
            ]
        numbers.update(figures(found))
        words.update(word for word in found if not figures([word]))
    return words, numbers


def _day(text: str | None) -> date | None:
    found = text and parse_date(text)
    return date.fromisoformat(found[:10]) if found else None


def _is_swapped(one: date, other: date) -> bool:
    return (one.year, one.month, one.day) == (other.year, other.day, other.month)


def _sentences(lines: Sequence[_Line], page: PageText, other: PageText) -> dict[str, bool]:
    """Each with whether it stands among the page's paragraphs, and not before or after them."""
    common = set(other.body)
    kept = [at for at, text in enumerate(page.passages) if text in common and len(text) >= SENTENCE]
    inner = set(page.passages[kept[0] : kept[-1]] if kept else page.passages)
    return {each: line.text in inner for line in lines for each in _SENTENCE_END.split(line.text)}


def _sentence_edits(before: dict[str, bool], after: dict[str, bool]) -> Iterator[Edit | None]:
    """A template adds and removes whole sentences. An edit inside one is news."""
    lost, gained = [s for s in before if s not in after], [s for s in after if s not in before]
    if len(lost + gained) > _MOST_PASSAGES or (before and not (lost or gained)):
        yield None
        return
    for sentences, others, side in ((lost, gained, before), (gained, lost, after)):
        is_brief = sum(len(s) for s in sentences if _promotes(s) < 2) <= _LONGEST_LINE
        for sentence in sentences:
            key = (_key("line", words_of(sentence)),)
            sides = ("", sentence) if side is after else (sentence, "")
            if _is_promotion(sentence, others):
                yield Edit(key, *sides, Standing.SURE)
            elif not is_brief or _is_news(sentence, others, is_inner=side[sentence]):
                yield None
            else:
                yield Edit(key, *sides, Standing.IF_COMMON if side is after else Standing.IF_UNDONE)


def _is_promotion(sentence: str, others: list[str]) -> bool:
    if len(sentence) > _LONGEST_PROMOTION or _promotes(sentence) < 2 or _tells(sentence):
        return False
    words = words_of(sentence)
    return not (_is_report(words) and any(_are_alike(words, words_of(each)) for each in others))


def _is_news(sentence: str, others: list[str], is_inner: bool) -> bool:
    words = words_of(sentence)
    if _tells(sentence) or any(_are_alike(words, words_of(other)) for other in others):
        return True
    if _promotes(sentence):
        return False
    if is_inner or _is_report(words):
        return bool(figures(words) or negations(words))
    return negations(words[1:] if listed("prohibitions").intersection(words[:1]) else words) > 0


def _tells(sentence: str) -> bool:
    return is_note(sentence) or bool(said("reporting", sentence))


def _is_report(words: list[str]) -> bool:
    """Arabic prose joins a sentence to the last with "and". A promotion stands alone."""
    return bool(words) and words[0].startswith(AND)


@lru_cache(maxsize=2 * _MOST_PASSAGES)  # each sentence of a change is asked about several times
def _promotes(text: str) -> int:
    """2 if it is surely the site's own call to its readers, and 1 if it may be."""
    sure, hints = len(said("promotions", text)), len(said("promotion_hints", text))
    opens = sure and said("promotions", " ".join(text.split()[:3]))
    return 2 if opens or 2 * sure + hints > 2 else min(sure + hints, 1)


def _are_alike(one: list[str], other: list[str]) -> bool:
    return 2 * len(set(one) & set(other)) >= _ALIKE * (len(set(one)) + len(set(other)))

"""From two versions of a page to what its `changed` event says of the edit."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ...arabic.dates import parse_date
from ...word_diff import Span, diff_passages, diff_words
from ..findings import BlockType, Kind
from .fields import changed_fields
from .notes import is_note
from .records import Edit, EditKind, FieldChange, Reading
from .wording import kinds_in
from .words import words_of

__all__ = ["Edit", "EditKind", "FieldChange", "Reading", "describe_edit"]

_HARMLESS = frozenset((EditKind.SPELLING, EditKind.METADATA))
# In characters of each side's changed passages. More than this is not read word by word.
_MOST_READ = 30_000
_LONGEST_BYLINE = 120
# In words: passages this short are one edited, though they have no word in common.
_FEW_WORDS = 4
_SENTENCE_END = re.compile(r"(?<=[.!?؟])\s+|\s(?=[(\[])")


def describe_edit(old: Reading, new: Reading, kind: Kind | str) -> Edit:
    """`edits` is empty only where the two are the same in passages and in watched fields."""
    fields = changed_fields(old, new)
    removed, added = _only_in(old.passages, new.passages), _only_in(new.passages, old.passages)
    kinds = {EditKind.METADATA} if fields.keys() - {"title"} else set[EditKind]()
    in_title: set[EditKind] = set()
    if "title" in fields:
        in_title = kinds_in(diff_words(old.title or "", new.title or ""))
        kinds |= {EditKind.HEADLINE, *in_title & {EditKind.FIGURES, EditKind.NEGATION}}
        kinds |= in_title if in_title <= _HARMLESS else set()
    in_text = _kinds_in_text(_prose(removed, old, fields), _prose(added, new, fields), old)
    kinds |= in_text
    if not kinds and list(old.passages) != list(new.passages):
        kinds = in_text = {EditKind.WORDING}
    silent = (
        kind == Kind.ARTICLE
        and bool((in_title | in_text) - _HARMLESS)
        and not _has_new_note(_within_limit(removed), _within_limit(added))
    )
    return Edit(fields, tuple(each for each in EditKind if each in kinds), silent)


def _only_in(passages: Sequence[str], others: Sequence[str]) -> list[str]:
    spare, found = Counter(others), []
    for passage in passages:
        spare[passage] -= 1
        if spare[passage] < 0:
            found.append(passage)
    return found


def _prose(passages: list[str], version: Reading, fields: dict[str, FieldChange]) -> list[str]:
    """Without the lines that only show a field which has changed."""
    author = (version.details and version.details.author) or ""
    names = author.split("; ") if "author" in fields else []
    day = (version.published or "")[:10] if "published" in fields else None

    def shows_field(line: str) -> bool:
        if "title" in fields and line == version.title:
            return True
        if len(line) > _LONGEST_BYLINE or line.endswith("."):
            return False
        is_byline = any(name in line for name in names)
        return is_byline or (day is not None and (parse_date(line) or "")[:10] == day)

    return [line for line in passages if not shows_field(line)]


def _within_limit(passages: list[str]) -> list[str]:
    room, kept = _MOST_READ, []
    for passage in passages:
        if room > 0:
            kept.append(passage[:_MOST_READ])
        room -= len(passage)
    return kept


def _kinds_in_text(removed: list[str], added: list[str], old: Reading) -> set[EditKind]:
    before, after = " ".join(removed), " ".join(added)
    if before and len(before + after) < _MOST_READ and words_of(before) == words_of(after):
        return {EditKind.SPELLING}
    blocks = zip(old.passages, old.details.blocks if old.details else (), strict=False)
    quotes = {passage for passage, block in blocks if block.type is BlockType.QUOTE}
    kinds: set[EditKind] = set()
    for spans in _paired(diff_passages(_within_limit(removed), _within_limit(added))):
        if len(spans) == 1 and spans[0].kind != "same":
            kinds.add(EditKind.ADDITION if spans[0].kind == "added" else EditKind.DELETION)
        else:
            before = " ".join(span.text for span in spans if span.kind != "added")
            kinds |= kinds_in(spans, before in quotes)
    return kinds


def _paired(lines: list[list[Span]]) -> Iterator[list[Span]]:
    """Joins a short passage, such as a price, with the short one that took its place."""
    held: list[Span] = []
    for spans in lines:
        is_short = len(spans) == 1 and len(spans[0].text.split()) <= _FEW_WORDS
        if is_short and spans[0].kind == "removed":
            held += spans
        elif is_short and held:
            yield diff_words(held.pop(0).text, spans[0].text)
        else:
            yield from ([span] for span in held)
            held.clear()
            yield spans
    yield from ([span] for span in held)


def _has_new_note(removed: list[str], added: list[str]) -> bool:
    """A note that was there before tells of an earlier edit."""
    known = {sentence for passage in removed for sentence in _SENTENCE_END.split(passage)}
    sentences = (sentence for passage in added for sentence in _SENTENCE_END.split(passage))
    return any(is_note(sentence) for sentence in sentences if sentence not in known)

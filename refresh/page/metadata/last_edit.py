"""The line at the foot of a page that says when it was last edited, and perhaps by whom."""

import re
from typing import NamedTuple

from ...arabic.dates import parse_date
from ..text.phrases import plain
from .cues import cue_pattern, cues, plain_word
from .layout import Layout

# In blocks: how near the end of the page, or of its text, the line is looked for.
_CLOSING, _AFTER_TEXT = 25, 3
_LONGEST_LINE = 300
_MOST_WORDS = 16
_YEAR = re.compile(r"\d{4}")
# A footer with links in it is one block, of which the line is a part.
_PART_END = re.compile(r"\s[·|•]\s|(?<=\d\d)\.(?:\s|$)")
_FILE_NAME = re.compile(r"^\S+\.\w{2,4} [·|•] ")


class LastEdit(NamedTuple):
    when: str = ""
    who: str = ""


def last_edit(layout: Layout) -> LastEdit:
    blocks = layout.blocks
    after_text = range(layout.end, min(layout.end + _AFTER_TEXT + 1, len(blocks)))
    for index in (*after_text, *range(len(blocks))[-_CLOSING:]):
        text = blocks[index].text[:_LONGEST_LINE]
        for part in filter(_YEAR.search, _PART_END.split(text) if _YEAR.search(text) else ()):
            is_labelled = cue_pattern("last_edit").search(plain(_YEAR.split(part)[0]))
            is_line = is_labelled and part.count(" ") < _MOST_WORDS and parse_date(part)
            if is_line and not layout.is_foreign(blocks[index].box):
                return _split(part)
    return LastEdit()


def without_editor(line: str) -> str:
    """Without the page's file name before it, too."""
    return _split(_FILE_NAME.sub("", line)).when


def _split(line: str) -> LastEdit:
    words = line.split()
    for start in range(len(words)):
        for end in (start + 1, start + 2):
            if " ".join(map(plain_word, words[start:end])) in cues("editor"):
                before, after = " ".join(words[:start]), " ".join(words[end:])
                return LastEdit(before if _YEAR.search(before) else line, after)
    return LastEdit(line)

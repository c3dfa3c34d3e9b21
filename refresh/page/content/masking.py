"""From blocks to passages, judging noise by what only a block's markup and neighbours show."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from functools import lru_cache

from ...arabic.dates import parse_date
from ...arabic.fold import tidy
from ...arabic.noise import mask_noise
from ..html.outline import SENTENCE, TextBlock, size_of
from ..text.cells import split_cells
from ..text.phrases import phrases, plain
from ..text.text_forms import PassageForms, compared_form

_COUNT = re.compile(r"\(?\d[\d,.٬٫]*\s?[kKmM]?\)?")
_TOKEN = re.compile(
    r"(?i:(?:token|nonce|session|request id) ?[:=] ?)?(?=[\d-]{0,63}[a-f])[0-9a-f-]{16,64}"
)
_CLOCK = re.compile(r"\d\d?:\d\d")
_LONGEST_LABEL = 30
_LONGEST_PART = 60
_LONGEST_DATE_LINE = 90

# Short texts are the dearest to mask, and recur down a table and across a site.
_mask_short = lru_cache(maxsize=8192)(mask_noise)


def passages_of(
    blocks: Sequence[TextBlock], above: int, peripheral: Set[int], muted: Set[int], exact: bool
) -> list[PassageForms]:
    """`above` is how many of the blocks stand before the page's headline."""
    texts = [tidy(block.text) for block in blocks]
    # A headline that tells of an opening does not label the date line under it.
    labels = ("" if b.box.tag == "h1" and b.text.count(" ") > 2 else b.text for b in blocks)
    masked = list(map(masked_form, blocks, texts, ["", *labels]))
    for index, moments in _timetables(blocks, texts, masked).items():
        masked[index] = " ".join([masked[index], *moments]).lstrip()
    for index in (*split_counters(blocks), *_masthead_dates(blocks[:above])):
        masked[index] = ""

    passages = []
    for index, (block, text, form) in enumerate(zip(blocks, texts, masked, strict=True)):
        if text:
            if form and form != text and block.box.tag == "tr":
                form += _empty_columns(text)
            slot = block.box.path
            is_peripheral = slot in peripheral
            kept = "" if is_peripheral and slot in muted else form
            compared = compared_form(block.text, text, kept, exact)
            is_prose = block.unlinked >= SENTENCE or block.box.tag == "tr"
            is_teaser = block.is_link or 0 < size_of(form) <= block.linked
            passages.append(
                PassageForms(
                    text, compared, slot, block.is_link, is_prose, is_peripheral, is_teaser, index
                )
            )
    return passages


def _empty_columns(row: str) -> str:
    """Masking drops a row's bars, and with them the sign that a time has moved to another day."""
    return "".join(f" |{n}" for n, cell in enumerate(split_cells(row)) if not cell)


def masked_form(block: TextBlock, text: str, after: str = "") -> str:
    """The block's tidied `text` without noise. Parts that stand side by side are each judged."""
    if block.box.tag == "pre":
        return text
    if _TOKEN.fullmatch(text):
        return ""
    if len(block.parts) > 1:
        parts = list(map(tidy, block.parts))
        if block.box.tag != "tr" and not block.is_figure:
            parts = _with_counts_joined(parts)
        kept = [
            part
            for part, before in zip(parts, [after, *parts], strict=False)
            if len(part) > _LONGEST_PART
            or _mask_short(part, before if len(before) <= _LONGEST_PART else "")
            # Beside a label a date may be the point; beside a headline it is a stamp.
            or (not block.linked and _moments(part))
        ]
        if len(kept) < len(parts):
            text = " ".join(kept)
    if len(text) <= _LONGEST_PART:
        return _mask_short(text, after if len(after) <= _LONGEST_PART else "")
    return mask_noise(text, after)


def _with_counts_joined(parts: Sequence[str]) -> list[str]:
    """A count and its label, such as "views", are one part though each has its own element."""
    joined: list[str] = []
    for part in parts:
        if joined and any(map(_COUNT.fullmatch, (joined[-1], part))):
            pair = f"{joined[-1]} {part}"
            is_apart = len(pair) <= _LONGEST_LABEL and _mask_short(joined[-1]) and _mask_short(part)
            if is_apart and not _mask_short(pair):
                joined[-1] = pair
                continue
        joined.append(part)
    return joined


def _moments(text: str) -> list[str]:
    date = parse_date(text) if len(text) <= _LONGEST_PART else None
    return [*([date[:10]] if date else ()), *_CLOCK.findall(text)]


def _timetables(
    blocks: Sequence[TextBlock], texts: Sequence[str], masked: Sequence[str]
) -> dict[int, list[str]]:
    """The masked dates and times that are content: one tells the time, but a series is a plan."""
    lost: dict[int, list[str]] = {}
    series: defaultdict[int, set[str]] = defaultdict(set)
    # Where some dates are "an hour ago", the others are stamps too.
    stamps: set[int] = set()
    for index, (block, text, form) in enumerate(zip(blocks, texts, masked, strict=True)):
        if form != text:
            gone = (part for part in block.parts or (text,) if part not in form)
            if moments := [moment for part in gone for moment in _moments(part)]:
                lost[index] = moments
                series[block.slot].add(" ".join(moments))
            else:
                stamps.add(block.slot)
    rows = Counter(block.slot for block in blocks if block.box.tag == "tr") if lost else Counter()

    def is_content(block: TextBlock, moments: list[str]) -> bool:
        if rows[block.slot] > 1:
            return len(series[block.slot]) > 1 or not any(map(_CLOCK.match, moments))
        return len(series[block.slot]) > 2 and block.slot not in stamps

    return {index: moments for index, moments in lost.items() if is_content(blocks[index], moments)}


def split_counters(blocks: Sequence[TextBlock]) -> set[int]:
    """Counts whose label, such as "views", is a block of its own beside them."""
    found = set()
    for index, block in enumerate(blocks):
        if block.size > 12 or block.is_figure or not _COUNT.fullmatch(block.text):
            continue
        for start in (index - 1, index):
            pair = blocks[max(start, 0) : start + 2]
            if len(pair) == 2 and _stand_together(*pair):
                written = tidy(f"{pair[0].text} {pair[1].text}")
                if len(written) <= _LONGEST_LABEL and not mask_noise(written):
                    found.add(index)
    return found


def _stand_together(first: TextBlock, second: TextBlock) -> bool:
    parent = first.box.parent
    is_term = (first.box.tag, second.box.tag) == ("dt", "dd")
    is_pair = parent is not None and parent is second.box.parent and parent.end - parent.start == 2
    return is_term or is_pair or first.box is second.box


def _masthead_dates(above: Sequence[TextBlock]) -> list[int]:
    """Above the headline, a date with a few words round it is today's, unless it is in a series."""
    found = []
    for is_line in (_is_date_line, _is_clock_line):
        dated = [index for index, block in enumerate(above) if is_line(block)]
        alike = Counter(above[index].slot for index in dated)
        found += [index for index in dated if alike[above[index].slot] == 1]
    return found


def _is_clock_line(block: TextBlock) -> bool:
    """As "Time: 10:15", which further down would be the hour of an event."""
    label, colon, time = block.text.partition(": ")
    if not colon or block.size > _LONGEST_LABEL or not _CLOCK.match(time):
        return False
    return block.box.tag != "tr" and not mask_noise(f"{label} {time}")


def _is_date_line(block: TextBlock) -> bool:
    if block.size > _LONGEST_DATE_LINE or block.is_heading or not parse_date(block.text):
        return False
    words = plain(block.text)
    is_brief = sum(not word.isdigit() for word in words.split()) <= 10
    return is_brief and not block.text.endswith(".") and not phrases("deadlines").search(words)

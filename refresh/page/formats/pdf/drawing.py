"""What a page draws: its glyphs, gathered into words by position, and its ruled lines."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise
from statistics import median_low

from msgspec import Struct
from playa.content import ImageObject, MarkedContent, PathObject, TextObject
from playa.font import Type3Font
from playa.page import Page
from playa.pdftypes import Matrix, resolve1
from playa.utils import decode_text

from .font_program import plain
from .sheet import Rule, Sheet, Word
from .symbols import Symbols

# In ems: the gap that parts words, without a space glyph in it, where there are such and where not.
_GAP_AMONG_SPACES, _GAP = 0.2, 0.115
_THIN = 2.5
_PICTURED_SHARE = 0.3
_OUTLINED_TEXT_CURVES = 2000
_LONGEST_CLUSTER = 8
_HEAVY_BYTES = 4_000_000


class _Glyph(Struct, gc=False):
    left: float
    right: float
    y: float
    size: float
    number: int
    marks: tuple[int, ...] = ()
    drawn: int = 0


def read_sheet(page: Page, symbols: Symbols) -> Sheet:
    sheet = Sheet(page.page_idx + 1, page.width, page.height, [])
    if page.rotate % 180:
        sheet.width, sheet.height = sheet.height, sheet.width
    texts: list[tuple[int, MarkedContent | None, list[_Glyph]]] = []
    covered = curves = 0.0
    # A map or a chart has millions of lines, none of which matters.
    is_heavy = sum(len(stream.buffer) for stream in page.streams) > _HEAVY_BYTES
    for drawn in page.texts if is_heavy else page.flatten():
        if isinstance(drawn, TextObject):
            span, matrix, font = None, drawn.matrix, drawn.gstate.font
            turns = _quarter_turns(matrix[:4], isinstance(font, Type3Font)) if font else None
            for mark in drawn.mcstack:
                if "ActualText" in mark.props:
                    span = span or mark
                elif getattr(mark.props.get("Subtype"), "name", None) == "Watermark":
                    turns = None
            if turns is not None:
                texts.append((turns, span, _glyphs(drawn, matrix, turns, sheet, symbols)))
        elif isinstance(drawn, ImageObject):
            left, top, right, bottom = drawn.bbox or (0, 0, 0, 0)
            covered += (right - left) * (bottom - top)
        elif isinstance(drawn, PathObject):
            bends = sum(segment.operator in "cvy" for segment in drawn.raw_segments)
            curves += bends
            if not bends:
                _add_rules(drawn, sheet)
    area = sheet.width * sheet.height
    sheet.pictured = is_heavy or covered > _PICTURED_SHARE * area or curves > _OUTLINED_TEXT_CURVES

    by_turns: dict[int, list[_Glyph]] = defaultdict(list)
    for (turns, _), group in groupby(texts, key=lambda text: (text[0], id(text[1]))):
        pieces = list(group)
        glyphs, span = [glyph for piece in pieces for glyph in piece[2]], pieces[0][1]
        by_turns[turns] += _cluster(glyphs, span, symbols) if span and glyphs else glyphs
    ways = sorted(by_turns, key=lambda turns: -len(by_turns[turns]))
    if ways:
        sheet.words, *sheet.sideways = (_words(by_turns[way], symbols) for way in ways)
        _turn(sheet, ways[0])
    return sheet


@lru_cache(maxsize=256)
def _quarter_turns(axes: tuple[float, ...], is_type3: bool) -> int | None:
    """Which way is up. None for slanting text, which is a watermark or a stamp."""
    a, b, c, d = axes
    angle = math.atan2(b, a) / (math.pi / 2)
    if a * d == b * c or abs(angle - round(angle)) > 0.1:
        return None
    # The hidden text over a scan runs leftward in a mirror. A Type 3 font may draw upside down.
    is_mirrored = a * d > b * c and not is_type3
    return (round(angle) + 2 * is_mirrored) % 4


def _glyphs(
    text: TextObject, matrix: Matrix, turns: int, sheet: Sheet, symbols: Symbols
) -> list[_Glyph]:
    """By ISO 32000-1, 9.4.4. playa's own objects for glyphs would double the time of a page."""
    font, state = text.font, text.gstate
    a, b, c, d, x, y = matrix
    face = symbols.face(font)
    size = math.hypot(c, d) * face.em
    width, height = sheet.width, sheet.height
    for _ in range(turns):
        a, b, x, y, width, height = b, -a, y, width - x, height, width
    glyphs = []
    spacing, word_spacing = state.charspace / state.fontsize, state.wordspace / state.fontsize
    for argument in text.args:
        if not isinstance(argument, bytes):
            x -= a * argument / 1000
            continue
        for number, advance, is_space in symbols.read(font, argument):
            end = x + a * advance
            if -size <= x <= width + size and 0 <= y <= height + size:
                glyphs.append(_Glyph(min(x, end), max(x, end), y, size, number))
            x = end + a * (spacing + is_space * word_spacing)
    if glyphs and face.is_glyphless:
        # Its words are in reading order already, and their boxes overlap.
        word = "".join(symbols.all[glyph.number].text or "" for glyph in glyphs).strip()
        left, right = min(g.left for g in glyphs), max(g.right for g in glyphs)
        return [_Glyph(left, right, y, size, symbols.spelt(glyphs[0].number, f"{word} "))]
    return glyphs


def _cluster(glyphs: list[_Glyph], span: MarkedContent, symbols: Symbols) -> list[_Glyph]:
    """Glyphs that the file gives one text for, such as a letter and its dots, as one."""
    written = resolve1(span.props["ActualText"])
    text = plain(decode_text(written)) if isinstance(written, bytes) else None
    if text is None or max(len(text), len(glyphs)) > _LONGEST_CLUSTER:
        return glyphs
    if len(glyphs) == 1:
        # InDesign gives a ligature one of its letters.
        own = symbols.all[glyphs[0].number].text or ""
        if not (text.isalpha() and own.isalpha() and text in own):
            glyphs[0].number = symbols.spelt(glyphs[0].number, text)
        return glyphs
    widest = max(glyphs, key=lambda glyph: glyph.right - glyph.left)
    bodies = [glyph for glyph in glyphs if glyph.right > glyph.left] or glyphs
    left, right = min(g.left for g in bodies), max(g.right for g in bodies)
    return [_Glyph(left, right, widest.y, widest.size, symbols.spelt(widest.number, text))]


def _words(glyphs: list[_Glyph], symbols: Symbols) -> list[Word]:
    used = {glyph.number: symbols.all[glyph.number] for glyph in glyphs}
    marks = {number: symbols.middle(number) for number, symbol in used.items() if symbol.is_mark}
    spaces = {number for number, symbol in used.items() if symbol.is_space}
    bases = _seat_marks(glyphs, marks, spaces)
    _level(bases)
    for index, glyph in enumerate(bases):
        glyph.drawn = index
    gap = _GAP_AMONG_SPACES if 12 * sum(g.number in spaces for g in bases) > len(bases) else _GAP
    words = []
    for row in _rows(bases):
        for run in _split(row, spaces, gap):
            widest = max(run, key=lambda glyph: glyph.right - glyph.left)
            numbers = tuple(number for glyph in run for number in (*glyph.marks, glyph.number))
            left, right = min(g.left for g in run), max(g.right for g in run)
            bold = used[widest.number].face.bold
            words.append(Word(left, right, widest.y, widest.size, bold, numbers, (), widest.drawn))
    return words


def _seat_marks(glyphs: list[_Glyph], marks: dict[int, float], spaces: set[int]) -> list[_Glyph]:
    """Give each vowel mark to the nearest of the letters that were drawn about the same time."""
    bases = [glyph for glyph in glyphs if glyph.number not in marks]
    passed = 0
    for glyph in glyphs:
        if glyph.number not in marks:
            passed += 1
            continue
        x = glyph.left + marks[glyph.number] * glyph.size
        near = [
            base
            for base in bases[max(passed - 3, 0) : passed + 3]
            if base.number not in spaces and abs(base.y - glyph.y) < glyph.size
        ]
        if near:
            base = min(near, key=lambda base: max(base.left - x, x - base.right))
            if glyph.number not in base.marks:
                base.marks = (*base.marks, glyph.number)
    return bases


def _level(glyphs: list[_Glyph]) -> None:
    """Put joined letters on one baseline: in calligraphic fonts a word climbs."""
    start = 0
    for index, (one, other) in enumerate(pairwise([*glyphs, None]), 1):
        assert one is not None
        if (
            other is None
            or other.size != one.size
            or abs(other.y - one.y) > 0.6 * one.size
            or max(other.left - one.right, one.left - other.right) > 0.6 * one.size
        ):
            y = median_low(glyph.y for glyph in glyphs[start:index])
            for glyph in glyphs[start:index]:
                glyph.y = y
            start = index


def _rows(glyphs: list[_Glyph]) -> Iterator[list[_Glyph]]:
    row: list[_Glyph] = []
    for glyph in sorted(glyphs, key=lambda glyph: glyph.y):
        if row and glyph.y - row[0].y > 0.25 * glyph.size and glyph.y - row[-1].y > 0.5:
            yield row
            row = []
        row.append(glyph)
    if row:
        yield row


def _split(row: list[_Glyph], spaces: set[int], gap: float) -> Iterator[list[_Glyph]]:
    run: list[_Glyph] = []
    reach = space = 0.0
    for glyph in sorted(row, key=lambda glyph: glyph.left + glyph.right):
        if glyph.number in spaces:
            space = glyph.right - glyph.left
            continue
        if run:
            last, apart = run[-1], glyph.left - reach
            # Bold and shadows are faked by drawing twice.
            width = last.right - last.left
            if glyph.number == last.number and glyph.left - last.left < 0.3 * width:
                continue
            # Word draws a space under each vowel mark, so one counts only if it takes room.
            if apart > gap * glyph.size or (space and apart > 0.35 * space):
                yield run
                run = []
        reach = max(reach, glyph.right) if run else glyph.right
        run.append(glyph)
        space = 0.0
    if run:
        yield run


def _add_rules(path: PathObject, sheet: Sheet) -> None:
    outlines: list[list[tuple[float, float]]] = []
    for segment in path.segments:
        if segment.operator == "m" or not outlines:
            outlines.append([])
        outlines[-1] += segment.points or outlines[-1][:1]
    for points in filter(None, outlines):
        for piece in pairwise(points) if path.stroke else [points]:
            (left, *_, right), (top, *_, bottom) = (
                sorted(2 * axis) for axis in zip(*piece, strict=True)
            )
            if bottom - top < _THIN < right - left:
                sheet.level_rules.append(Rule((top + bottom) / 2, left, right))
            elif right - left < _THIN < bottom - top:
                sheet.upright_rules.append(Rule((left + right) / 2, top, bottom))


def _turn(sheet: Sheet, turns: int) -> None:
    """Turn the sheet and its rules as its words were."""
    for _ in range(turns):
        width, level = sheet.width, sheet.level_rules
        sheet.level_rules = [Rule(width - r.at, r.start, r.end) for r in sheet.upright_rules]
        sheet.upright_rules = [Rule(r.at, width - r.end, width - r.start) for r in level]
        sheet.width, sheet.height = sheet.height, width

"""What an embedded font says of its own glyphs, which is truer than the PDF's map of them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from typing import Any

from fontTools import agl
from fontTools.cffLib import CFFFontSet
from fontTools.pens.basePen import AbstractPen
from fontTools.pens.transformPen import TransformPen
from fontTools.ttLib import TTFont

_SFNT = (b"\0\1\0\0", b"true", b"OTTO")
_SINGLE, _MULTIPLE, _ALTERNATE, _LIGATURE, _EXTENSION = 1, 2, 3, 4, 7
# A letter takes its joining form, then a ligature, then a variant.
_ROUNDS = 4
# A glyph that more characters than this lead to is a part of letters, such as a bare tooth.
_MOST_READINGS = 12
_NOT_TEXT = re.compile("[\0-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd-\uffff]")
_SHAPED = re.compile("[\ufb00-\ufdf9\ufe70-\ufefc]")
_SEATED_MARK = re.compile("^[ \N{ARABIC TATWEEL}](?=[\u064b-\u0652\u0670])")


def plain(text: str) -> str | None:
    """Letters in place of their presentation forms. None for what stands for no character."""
    if _NOT_TEXT.search(text):
        return " " if text.isspace() else None
    if _SHAPED.search(text):
        return _SEATED_MARK.sub("", unicodedata.normalize("NFKC", text))
    return text


def named(glyph_name: str) -> str | None:
    """The text of a glyph with a standard name, such as `uni0644.init`."""
    return plain(agl.toUnicode(glyph_name)) or None


class FontProgram:
    """A TrueType, OpenType or CFF font. Subsets are often damaged: what fails is not known."""

    def __init__(self, data: bytes) -> None:
        self._font: Any = None
        self._cff: Any = None
        self._names: list[str] = []
        with suppress(Exception):
            if data.startswith(_SFNT):
                self._open_sfnt(data)
            else:
                fonts = CFFFontSet()
                fonts.decompile(BytesIO(data), None)
                self._cff = fonts[0]
                self._names = self._cff.charset

    def _open_sfnt(self, data: bytes) -> None:
        font: Any = TTFont(BytesIO(data), lazy=True)
        if "CFF " in font:
            self._cff = font["CFF "].cff[0]
        elif "post" not in font or not font.reader["post"].startswith(b"\0\2"):
            # fontTools would make names up from the cmap, slowly.
            font.setGlyphOrder([f"_{index}" for index in range(font["maxp"].numGlyphs)])
        self._font, self._names = font, font.getGlyphOrder()

    @property
    def glyphs(self) -> list[str]:
        return self._names

    def glyph_of_cid(self, cid: int) -> str | None:
        if hasattr(self._cff, "ROS"):
            return f"cid{cid:05}"
        return self._names[cid] if cid < len(self._names) else None

    def glyph_of_code(self, code: int, name: str | None) -> str | None:
        """The glyph that a one-byte code selects (ISO 32000-1, 9.6.6)."""
        if self._cff is not None:
            return name
        character = named(name) if name else None
        tried = [((3, 0), 0xF000 + code), ((3, 0), code), ((1, 0), code)]
        if character:
            tried.insert(0, ((3, 1), ord(character[0])))
        with suppress(Exception):
            for platform, key in tried:
                if (table := self._font["cmap"].getcmap(*platform)) and key in table.cmap:
                    return table.cmap[key]
        return None

    def is_blank(self, glyph: str) -> bool | None:
        """Whether it draws nothing, where that is cheap to tell."""
        with suppress(Exception):
            index, offsets = self._font.getGlyphID(glyph), self._font["loca"]
            return offsets[index] == offsets[index + 1]
        return None

    def draw(self, glyph: str, pen: AbstractPen) -> None:
        """In ems."""
        if self._cff is not None:
            scale = self._cff.FontMatrix[0]
            self._cff.CharStrings[glyph].draw(TransformPen(pen, (scale, 0, 0, scale, 0, 0)))
        else:
            scale, outlines = 1 / self._font["head"].unitsPerEm, self._font["glyf"]
            points, ends, flags = outlines[glyph].getCoordinates(outlines)
            _trace([(x * scale, y * scale) for x, y in points], ends, flags, pen)

    def readings(self, glyph: str) -> list[str]:
        """The texts that this glyph may stand for, the commonest characters first."""
        found = self._readings.get(glyph, ())
        return sorted(found, key=_rarity) if len(found) <= _MOST_READINGS else []

    @cached_property
    def _readings(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        with suppress(Exception):
            for code, glyph in self._font.getBestCmap().items():
                if text := plain(chr(code)):
                    found[glyph].add(text)
        rules: list[tuple[tuple[str, ...], str]] = []
        # Only Arabic is worth the time that GSUB takes to read.
        if any("\u0621" <= text <= "\u06ff" for texts in found.values() for text in texts):
            with suppress(Exception):
                rules.extend(self._substitutions())
        mapped = set(found)
        rules = [(sources, glyph) for sources, glyph in rules if glyph not in mapped]
        for _ in range(_ROUNDS):
            for sources, glyph in rules:
                if len(sources) == 1:
                    found[glyph] |= found[sources[0]]
                elif all(found[source] for source in sources):
                    found[glyph].add("".join(min(found[s], key=_rarity) for s in sources))
        return found

    def _substitutions(self) -> Iterator[tuple[tuple[str, ...], str]]:
        for lookup in self._font["GSUB"].table.LookupList.Lookup:
            for table in lookup.SubTable:
                kind = lookup.LookupType
                if kind == _EXTENSION:
                    kind, table = table.ExtensionLookupType, table.ExtSubTable
                if kind == _SINGLE:
                    yield from (((old,), new) for old, new in table.mapping.items())
                elif kind == _MULTIPLE:
                    yield from (
                        ((old,), new[0]) for old, new in table.mapping.items() if len(new) == 1
                    )
                elif kind == _ALTERNATE:
                    for old, choices in table.alternates.items():
                        yield from (((old,), new) for new in choices)
                elif kind == _LIGATURE:
                    for first, ligatures in table.ligatures.items():
                        yield from (((first, *x.Component), x.LigGlyph) for x in ligatures)


def _rarity(text: str) -> tuple[bool, int, str]:
    return not all(" " <= c <= "~" or "\u0621" <= c <= "\u0669" for c in text), len(text), text


def _trace(points: list[tuple[float, float]], ends: list[int], flags: Any, pen: Any) -> None:
    """TrueType's contours. fontTools' own drawing needs a table of metrics that subsets cut."""
    start = 0
    for end in ends:
        contour, on = points[start : end + 1], [flag & 1 for flag in flags[start : end + 1]]
        start = end + 1
        if not any(on):
            pen.qCurveTo(*contour, None)
        else:
            first = on.index(1)
            pen.moveTo(contour[first])
            pending = []
            for index in range(first + 1, first + 1 + len(contour)):
                pending.append(contour[index % len(contour)])
                if on[index % len(contour)]:
                    pen.qCurveTo(*pending)
                    pending = []
        pen.closePath()

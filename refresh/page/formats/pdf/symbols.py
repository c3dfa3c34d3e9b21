"""The distinct glyphs of a file, each with what the PDF and its font say that it means."""

import re
import unicodedata
from statistics import median

from msgspec import Struct
from msgspec.structs import replace
from playa.cmapdb import IdentityCMap
from playa.font import CIDFont, Font, Type3Font
from playa.pdftypes import resolve1

from .file import is_stream
from .font_program import FontProgram, named, plain
from .shapes import outline

ARABIC = re.compile("[\u0621-\u064a\u066e-\u06d3\u06fa-\u06ff\u0750-\u077f]")

_BOLD = re.compile("bold|black|heavy", re.IGNORECASE)
_PICTOGRAPHS = re.compile("dings|dingbat|symbol|awesome|icons", re.IGNORECASE)
# In ems.
_NO_WIDTH = 0.02


class Face:
    """A font as one file uses it."""

    def __init__(self, font: Font) -> None:
        self.font = font
        self.bold = bool(_BOLD.search(font.fontname))
        self.is_pictographs = bool(_PICTOGRAPHS.search(font.fontname))
        stream = resolve1(font.descriptor.get("FontFile2") or font.descriptor.get("FontFile3"))
        self.program = FontProgram(stream.buffer if is_stream(stream) else b"")
        is_truetype = isinstance(font, CIDFont) and "FontFile2" in font.descriptor
        self._cid_to_index = font.cid2gid if isinstance(font, CIDFont) and is_truetype else None
        self.is_glyphless = "glyphless" in font.fontname.lower()
        """The font of the hidden words that Tesseract lays over a scan."""
        self.em = 1.0
        """A Type 3 font may draw at any scale."""
        if isinstance(font, Type3Font) and (widths := list(filter(None, font.widths.values()))):
            usual = abs(median(widths) * font.matrix[0])
            self.em = 1.0 if 0.2 < usual < 1.1 else 2 * usual

    def glyph(self, code: int) -> str | None:
        if not isinstance(self.font, CIDFont):
            return self.program.glyph_of_code(code, self._name(code))
        index = self._cid_to_index.get(code, 0) if isinstance(self._cid_to_index, dict) else code
        return self.program.glyph_of_cid(index)

    def claim(self, code: int, decoded: str) -> str | None:
        """What the PDF says. For a code that it does not map, playa gives the code itself."""
        font = self.font
        mapping = getattr(font, "tounicode", None)
        texts: dict[bytes, str] = mapping.bytes2unicode if mapping else {}
        if not isinstance(font, CIDFont):
            # Some maps give a one-byte font codes of two.
            keys = (bytes([code]), bytes([0, code]))
            if text := next(filter(None, (texts.get(key) for key in keys)), None):
                return plain(text)
        elif mapping and isinstance(font.cmap, IdentityCMap):
            text = texts.get(code.to_bytes(2, "big"))
            return None if text is None else plain(text)
        else:
            is_mapped = mapping or font.unicode_map or "ToUnicode" in font.spec
            return plain(decoded) if is_mapped else None
        return named(name) if (name := self._name(code)) else None

    def _name(self, code: int) -> str | None:
        return getattr(self.font, "encoding", {}).get(code)


class Symbol(Struct):
    face: Face
    glyph: str | None
    advance: float
    """In ems."""
    text: str | None
    """None while it is not known."""
    certain: bool
    """Whether there is more to go by than the PDF's ToUnicode map."""

    @property
    def middle(self) -> float:
        """In ems from its origin, which a vowel mark may be far from."""
        contours = outline(self.face.program, self.glyph) if self.glyph else []
        ink = [x for points in contours for x in (points.real.min(), points.real.max())]
        return float(min(ink) + max(ink)) / 2 if ink else 0.08

    @property
    def is_space(self) -> bool:
        return self.text is not None and self.text.isspace()

    @property
    def is_mark(self) -> bool:
        if self.text and all(map(unicodedata.combining, self.text)):
            return self.certain or self.advance < 0.3
        return self.advance < _NO_WIDTH and not (self.certain and self.text)


class Symbols:
    """Numbers each glyph on first sight."""

    def __init__(self) -> None:
        self.all: list[Symbol] = []
        self._faces: dict[Font, Face] = {}
        self._numbers: dict[tuple[Font, int], int] = {}
        self._strings: dict[tuple[Font, bytes], list[tuple[int, float, bool]]] = {}
        self._middles: dict[int, float] = {}
        self._spelt: dict[tuple[int, str], int] = {}

    def face(self, font: Font) -> Face:
        if font not in self._faces:
            self._faces[font] = Face(font)
        return self._faces[font]

    def read(self, font: Font, string: bytes) -> list[tuple[int, float, bool]]:
        """For each glyph of a string: its number, its width, and whether word spacing applies."""
        if (glyphs := self._strings.get((font, string))) is None:
            glyphs = [
                (
                    self._number(font, code, text),
                    font.hdisp(code),
                    code == 32 and not font.multibyte,
                )
                for code, text in font.decode(string)
            ]
            # Many programs draw a glyph or two at a time.
            if len(string) <= 4:
                self._strings[font, string] = glyphs
        return glyphs

    def _number(self, font: Font, code: int, decoded: str) -> int:
        if (number := self._numbers.get((font, code))) is None:
            number = self._numbers[font, code] = len(self.all)
            self.all.append(_symbol(self.face(font), code, decoded))
        return number

    def middle(self, number: int) -> float:
        if number not in self._middles:
            self._middles[number] = self.all[number].middle
        return self._middles[number]

    def spelt(self, number: int, text: str) -> int:
        """A symbol like this one, where the file spells its text out."""
        if (spelt := self._spelt.get((number, text))) is None:
            spelt = self._spelt[number, text] = len(self.all)
            self.all.append(replace(self.all[number], text=text, certain=True))
        return spelt


def _symbol(face: Face, code: int, decoded: str) -> Symbol:
    glyph, advance = face.glyph(code), abs(face.font.hdisp(code)) / face.em
    claim = face.claim(code, decoded)
    blank = face.program.is_blank(glyph) if glyph else None
    if face.is_glyphless and claim:
        return Symbol(face, glyph, advance, claim, True)
    if blank:
        return Symbol(face, glyph, advance, " " if advance >= _NO_WIDTH else "", True)
    if face.is_pictographs and not (claim and claim.isprintable() and not claim.isalpha()):
        return Symbol(face, glyph, advance, "\N{BULLET}", True)
    if blank is False and claim is not None and not claim.strip():
        claim = None
    readings = face.program.readings(glyph) if glyph else []
    if not readings and glyph and (name := named(glyph)) and ARABIC.match(name):
        readings = [name]
    if claim in readings:
        return Symbol(face, glyph, advance, claim, claim >= "\u0600")
    # Fonts from before Unicode keep Arabic letters in the places of Latin ones.
    is_legacy = claim and ARABIC.match(claim) and not isinstance(face.font, CIDFont)
    if readings and not (is_legacy and readings[0] < "\u0600"):
        return Symbol(face, glyph, advance, readings[0], readings[0] >= "\u0600")
    return Symbol(face, glyph, advance, claim, False)

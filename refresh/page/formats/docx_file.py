"""A Word document, as it reads with its tracked changes accepted."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import nsmap, qn
from docx.oxml.parser import parse_xml

from ..findings import Block, BlockType
from .file_text import FileText, Part, table_rows, within_limits
from .office_package import checked, day

Element = Any

_W = {"w": nsmap["w"]}
_P, _TABLE, _TEXT_BOX, _RUN = qn("w:p"), qn("w:tbl"), qn("w:txbxContent"), qn("w:r")
_TEXTS = (qn("w:t"), qn("m:t"))
_SIGNS = {qn("w:tab"): " ", qn("w:br"): " ", qn("w:cr"): " ", qn("w:noBreakHyphen"): "-"}
# A drawing is written twice, the second time for old versions of Word.
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_UNSEEN = (qn("w:del"), qn("w:moveFrom"), qn("w:pPr"), _FALLBACK)
_STYLES = {"quote": BlockType.QUOTE, "intense quote": BlockType.QUOTE, "caption": BlockType.CAPTION}
_OFF = ("0", "false", "off")
_MOST_COLUMNS = 63
_ALPHABETS = {
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "lowerLetter": "abcdefghijklmnopqrstuvwxyz",
    "upperLetter": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
}
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")


def read_docx(body: bytes) -> FileText:
    document = docx.Document(checked(body))  # pyright: ignore[reportArgumentType]
    related = {
        link.reltype: link.target_part.blob
        for link in document.part.rels.values()
        if not link.is_external and link.target_part.content_type.endswith("+xml")
    }
    reader = _Reader(document.styles.element, related.get(RELATIONSHIP_TYPE.NUMBERING))
    notes = (related.get(RELATIONSHIP_TYPE.FOOTNOTES), related.get(RELATIONSHIP_TYPE.ENDNOTES))
    stories = [document.element.body, *(parse_xml(xml) for xml in notes if xml)]
    parts = within_limits(part for story in stories for part in reader.parts(story))
    links = document.part.package.rels.values()  # pyright: ignore[reportOptionalMemberAccess]
    # python-docx makes properties up for a file that has none.
    if all(link.reltype != RELATIONSHIP_TYPE.CORE_PROPERTIES for link in links):
        return FileText(parts, reader.title)
    about = document.core_properties
    return FileText(parts, about.title or reader.title, about.author, day(about.modified))


def _value(element: Element, path: str) -> str | None:
    found = None if element is None else element.find(path, _W)
    return None if found is None else found.get(qn("w:val"), "1")


def _number(value: str | None, default: int) -> int:
    return int(value) if value and value.isdecimal() else default


class _Reader:
    def __init__(self, styles: Element, numbering: bytes | None) -> None:
        self.title: str | None = None
        self._styles = {style.get(qn("w:styleId")): style for style in styles.iter(qn("w:style"))}
        self._lists = _Lists(numbering)
        self._tables = count(1)

    def parts(self, container: Element) -> Iterator[Part]:
        for child in container:
            if child.tag == _P:
                yield from self._paragraph(child)
            elif child.tag == _TABLE:
                yield from self._table(child)
            elif child.tag not in _UNSEEN:
                yield from self.parts(child)

    def _paragraph(self, paragraph: Element) -> Iterator[Part]:
        boxes: list[Element] = []
        text = "".join(_texts(paragraph, boxes)).strip()
        if text:
            yield self._styled(paragraph, text)
        for box in boxes:
            yield from self.parts(box)

    def _styled(self, paragraph: Element, text: str) -> Part:
        lineage, style = [paragraph], self._styles.get(_value(paragraph, "w:pPr/w:pStyle"))
        while style is not None and style not in lineage:
            lineage.append(style)
            style = self._styles.get(_value(style, "w:basedOn"))

        def inherited(path: str) -> str | None:
            return next(filter(None, (_value(each, f"w:pPr/{path}") for each in lineage)), None)

        depth = _number(inherited("w:numPr/w:ilvl"), 0)
        label = self._lists.label(inherited("w:numPr/w:numId"), depth)
        names = [(_value(style, "w:name") or "").lower() for style in lineage[1:]]
        level = _number(inherited("w:outlineLvl"), 9) + 1
        if heading := next(filter(None, (re.fullmatch(r"heading (\d)", n) for n in names)), None):
            level = min(level, max(int(heading[1]), 1))
        if "title" in names:
            self.title, level = self.title or text, 1
        if level <= 9:
            return Part(f"{label or ''} {text}", Block(BlockType.HEADING, min(level, 6)))
        if label is None:
            kinds = (_STYLES[name] for name in names if name in _STYLES)
            return Part(text, Block(next(kinds, BlockType.PARAGRAPH)))
        # "Article 3" is text. A bare number is not, or one new item would change all that follow.
        if re.search(r"(?i)(?![ivx]+\b)\b[^\W\d]{3}", label):
            return Part(f"{label} {text}")
        return Part(text, Block(BlockType.LIST_ITEM, depth + 1, ordered=bool(label)))

    def _table(self, table: Element) -> Iterator[Part]:
        rows = [list(_within(row, "w:tc")) for row in _within(table, "w:tr")]
        if all(len(row) < 2 for row in rows):
            # A frame round text.
            yield from (part for row in rows for cell in row for part in self.parts(cell))
        else:
            yield from table_rows(self._rows(rows), next(self._tables))

    def _rows(self, rows: list[list[Element]]) -> Iterator[list[str]]:
        above: list[str] = []
        for row in rows:
            cells: list[str] = []
            for cell in row:
                merge = _value(cell, "w:tcPr/w:vMerge")
                if merge not in (None, "restart") and len(cells) < len(above):
                    cells.append(above[len(cells)])
                else:
                    cells.append(" ".join(part.text for part in self.parts(cell)))
                span = _number(_value(cell, "w:tcPr/w:gridSpan"), 1)
                cells += cells[-1:] * (min(span, _MOST_COLUMNS) - 1)
            above = cells
            # A title across the whole table is one cell.
            yield cells[: 1 if len(row) == 1 else None]


def _within(parent: Element, name: str) -> Iterator[Element]:
    """The rows of a table or the cells of a row, through the controls that may wrap them."""
    for child in parent:
        if child.tag != qn(name):
            yield from _within(child, name)
        elif child.find("w:trPr/w:del", _W) is None:
            yield child


def _texts(parent: Element, boxes: list[Element]) -> Iterator[str]:
    for child in parent:
        if child.tag in _TEXTS:
            yield child.text or ""
        elif child.tag in _SIGNS:
            yield _SIGNS[child.tag]
        elif child.tag == _TEXT_BOX:
            boxes.append(child)
        elif child.tag == _RUN and _value(child, "w:rPr/w:vanish") not in (None, *_OFF):
            continue
        elif child.tag not in _UNSEEN:
            yield from _texts(child, boxes)


class _Lists:
    """Word's automatic numbers, which are not in the text (ECMA-376, 17.9)."""

    def __init__(self, xml: bytes | None) -> None:
        self._levels: dict[str, dict[int, Element]] = {}
        self._families: dict[str, str] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        if not xml:
            return
        root = parse_xml(xml)
        for family in root.iter(qn("w:abstractNum")):
            self._levels[family.get(qn("w:abstractNumId"))] = {
                _number(level.get(qn("w:ilvl")), 0): level for level in family.iter(qn("w:lvl"))
            }
        for each in root.iter(qn("w:num")):
            self._families[each.get(qn("w:numId"))] = _value(each, "w:abstractNumId") or ""
            for override in each.iter(qn("w:lvlOverride")):
                if start := _value(override, "w:startOverride"):
                    key = (each.get(qn("w:numId")), _number(override.get(qn("w:ilvl")), 0))
                    self._restarts[key] = _number(start, 1)

    def label(self, list_id: str | None, depth: int) -> str | None:
        """The next label of a list: empty for a bullet, and None for what is in no list."""
        family = self._families.get(list_id or "", "")
        levels = self._levels.get(family, {})
        if depth not in levels:
            return None
        counts = self._counts[family]
        first = _number(_value(levels[depth], "w:start"), 1)
        following = counts.get(depth, first - 1) + 1
        counts[depth] = self._restarts.pop((list_id or "", depth), following)
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]
        if _value(levels[depth], "w:numFmt") == "bullet":
            return ""

        def numeral(place: re.Match[str]) -> str:
            level = int(place[1]) - 1
            return _numeral(counts.get(level, 1), _value(levels.get(level), "w:numFmt") or "")

        return re.sub(r"%(\d)", numeral, _value(levels[depth], "w:lvlText") or "")


def _numeral(number: int, form: str) -> str:
    if (letters := _ALPHABETS.get(form)) and 0 < number <= len(letters):
        return letters[number - 1]
    if form.endswith("Roman") and 0 < number < 40:
        roman = "X" * (number // 10) + _ROMAN_UNITS[number % 10]
        return roman.lower() if form.startswith("lower") else roman
    return str(number)

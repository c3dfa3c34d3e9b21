"""Pages of a PDF sketched as text, so that any change to the text is another layout.

A character is a glyph, drawn from right to left. A space parts words, and a tab cells. Besides:
    |  an upright rule beside this line     _  a level rule under it
    ^  back to the top, in a new column     <  back by half an em, over what is there
    +  larger type     ~  smaller type      *  bold, or not      a form feed  a new page
"""

import re

from refreshd.refresh.page.formats.pdf.sheet import Rule, Sheet, Word

_WIDTH, _HEIGHT, _MARGIN = 595.0, 842.0, 50.0
_TOKEN = re.compile(r"[^\s|_^<+~*]+|.", re.DOTALL)


def sketched_sheets(text: str) -> list[Sheet]:
    return [_sheet(number, page) for number, page in enumerate(text.split("\f"), 1)]


def _sheet(number: int, text: str) -> Sheet:
    sheet = Sheet(number, _WIDTH, _HEIGHT, [])
    x = start = reach = _WIDTH - _MARGIN
    y, size, bold = _MARGIN, 10.0, False
    for token in _TOKEN.findall(text):
        match token:
            case "\n":
                x, y = start, y + 1.4 * size
            case "\t":
                x -= x % 60 or 60
            case "^":
                x = start = reach - 2 * size
                y = _MARGIN
            case "|":
                sheet.upright_rules.append(Rule(x, y - size, y + 0.4 * size))
            case "_":
                sheet.level_rules.append(Rule(y + 0.4 * size, x, start))
            case "<":
                x += size / 2
            case "+" | "~":
                size = min(max(size * (1.3 if token == "+" else 1 / 1.3), 0.5), 200)
            case "*":
                bold = not bold
            case _ if token.isspace():
                x -= 0.3 * size
            case _:
                left, drawn = x - len(token) * size / 2, len(sheet.words)
                sheet.words.append(Word(left, x, y, size, bold, (), tuple(token[::-1]), drawn))
                x, reach = left, min(reach, left)
    sheet.height = max(_HEIGHT, y + _MARGIN)
    return sheet

"""A PDF from its bytes to its paragraphs."""

import re
from collections import Counter

from ...findings import Verdict
from ..file_text import FileText, Host, NoOcr, Unreadable, within_limits
from .drawing import read_sheet
from .file import PdfFile
from .layout import columns_of
from .mending import mend
from .paragraphs import paragraphs
from .recognised import recognised_sheet
from .running_heads import drop_running_heads
from .sheet import Sheet, Word
from .spelling import UNKNOWN, is_garbled, word_text
from .symbols import Face, Symbol, Symbols

# Shares of a page's words that are garbled: from which OCR is better, and nothing is better.
_WORTH_OCR, _WORTHLESS = 0.1, 0.4
# A scan may bear a stamp, a page number or the scanner's name as text.
_FEW_WORDS = 15
_DAY = re.compile(r"(?:D:)?((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])")


def read_pdf(body: bytes, host: Host | None = None) -> FileText:
    document = PdfFile(body)
    symbols, sheets = Symbols(), []
    for page in document.sound_pages():
        if host:
            host.turn_page()
        sheets.append(read_sheet(page, symbols))
    spellings = Counter(word.symbols for sheet in sheets for word in _all_words(sheet))
    illegible = mend(symbols.all, spellings)

    unread: dict[str, list[int]] = {}
    ocr, legible = False, 0
    for index, sheet in enumerate(sheets):
        garbled = _spell_out(sheet, symbols.all, illegible)
        if garbled > _WORTH_OCR or (sheet.pictured and len(sheet.words) < _FEW_WORDS):
            try:
                seen = _recognise(sheet, host)
            except NoOcr as why:
                unread.setdefault(str(why), []).append(sheet.number)
                if garbled > _WORTHLESS:
                    sheet.words, sheet.sideways = [], []
                if sheet.pictured and len(sheet.words) < _FEW_WORDS:
                    continue
            else:
                if garbled > _WORTH_OCR or _length(seen) > 2 * _length(sheet):
                    sheets[index], ocr = seen, ocr or bool(seen.words)
        legible += bool(sheets[index].words)
    if unread and not legible:
        reason = f"the PDF has no text layer that can be read, and {next(iter(unread))}"
        raise Unreadable(Verdict.NEEDS_OCR, reason)

    drop_running_heads(sheets)
    columns = []
    for sheet in sheets:
        if host:
            host.turn_page()
        columns += columns_of(sheet)
    problems = tuple(
        f"{_pages(numbers)} not be read in full from the text layer, and {why}"
        for why, numbers in unread.items()
    )
    title, author, changed = map(document.fact, ("Title", "Author", "ModDate"))
    modified = "-".join(day.groups()) if (day := _DAY.match(changed)) else None
    parts = within_limits(paragraphs(columns))
    return FileText(parts, title, author, modified, ocr=ocr, problems=problems)


def _all_words(sheet: Sheet) -> list[Word]:
    return [word for words in (sheet.words, *sheet.sideways) for word in words]


def _length(sheet: Sheet) -> int:
    return sum(len(unit) for word in sheet.words for unit in word.units)


def _spell_out(sheet: Sheet, symbols: list[Symbol], illegible: set[Face]) -> float:
    """Give words their text, and drop those that have none. Returns the share that is garbled."""
    garbled = total = 0
    for word in _all_words(sheet):
        own = [symbols[number] for number in word.symbols]
        texts = [UNKNOWN if s.text is None and not s.is_mark else s.text for s in own]
        is_lost = UNKNOWN in texts and not any(text and text.isalnum() for text in texts)
        if not is_lost and not any(symbol.face in illegible for symbol in own):
            word.units = tuple(filter(None, texts))
        if len(own) > 1 or own[0].face in illegible:
            total += 1
            garbled += not word.units or is_garbled(word_text(word.units))
    sheet.words, *sheet.sideways = (
        [word for word in words if word.units] for words in (sheet.words, *sheet.sideways)
    )
    return garbled / total if total else 0.0


def _recognise(sheet: Sheet, host: Host | None) -> Sheet:
    if host is None:
        raise NoOcr("OCR is not in use")
    host.turn_page()
    if (seen := recognised_sheet(host.recognise(sheet.number), sheet)) is None:
        raise NoOcr("OCR could not make it out")
    return seen


def _pages(numbers: list[int]) -> str:
    listed = ", ".join(map(str, numbers[:8]))
    more = f" and {len(numbers) - 8:,} more" if len(numbers) > 8 else ""
    return f"page{'s' * (len(numbers) > 1)} {listed}{more} could"

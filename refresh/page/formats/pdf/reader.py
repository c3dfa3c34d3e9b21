"""A PDF from its bytes to its paragraphs."""

import logging
import re
import zlib
from collections import Counter
from typing import Any

import playa
from playa.exceptions import PDFEncryptionError
from playa.font import Font
from playa.page import Page
from playa.pdftypes import LITERALS_FLATE_DECODE, ContentStream, resolve1
from playa.utils import decode_text

from ...findings import Verdict
from ..file_text import FileText, Host, NoOcr, Unreadable, within_limits
from .drawing import read_sheet
from .layout import columns_of
from .mending import mend
from .paragraphs import paragraphs
from .recognised import recognised_sheet
from .running_heads import drop_running_heads
from .sheet import Sheet, Word
from .spelling import UNKNOWN, is_garbled, word_text
from .symbols import Face, Symbol, Symbols

MAX_PAGES = 2_000
MAX_PAGE_BYTES = 50_000_000
"""Of one page's drawing commands, unpacked."""

# Shares of a page's words that are garbled: from which OCR is better, and nothing is better.
_WORTH_OCR, _WORTHLESS = 0.1, 0.4
# A scan may bear a stamp, a page number or the scanner's name as text.
_FEW_WORDS = 15
_OBJECT = re.compile(rb"\d \d obj\b")
_DAY = re.compile(r"(?:D:)?((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])")

# They log each flaw that they get round, and real files have thousands.
for _library in ("playa", "fontTools"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


class _Document(playa.Document):
    def get_font(self, objid: int = 0, spec: dict[str, Any] | None = None) -> Font:
        try:
            return super().get_font(objid, spec)
        except Exception:
            # playa gives a font up if its map is damaged, or it has none and a cmap of format 12.
            return super().get_font(objid, {**(spec or {}), "ToUnicode": ContentStream({}, b"")})


def read_pdf(body: bytes, host: Host | None = None) -> FileText:
    document = _open(body)
    symbols, sheets = Symbols(), []
    for page in document.pages:
        if host:
            host.turn_page()
        _check_contents(page)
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
    title, author, changed = (_property(document, key) for key in ("Title", "Author", "ModDate"))
    modified = "-".join(day.groups()) if (day := _DAY.match(changed)) else None
    parts = within_limits(paragraphs(columns))
    return FileText(parts, title, author, modified, ocr=ocr, problems=problems)


def _open(body: bytes) -> playa.Document:
    if b"%PDF-" not in body[:1024]:
        raise Unreadable(Verdict.BROKEN, "the file is not a PDF")
    # The parser would make do with the pages that came, and the rest would seem deleted.
    if (end := body.rfind(b"%%EOF")) < 0 or _OBJECT.search(body, end):
        raise Unreadable(Verdict.BROKEN, "the PDF is cut off")
    try:
        document = _Document(body)
    except PDFEncryptionError:
        raise Unreadable(Verdict.ENCRYPTED, "the PDF needs a password") from None
    tree = resolve1(document.catalog.get("Pages"))
    stated = resolve1(tree.get("Count")) if isinstance(tree, dict) else None
    stated = stated if isinstance(stated, int) else 0
    if (count := stated if stated > MAX_PAGES else len(document.pages)) > MAX_PAGES:
        reason = f"the PDF has {count:,} pages; the limit is {MAX_PAGES:,}"
        raise Unreadable(Verdict.TOO_COMPLEX, reason)
    if count < max(stated, 1):
        raise Unreadable(Verdict.BROKEN, "the PDF is damaged: pages are missing")
    return document


def _check_contents(page: Page) -> None:
    """The parser passes over damage, and gives the part of the page that came before it."""
    damaged = Unreadable(Verdict.BROKEN, f"page {page.page_idx + 1} of the PDF is damaged")
    contents = page.attrs.get("Contents", [])
    listed = resolve1(contents)
    for stream in map(resolve1, listed if isinstance(listed, list) else [contents]):
        if not isinstance(stream, ContentStream):
            raise damaged
        if [name for name, _ in stream.get_filters()[:1] if name in LITERALS_FLATE_DECODE]:
            packed = stream.rawdata
            if stream.decipher:
                packed = stream.decipher(stream.objid or 0, stream.genno or 0, packed, stream.attrs)
            if not _inflates(packed, page.page_idx + 1):
                raise damaged


def _inflates(packed: bytes, page: int) -> bool:
    inflater = zlib.decompressobj()
    try:
        if len(inflater.decompress(packed, MAX_PAGE_BYTES + 1)) > MAX_PAGE_BYTES:
            reason = f"page {page} unpacks to over {MAX_PAGE_BYTES // 10**6} MB"
            raise Unreadable(Verdict.TOO_COMPLEX, reason)
    except zlib.error:
        return False
    # Some programs leave the checksum out, or flush the stream and never close it.
    if inflater.eof or not packed.strip() or b"\0\0\xff\xff" in packed[-6:]:
        return True
    unchecked = zlib.decompressobj(-zlib.MAX_WBITS)
    unchecked.decompress(packed[2:])
    return unchecked.eof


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


def _property(document: playa.Document, key: str) -> str:
    info = resolve1(document.trailer.get("Info"))
    value = resolve1(info.get(key)) if isinstance(info, dict) else None
    return decode_text(value) if isinstance(value, bytes) else ""

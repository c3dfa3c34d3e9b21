"""Opening a PDF, and refusing one that is damaged.

The parser passes over damage and gives what is left, which would pass for an edit.
"""

import logging
import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, TypeGuard

import playa
from playa.exceptions import PDFEncryptionError
from playa.font import Font
from playa.page import Page
from playa.pdftypes import LITERALS_FLATE_DECODE, ContentStream, resolve1
from playa.utils import decode_text

from ...findings import Verdict
from ..file_text import Unreadable

MAX_PAGES = 2_000
MAX_STREAM_BYTES = 50_000_000
"""Of one font, or one page's drawing commands, unpacked."""

_OBJECT = re.compile(rb"\d \d obj\b")

# They log each flaw that they get round, and real files have thousands.
for _library in ("playa", "fontTools"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


def is_stream(value: object) -> TypeGuard[ContentStream]:
    """Compiled, that class shares its caches with Mapping, so `isinstance` may pass a dict."""
    return type(value) is ContentStream


class PdfFile(playa.Document):
    def __init__(self, body: bytes) -> None:
        if b"%PDF-" not in body[:1024]:
            raise Unreadable(Verdict.BROKEN, "the file is not a PDF")
        if (end := body.rfind(b"%%EOF")) < 0 or _OBJECT.search(body, end):
            raise Unreadable(Verdict.BROKEN, "the PDF is cut off")
        self._checked: set[int] = set()
        self._fault: Unreadable | None = None
        try:
            super().__init__(body)
        except PDFEncryptionError:
            raise Unreadable(Verdict.ENCRYPTED, "the PDF needs a password") from None

    def sound_pages(self) -> Iterator[Page]:
        """Raises, after a page, if anything that it took to read that page was damaged."""
        tree = resolve1(self.catalog.get("Pages"))
        stated = resolve1(tree.get("Count")) if isinstance(tree, dict) else None
        stated = stated if isinstance(stated, int) else 0
        if (count := stated if stated > MAX_PAGES else len(self.pages)) > MAX_PAGES:
            reason = f"the PDF has {count:,} pages; the limit is {MAX_PAGES:,}"
            raise Unreadable(Verdict.TOO_COMPLEX, reason)
        if count < max(stated, 1):
            raise Unreadable(Verdict.BROKEN, "the PDF is damaged: pages are missing")
        for number, page in enumerate(self.pages, 1):
            contents = resolve1(page.attrs.get("Contents", []))
            streams = map(resolve1, contents if isinstance(contents, list) else [contents])
            is_whole = all(is_stream(stream) for stream in streams)
            if is_whole and not self._fault:
                yield page
            if self._fault or not is_whole:
                fault = self._fault or Unreadable(Verdict.BROKEN, "is damaged")
                raise Unreadable(fault.verdict, f"page {number} of the PDF {fault}")

    def fact(self, key: str) -> str:
        """Such as `Title`, from the information dictionary."""
        info = resolve1(self.trailer.get("Info"))
        value = resolve1(info.get(key)) if isinstance(info, dict) else None
        return decode_text(value) if isinstance(value, bytes) else ""

    def __getitem__(self, objid: int) -> Any:
        found = super().__getitem__(objid)
        if is_stream(found) and objid not in self._checked:
            self._checked.add(objid)
            # Kept for later, since the parser would catch it and carry on.
            self._fault = self._fault or _fault_of(found)
            if self._fault:
                found.rawdata = b""
        return found

    def get_font(self, objid: int = 0, spec: dict[str, Any] | None = None) -> Font:
        try:
            font = super().get_font(objid, spec)
        except Exception:
            # playa gives a font up if its map is malformed, or it has none and a cmap of format 12.
            font = super().get_font(objid, {**(spec or {}), "ToUnicode": ContentStream({}, b"")})
        if "decode" not in vars(font):
            # Each string is decoded twice, and many programs draw a glyph at a time.
            vars(font)["decode"] = lru_cache(maxsize=1024)(partial(_decoded, font.decode))
        return font


def _decoded(
    decode: Callable[[bytes], Iterable[tuple[int, str]]], string: bytes
) -> list[tuple[int, str]]:
    try:
        return list(decode(string))
    except struct.error:
        # playa fails on a stray byte after the codes of a two-byte font.
        return list(decode(string[:-1]))


def _fault_of(stream: ContentStream) -> Unreadable | None:
    filters = [name for name, _ in stream.get_filters()]
    is_image = getattr(stream.get("Subtype"), "name", None) == "Image"
    if is_image or not filters or filters[0] not in LITERALS_FLATE_DECODE:
        return None
    packed, inflater = stream.rawdata, zlib.decompressobj()
    if stream.decipher:
        packed = stream.decipher(stream.objid or 0, stream.genno or 0, packed, stream.attrs)
    try:
        if len(inflater.decompress(packed, MAX_STREAM_BYTES + 1)) > MAX_STREAM_BYTES:
            reason = f"unpacks to over {MAX_STREAM_BYTES // 10**6} MB, which is the limit"
            return Unreadable(Verdict.TOO_COMPLEX, reason)
        # Some programs flush a stream and never close it, or leave its checksum out.
        if inflater.eof or not packed.strip() or b"\0\0\xff\xff" in packed[-6:]:
            return None
        (unchecked := zlib.decompressobj(-zlib.MAX_WBITS)).decompress(packed[2:])
        if unchecked.eof:
            return None
    except zlib.error:
        pass
    return Unreadable(Verdict.BROKEN, "is damaged")

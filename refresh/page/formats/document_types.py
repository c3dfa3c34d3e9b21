"""The formats of documents, and how each is told. The fetcher asks this too."""

import re
from enum import Enum
from urllib.parse import urlsplit

from msgspec import Struct

_OFFICE = "application/vnd.openxmlformats-officedocument"
# What servers say of a file that they know nothing about.
_VAGUE = re.compile(r"|text/plain|.*(?:octet-stream|download|unknown|binary|zip|zip-compressed)")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]")
# Scripts that serve a PDF often print a blank line or a warning first, which viewers pass over.
_PDF = re.compile(rb"%PDF-\d\.\d")
_PDF_START = 1024
_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OFFICE_PART = re.compile(rb"\[Content_Types\]|_rels/|docProps/|word/|xl/")


class _Signs(Struct, frozen=True):
    labels: tuple[str, ...]
    """The registered media type comes first."""
    extensions: tuple[str, ...]


class Format(Enum):
    PDF = _Signs(("application/pdf", "application/x-pdf"), ("pdf",))
    DOCX = _Signs((f"{_OFFICE}.wordprocessingml.document", "application/msword"), ("docx",))
    XLSX = _Signs((f"{_OFFICE}.spreadsheetml.sheet", "application/vnd.ms-excel"), ("xlsx", "xlsm"))
    CSV = _Signs(
        ("text/csv", "application/csv", "text/comma-separated-values", "text/tab-separated-values"),
        ("csv", "tsv"),
    )
    JSON = _Signs(("application/json", "text/json"), ("json",))

    @property
    def media_type(self) -> str:
        return self.value.labels[0]


def named_format(url: str) -> Format | None:
    """The format that a URL's or a file's name promises."""
    extension = urlsplit(url).path.partition(";")[0].rpartition(".")[2].lower()
    return next((each for each in Format if extension in each.value.extensions), None)


def format_of(body: bytes, content_type: str | None, url: str) -> Format | None:
    """None for what is no document. The start of the body will do, but for DOCX against XLSX."""
    label = re.split("[;,]", content_type or "")[0].strip().lower()
    labelled = next((each for each in Format if label in each.value.labels), None)
    named = named_format(url)
    if _is_pdf(body, Format.PDF in (labelled, named)):
        return Format.PDF
    office = next((each for each in (named, labelled) if each in (Format.DOCX, Format.XLSX)), None)
    if body.startswith(_ZIP):
        for part, each in ((b"word/document", Format.DOCX), (b"xl/workbook", Format.XLSX)):
            if part in body[-65_536:]:
                return each
        is_cut = b"PK\x05\x06" not in body[-65_536:]
        return office or (Format.DOCX if is_cut and _OFFICE_PART.match(body, 30) else None)
    if body.startswith(_COMPOUND_FILE):
        # The container of the old .doc and .xls also holds the new formats once they are encrypted.
        return named if named is office else None
    if _MARKUP.match(body):
        return None
    if labelled in (Format.CSV, Format.JSON):
        return labelled
    if label.endswith("+json"):
        return Format.JSON
    # Windows servers label CSV as Excel's.
    if named in (Format.CSV, Format.JSON) and (_VAGUE.fullmatch(label) or labelled):
        return named
    # An error message in a document's place is to be refused, and not read as plain text.
    promised = labelled or named
    return promised if promised in (Format.PDF, Format.DOCX, Format.XLSX) else None


def _is_pdf(body: bytes, is_expected: bool) -> bool:
    found = _PDF.search(body, 0, _PDF_START)
    return found is not None and (
        is_expected or not body[: found.start()].strip(b"\xef\xbb\xbf \t\r\n")
    )

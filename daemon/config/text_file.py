"""Reading a text file as editors, Windows and spreadsheets really save it."""

import codecs
import re
from pathlib import Path

from ..errors import UsageError

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WIDE = re.compile(rb"(?:[\n\r -~]\0){3}")  # ASCII in UTF-16
_NARROW_TAIL = re.compile(rb"\n\0([^\0]+\n)\Z")
_NOT_TEXT = (
    (b"PK\x03\x04", "an Office document or a ZIP archive"),
    (b"\xd0\xcf\x11\xe0", "an Office document"),
    (b"{\\rtf", "rich text"),
    (b"%PDF-", "a PDF"),
    (b"\x1f\x8b", "compressed"),
)
_END_OF_FILE = "\N{SUBSTITUTE}"  # left by `copy a+b` on Windows
_BINARY = re.compile("[\x00-\x08\x0e-\x1f]")
_LINE_END = re.compile("\r{1,3}\n|[\r\N{LINE SEPARATOR}\N{PARAGRAPH SEPARATOR}]")
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # copied along from a Markdown page


def read_text(path: str | Path) -> str:
    """The file's text, with "\\n" line ends and no byte-order marks."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    for start, what in _NOT_TEXT:
        if data.startswith(start):
            raise UsageError(f"{path} is {what}; save it as plain text")
    try:
        text = _decode(data).rstrip("\0" + _END_OF_FILE)
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is damaged {error.encoding}; save it again as UTF-8") from None
    if len(_BINARY.findall(text)) > 1 + len(text) // 50:
        raise UsageError(f"{path} is not a text file")
    text = _LINE_END.sub("\n", text).replace("\N{ZERO WIDTH NO-BREAK SPACE}", "")
    return _FENCE.sub("", text)


def _decode(data: bytes) -> str:
    # A file that two programs have added to can hold two encodings: `>>` appends UTF-16 in
    # Windows PowerShell, and the ANSI code page in cmd.
    if encoding := next((name for mark, name in _MARKS if data.startswith(mark)), None):
        if encoding == "utf-16" and (added := _NARROW_TAIL.search(data[-100_000:])):
            return data[: -len(added[1])].decode(encoding) + _decode(added[1])
        return data.decode(encoding)
    wide = ""
    if found := _WIDE.search(data):
        start = data.rfind(b"\n", 0, max(data.index(0) - 1, 0)) + 1
        little = (found.start() - start) % 2 == 0
        data, wide = data[:start], data[start:].decode("utf-16-le" if little else "utf-16-be")
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    return "".join(map(decode_unlabelled, lines)) + wide


def decode_unlabelled(data: bytes) -> str:
    """UTF-8 if it is that, else what Arabic Windows calls ANSI."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("windows-1256")

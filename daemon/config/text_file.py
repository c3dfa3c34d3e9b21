"""Reading a text file as editors, Windows and spreadsheets really save it."""

import re
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from ...refresh.arabic.garbled import repair
from ..errors import UsageError

_ENCODINGS = ["utf_8", "cp1256", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_NOT_TEXT = (
    (b"PK\x03\x04", "an Office document or a ZIP archive"),
    (b"\xd0\xcf\x11\xe0", "an Office document"),
    (b"{\\rtf", "rich text"),
    (b"%PDF-", "a PDF"),
    (b"\x1f\x8b", "compressed"),
)
_PADDING = "\0\N{SUBSTITUTE}"  # the latter is left by `copy a+b` on Windows
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")
_LINE_END = re.compile("\r{1,3}\n|[\r\N{LINE SEPARATOR}\N{PARAGRAPH SEPARATOR}]")
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # copied along from a Markdown page


def read_bytes(path: str | Path) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def text_of(data: bytes, path: str | Path) -> str:
    """A file's text, with "\\n" line ends and no byte-order marks."""
    for start, what in _NOT_TEXT:
        if data.startswith(start):
            raise UsageError(f"{path} is {what}; save it as plain text")
    # Not preemptive: a site's `charset` setting does not declare the encoding of the file.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    if (reading := min(readings, key=_rank, default=None)) is None:
        raise UsageError(f"{path} is not a text file")
    if line := _foreign_line(reading):
        problem = f"line {line} is in another encoding, or this is not a text file"
        raise UsageError(f"{path}: {problem}; save it as UTF-8")
    text = _LINE_END.sub("\n", str(reading).rstrip(_PADDING))
    return _FENCE.sub("", text.replace("\N{ZERO WIDTH NO-BREAK SPACE}", ""))


def _rank(reading: CharsetMatch) -> tuple[bool, int, int]:
    """The library's own best takes short UTF-8 with a direction mark in it for windows-1256."""
    text = str(reading)
    order = 3 if _is_binary(text) else min(_ENCODINGS.index(reading.encoding), 2)
    return not reading.bom, order, -len(text.encode("ascii", "ignore"))


def _is_binary(text: str) -> bool:
    return len(_CONTROL.findall(text.rstrip(_PADDING))) > 1 + len(text) // 50


def _foreign_line(reading: CharsetMatch) -> int | None:
    """Where another program wrote on: `>>` adds UTF-16 in PowerShell, and ANSI in cmd."""
    if "utf_16" in reading.encoding and (narrow := re.search(rb"[a-z./:]{8}", reading.raw)):
        return reading.raw.count(b"\n", 0, narrow.start()) + 1
    binary, ansi = _is_binary(str(reading)), reading.encoding == "cp1256"
    for number, line in enumerate(str(reading).split("\n"), 1):
        if (binary and _CONTROL.search(line)) or (ansi and repair(line) != line):
            return number
    return None

"""Bytes to text. A label is believed only as far as the bytes bear it out."""

import codecs
import re
from itertools import islice

import cchardet
from msgspec import Struct

from ..arabic.garbled import repair
from ..arabic.letters import arabic_odds
from .text.charsets import (
    ISO_ARABIC,
    UTF8,
    WESTERN,
    WINDOWS_ARABIC,
    declared_encodings,
    encoding_named,
)

_BROKEN = "\N{REPLACEMENT CHARACTER}"
_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32le"),
    (codecs.BOM_UTF32_BE, "utf-32be"),
    (codecs.BOM_UTF16_LE, "utf-16le"),
    (codecs.BOM_UTF16_BE, "utf-16be"),
)
_ARABIC = (WINDOWS_ARABIC, ISO_ARABIC, "cp720", "cp864", "mac-arabic", "mac-farsi")
_ASCII = bytes(range(0x80))
_RUN = re.compile(rb"[\x80-\xff]+")
# An accented letter stands among plain ones; the words of other scripts have none.
_WORD = re.compile(rb"[\x80-\xff](?<![A-Za-z\x80-\xff].)[\x80-\xff]{1,40}+(?![A-Za-z])", re.DOTALL)
_UTF8_WORD = re.compile(rb"[\xd8-\xdb][\x80-\xbf]" * 3)
_SAMPLE_WORDS, _SAMPLE_BYTES = 400, 65_536
# Log odds: what a label is worth, and from where a text is Arabic or is not, whatever its label.
_LABEL, _PLAINLY = 3.0, 20.0


class Decoded(Struct, frozen=True):
    text: str
    encoding: str


def decode(body: bytes, content_type: str | None = None, charset: str | None = None) -> Decoded:
    """The text of any bytes. `charset` overrules labels and guesses, but not evident Unicode."""
    if wide := _wide_encoding(body):
        text, encoding = body.decode(wide, "replace"), wide
    else:
        text, encoding = _narrow(body.removeprefix(codecs.BOM_UTF8), content_type, charset)
    return Decoded(repair(text.removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")), encoding)


def _wide_encoding(body: bytes) -> str | None:
    for mark, encoding in _WIDE_MARKS:
        if body.startswith(mark):
            return encoding
    # In UTF-16, every other byte of ASCII is 0 and of Arabic 6.
    even, odd = (half.count(0) + half.count(6) for half in (body[:512:2], body[1:512:2]))
    if max(even, odd) > max(2, 0.35 * min(len(body), 512), 8 * min(even, odd)):
        return "utf-16be" if even > odd else "utf-16le"
    return None


def _narrow(body: bytes, content_type: str | None, charset: str | None) -> tuple[str, str]:
    if body.isascii():
        # The label still says how the page's links send their queries.
        encoding = _chosen(charset) or next(iter(_labels(body, content_type)), UTF8)
        return body.decode(encoding, "replace"), encoding
    try:
        return body.decode(), UTF8
    except UnicodeDecodeError:
        text = body.decode(UTF8, "replace")
    broken = text.count(_BROKEN) - body.count(_BROKEN.encode())
    sound = len(text) - len(body.translate(None, bytes(range(0x80, 0x100)))) - broken
    labels = _labels(body, content_type)
    # Legacy Arabic makes a well-formed sequence by chance, as before a comma, but seldom.
    is_utf8 = sound >= 2 * broken or (sound >= broken and UTF8 in labels)
    if is_utf8 and _BROKEN * 3 not in text:
        return text, UTF8
    if is_utf8 or _UTF8_WORD.search(body):
        return _mixed(body, labels, _chosen(charset), is_utf8)
    encoding = _chosen(charset) or _legacy_encoding(body, labels)
    return body.decode(encoding, "replace"), encoding


def _labels(body: bytes, content_type: str | None) -> list[str]:
    return [name for name in declared_encodings(body, content_type) if "utf-16" not in name]


def _chosen(charset: str | None) -> str | None:
    if charset is None:
        return None
    try:
        b"\xff".decode(charset, "replace")
    except (LookupError, ValueError):
        return encoding_named(charset)
    return encoding_named(charset) or charset


def _mixed(body: bytes, labels: list[str], chosen: str | None, is_utf8: bool) -> tuple[str, str]:
    """A template in one encoding round articles in another, as a half-done migration leaves."""
    pieces = _RUN.split(body)
    runs: list[bytes] = _RUN.findall(body)
    old = {run for run in set(runs) if _is_legacy(run, is_utf8)}
    legacy = chosen or _legacy_encoding(b" ".join(run for run in runs if run in old), labels)
    if legacy not in _ARABIC:
        encoding = UTF8 if is_utf8 else legacy
        return body.decode(encoding, "replace"), encoding
    text = "".join(
        plain.decode() + run.decode(legacy if run in old else UTF8, "replace")
        for plain, run in zip(pieces, [*runs, b""], strict=True)
    )
    return text, UTF8 if is_utf8 else legacy


def _is_legacy(run: bytes, among_utf8: bool) -> bool:
    text = run.decode(UTF8, "replace")
    broken = text.count(_BROKEN) - run.count(_BROKEN.encode())
    if among_utf8 and broken < 2:
        return False
    return 2 * broken >= len(text) or (not among_utf8 and len(run) == 2 and run[0] > 0xD9)


def _legacy_encoding(body: bytes, labels: list[str]) -> str:
    words = b" ".join(word[0] for word in islice(_WORD.finditer(body), _SAMPLE_WORDS))
    odds = {
        encoding: arabic_odds(words.decode(encoding, "replace")) + _LABEL * (encoding in labels)
        for encoding in (WINDOWS_ARABIC, ISO_ARABIC, *labels)
        if encoding in _ARABIC
    }
    arabic = max(odds, key=odds.__getitem__)
    # These two are what servers and templates say by default, whatever the page holds.
    foreign = next((name for name in labels if name not in (UTF8, WESTERN, *_ARABIC)), None)
    if odds[arabic] > (_PLAINLY if foreign else 0):
        return arabic
    if foreign:
        return foreign
    if arabic in labels and odds[arabic] > -_PLAINLY:
        return arabic
    if not words and labels:
        return UTF8 if labels[0] == UTF8 and _only_cut(body) else WESTERN
    return _guess(body) or (arabic if odds[arabic] > -_PLAINLY and len(words) > 2 else WESTERN)


def _only_cut(body: bytes) -> bool:
    """Whether the one thing wrong with this as UTF-8 is that it stops in mid-character."""
    return _BROKEN not in body.decode(UTF8, "replace")[:-1]


def _guess(body: bytes) -> str | None:
    """uchardet's word, given enough to go on. It knows the scripts that we do not."""
    first = _RUN.search(body)
    start = max(0, first.start() - 256) if first else 0
    sample = body[start : start + _SAMPLE_BYTES]
    if len(sample.translate(None, _ASCII)) < 32:
        return None
    name = encoding_named(cchardet.detect(sample)["encoding"])
    return None if name is None or name.startswith("utf") else name

"""How blobs are compressed, in the store and on the way to it."""

import re
import threading
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import msgspec
import zstandard

T = TypeVar("T")

# What reading a damaged blob raises. Each has a checksum, so damage does not pass for data.
UNREADABLE = (zstandard.ZstdError, msgspec.DecodeError)

# Starts passages that are in windows-1256. MessagePack never uses this byte.
_NARROW = b"\xc1"
_REFERENCE = re.compile(r"&#(\d+);")


class _Codecs(threading.local):
    """zstd contexts are dear to make and may not be shared between threads."""

    def __init__(self) -> None:
        self.quick = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self.tight = zstandard.ZstdCompressor(level=6, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def compress(data: bytes, quick: bool = False) -> bytes:
    return (_codecs.quick if quick else _codecs.tight).compress(data)


def decompress(blob: bytes, dictionary: zstandard.ZstdCompressionDict | None = None) -> bytes:
    codec = _codecs.decompressor if dictionary is None else zstandard.ZstdDecompressor(dictionary)
    try:
        return codec.decompress(blob)
    except (MemoryError, OverflowError) as error:
        # The frame's stated size is allocated before any checksum is read.
        raise zstandard.ZstdError("the frame states an impossible size") from error


def pack(value: Any) -> bytes:
    return compress(msgspec.msgpack.encode(value), quick=True)


def pack_text(passages: Sequence[str]) -> bytes:
    """For `unpack`, as a list. Arabic compresses a seventh better at one byte a letter."""
    plain = msgspec.msgpack.encode(passages)
    lines = "\n".join(each.replace("&", "&#38;").replace("\n", "&#10;") for each in passages)
    narrow = _NARROW + lines.encode("cp1256", "xmlcharrefreplace")
    return compress(narrow if len(narrow) < 0.8 * len(plain) and lines else plain)


def is_sound(blob: bytes) -> bool:
    try:
        decompress(blob)
    except UNREADABLE:
        return False
    return True


def unpack(blob: bytes, kind: type[T]) -> T:
    data = decompress(blob)
    if data.startswith(_NARROW):
        return cast(T, list(map(_unescaped, data[1:].decode("cp1256").split("\n"))))
    return msgspec.msgpack.decode(data, type=kind)


def _unescaped(line: str) -> str:
    return _REFERENCE.sub(lambda found: chr(int(found[1])), line) if "&" in line else line

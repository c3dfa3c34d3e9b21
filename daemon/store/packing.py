"""How blobs are compressed, in the store and on the way to it."""

import threading
from typing import Any, TypeVar

import msgspec
import zstandard

T = TypeVar("T")

# What reading a damaged blob raises. Each has a checksum, so damage does not pass for data.
UNREADABLE = (zstandard.ZstdError, msgspec.DecodeError)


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


def pack(value: Any, quick: bool = True) -> bytes:
    return compress(msgspec.msgpack.encode(value), quick)


def is_sound(blob: bytes) -> bool:
    try:
        decompress(blob)
    except UNREADABLE:
        return False
    return True


def unpack(blob: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(decompress(blob), type=kind)

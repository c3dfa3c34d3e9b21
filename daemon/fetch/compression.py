"""Undoing content codings in bounded memory, and noticing when the data stops short."""

import zlib

import brotli
import zstandard

from .errors import FetchError
from .records import Cause

GZIP_MAGIC = b"\x1f\x8b"
# RFC 9659 allows HTTP no more.
_ZSTD_WINDOW = 8 << 20
_MAX_CODINGS = 3
# Each part copies what follows it, so that thousands of empty ones would take minutes.
_MAX_PARTS = 1000


def _inflate(data: bytes, limit: int, window: int) -> tuple[bytes, bool]:
    plain = b""
    for _ in range(_MAX_PARTS):
        decoder = zlib.decompressobj(window)
        plain += decoder.decompress(data, limit + 1 - len(plain))
        data = decoder.unused_data
        # Junk after the end is common, and browsers ignore it.
        if len(plain) > limit or not data.startswith(GZIP_MAGIC):
            return plain, decoder.eof
    raise zlib.error


def _gzip(data: bytes, limit: int) -> tuple[bytes, bool]:
    if not data.startswith(GZIP_MAGIC):
        return data, not GZIP_MAGIC.startswith(data)
    return _inflate(data, limit, zlib.MAX_WBITS | 16)


def _deflate(data: bytes, limit: int) -> tuple[bytes, bool]:
    try:
        return _inflate(data, limit, zlib.MAX_WBITS | 32)
    except zlib.error:
        return _inflate(data, limit, -zlib.MAX_WBITS)


def _brotli(data: bytes, limit: int) -> tuple[bytes, bool]:
    decoder = brotli.Decompressor()
    return decoder.process(data, output_buffer_limit=limit + 1), decoder.is_finished()


def _zstd(data: bytes, limit: int) -> tuple[bytes, bool]:
    # Only the reader takes a limit, and only the other decoder tells where a frame ends.
    library = zstandard.ZstdDecompressor(max_window_size=_ZSTD_WINDOW)
    with library.stream_reader(data, read_across_frames=True) as reader:
        plain = bytearray()
        while len(plain) <= limit and (piece := reader.read(1 << 18)):
            plain += piece
    if len(plain) > limit:
        return bytes(plain), False
    for _ in range(_MAX_PARTS):
        decoder = library.decompressobj()
        decoder.decompress(data)
        if not (data := decoder.unused_data):
            return bytes(plain), decoder.eof
    raise zstandard.ZstdError


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}


def decompress(data: bytes, content_encoding: str, limit: int) -> tuple[bytes, bool]:
    """The plain bytes, stopping soon after `limit`, and whether the data reached its end.

    Unknown codings are passed over: servers write "UTF-8" and "none" there.
    """
    named = content_encoding.lower().replace(",", " ").split()
    codings = [name for name in named if name in _DECODERS]
    if len(codings) > _MAX_CODINGS:
        raise FetchError(Cause.TOO_LARGE, f"the body is compressed over {_MAX_CODINGS} times")
    whole = True
    for coding in reversed(codings):
        try:
            data, ended = _DECODERS[coding](data, limit)
        except (zlib.error, brotli.error, zstandard.ZstdError):
            raise FetchError(Cause.BAD_RESPONSE, f"the body is not valid {coding}") from None
        whole = whole and ended
        if len(data) > limit:
            break
    return data, whole

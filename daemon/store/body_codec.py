"""Compressing a body against what its site's pages share.

A dictionary is a few whole bodies of the site. It is stored and sent as their frames, each
compressed against those before it, so making one takes no training and no CPU. zstd's checksum is
of the body itself, so a wrong or damaged dictionary gives an error and never other bytes.
"""

import threading
from functools import lru_cache

import zstandard

from . import packing

Frames = tuple[bytes, ...]

# Against a site's other pages this takes under half the CPU of level 6 alone. With zstd's own
# tables for level 5, preparing a dictionary would cost twice as much, to save a further 4%.
_PARAMETERS = zstandard.ZstdCompressionParameters.from_level(
    5, source_size=1 << 20, hash_log=17, search_log=2, write_checksum=1
)
_PREPARED = 24  # of about 1 MB each


class _Dictionary:
    def __init__(self, frames: Frames) -> None:
        content = b""
        for frame in frames:
            content += packing.decompress(frame, _raw(content) if content else None)
        self.content = _raw(content)
        self._lock, self._prepared = threading.Lock(), False

    def prepared(self) -> zstandard.ZstdCompressionDict:
        """With the tables that only compressing needs."""
        with self._lock:
            if not self._prepared:
                self.content.precompute_compress(compression_params=_PARAMETERS)
                self._prepared = True
        return self.content


_dictionary = lru_cache(_PREPARED)(_Dictionary)


def compress(body: bytes, frames: Frames = ()) -> bytes:
    if not frames:
        return packing.compress(body)
    dictionary = _dictionary(frames).prepared()
    codec = zstandard.ZstdCompressor(dict_data=dictionary, compression_params=_PARAMETERS)
    return codec.compress(body)


def decompress(frame: bytes, frames: Frames = ()) -> bytes:
    return packing.decompress(frame, _dictionary(frames).content if frames else None)


def size_of(frame: bytes) -> int:
    """Of the body in it, from its header; 0 if that is damaged."""
    try:
        return zstandard.frame_content_size(frame)
    except zstandard.ZstdError:
        return 0


def _raw(content: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(content, dict_type=zstandard.DICT_TYPE_RAWCONTENT)

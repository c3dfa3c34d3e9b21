"""A report as it crosses the farm.

A page's passages and links are mostly pieces of its body, which travels with them. So the bodies
go first, as they will be stored, and serve as the dictionary that the rest is compressed with.
"""

from collections.abc import Iterator

import msgspec
import zstandard
from msgspec.structs import replace

from ..store.packing import decompress
from .messages import Download, Report, Result, Seen

_LEVEL = 5


def pack_report(report: Report) -> bytes:
    bodies = [download.compressed for result in report.results if (download := _download(result))]
    rest = msgspec.msgpack.encode(_with_bodies(report, iter([b""] * len(bodies))))
    codec = zstandard.ZstdCompressor(_LEVEL, _dictionary(bodies), write_checksum=True)
    return msgspec.msgpack.encode((bodies, codec.compress(rest)))


def unpack_report(payload: bytes) -> Report:
    bodies, packed = msgspec.msgpack.decode(payload, type=tuple[list[bytes], bytes])
    rest = zstandard.ZstdDecompressor(_dictionary(bodies)).decompress(packed)
    return _with_bodies(msgspec.msgpack.decode(rest, type=Report), iter(bodies))


def _download(result: Result) -> Download | None:
    return result.outcome.download if isinstance(result.outcome, Seen) else None


def _with_bodies(report: Report, bodies: Iterator[bytes]) -> Report:
    results = []
    for result in report.results:
        if download := _download(result):
            download = replace(download, compressed=next(bodies))
            result = replace(result, outcome=replace(result.outcome, download=download))
        results.append(result)
    return replace(report, results=results)


def _dictionary(bodies: list[bytes]) -> zstandard.ZstdCompressionDict | None:
    if not bodies:
        return None
    content = b"".join(map(decompress, bodies))
    return zstandard.ZstdCompressionDict(content, dict_type=zstandard.DICT_TYPE_RAWCONTENT)

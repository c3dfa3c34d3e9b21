"""Sitemaps come gzipped or not, whatever their names say, and some are bombs."""

import zlib

_MAGIC = b"\x1f\x8b"
_CHUNK = 4096
# A server may gzip a file that is gzipped already.
_LAYERS = 2


def unpack(body: bytes, limit: int) -> tuple[bytes, str | None]:
    """At most `limit` bytes of the content, and what was wrong with it, if anything."""
    problem = None
    for _ in range(_LAYERS):
        if body.startswith(_MAGIC):
            body, found = _gunzip(body, limit)
            problem = problem or found
    if len(body) > limit:
        return body[:limit], f"it is larger than {limit // 2**20} MB; the rest was not read"
    return body, problem


def _gunzip(body: bytes, limit: int) -> tuple[bytes, str | None]:
    out = bytearray()
    position = 0
    while body.startswith(_MAGIC, position):
        member = zlib.decompressobj(16 + zlib.MAX_WBITS)
        while not member.eof:
            chunk = body[position : position + _CHUNK]
            if not chunk:
                return bytes(out), "its gzip data is cut off"
            before = member.copy()
            try:
                out += member.decompress(chunk, limit + 1 - len(out))
            except zlib.error:
                # zlib gives nothing of a chunk that holds an error, so go up to it by bytes.
                try:
                    for at in range(len(chunk)):
                        out += before.decompress(chunk[at : at + 1])
                except zlib.error:
                    return bytes(out), "its gzip data is damaged"
            if len(out) > limit:
                return bytes(out), None
            position += len(chunk) - len(member.unused_data)
    return bytes(out), None

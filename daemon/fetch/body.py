"""Reading a response's body within its limits."""

from urllib3 import HTTPResponse

from . import media
from .compression import decompress
from .errors import NETWORK_ERRORS, FetchError
from .records import Cause

# Error pages are read only to recognise challenges, and redirects only to keep the connection.
MAX_ERROR_BYTES = 512 * 1024
_CHUNK = 256 * 1024


class Body:
    def __init__(self, raw: HTTPResponse) -> None:
        self._raw = raw
        self._content_type = raw.headers.get("content-type")
        self._coding = raw.headers.get("content-encoding", "")
        self._length: int | None = raw.length_remaining
        self.received = 0
        self._packed = False
        self._drained = self._length == 0

    @property
    def framed(self) -> bool:
        """Whether an early end would be noticed."""
        return self._length is not None or self._raw.chunked or self._packed

    def page(self, limit: int) -> bytes:
        """The whole decoded body, or a FetchError as soon as it is plain that there is none."""
        if self._length == 0:
            return b""
        too_large = FetchError(Cause.TOO_LARGE, f"the body is over {limit:,} bytes")
        if self._length is not None and self._length > limit:
            kind = media.media_type(self._content_type)
            if kind.startswith(("video/", "audio/", "image/")):
                raise FetchError(Cause.UNSUPPORTED_TYPE, f"not a page: {kind}")
            raise too_large
        data = self._read(media.SNIFF_BYTES)
        # A block coding may yield nothing from so little; the second check covers that.
        if not self._drained and (start := decompress(data, self._coding, _CHUNK)[0]):
            self._check_type(start)
        data += self._read(limit + 1 - len(data))
        if len(data) > limit:
            raise too_large
        if not data:
            return b""
        plain, whole = decompress(data, self._coding, limit)
        if len(plain) > limit:
            raise FetchError(Cause.TOO_LARGE, f"the body unpacks to over {limit:,} bytes")
        if not whole:
            raise FetchError(Cause.CUT_OFF, "the compressed body is cut off")
        self._packed = plain is not data
        self._check_type(plain)
        return plain

    def start(self, limit: int) -> bytes:
        """The decoded body, stopping soon after `limit`."""
        data = self._read(limit + 1)
        if not data:
            return b""
        data, whole = decompress(data, self._coding, limit)
        if not whole and len(data) <= limit:
            raise FetchError(Cause.CUT_OFF, "the compressed body is cut off")
        return data

    def _check_type(self, start: bytes) -> None:
        if reason := media.refusal(self._content_type, start[: 8 * media.SNIFF_BYTES]):
            raise FetchError(Cause.UNSUPPORTED_TYPE, reason)

    def _read(self, wanted: int) -> bytes:
        pieces = []
        while wanted > 0 and not self._drained:
            try:
                piece = self._raw.read(min(wanted, _CHUNK), decode_content=False)
            except (*NETWORK_ERRORS, ValueError):
                of = "" if self._length is None else f" of {self._length:,} bytes"
                raise FetchError(Cause.CUT_OFF, f"the body{of} is cut off") from None
            pieces.append(piece)
            wanted -= len(piece)
            self.received += len(piece)
            self._drained = not piece or self.received == self._length
        return b"".join(pieces)

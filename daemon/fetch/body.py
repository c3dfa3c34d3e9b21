"""Reading a response's body within its limits."""

import re

from urllib3 import HTTPResponse

from ...refresh.page.formats.feeds import MAX_BYTES as MAX_LISTING_BYTES
from . import media
from .compression import GZIP_MAGIC, decompress
from .deadline import Deadline
from .errors import NETWORK_ERRORS, FetchError
from .records import Cause

# Error pages are read only to recognise challenges, and redirects only to keep the connection.
MAX_ERROR_BYTES = 512 * 1024
# A gazette of tens of megabytes gets so many times fetch.timeout.
DOCUMENT_PATIENCE = 10
_CHUNK = 256 * 1024
_FIRST_TAG = re.compile(rb"<(?:\w{1,20}:)?(\w+)")
_LISTING_ROOTS = (b"urlset", b"sitemapindex", b"rss", b"feed", b"rdf")


class Body:
    def __init__(self, raw: HTTPResponse, deadline: Deadline) -> None:
        self._deadline = deadline
        self._data = b""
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

    def page(self, limit: int, url: str = "", document_limit: int | None = None) -> bytes:
        """The whole decoded body, or a FetchError as soon as it is plain that there is none.

        A PDF or an office file is refused, unless it has a limit of its own.
        """
        if self._length == 0:
            return b""
        self._fill(media.SNIFF_BYTES)
        # A block coding may yield nothing from so little; the check of the whole covers that.
        start = self._start()
        if document_limit and media.is_document(self._content_type, start, url):
            self._deadline.multiply(DOCUMENT_PATIENCE)
            return self._whole(document_limit, "the document", " (fetch.max_document_bytes)")
        if start and not self._drained:
            self._check_type(start)
        try:
            plain = self._whole(limit)
        except FetchError as error:
            if error.cause is not Cause.TOO_LARGE or not self._is_listing_within_limit():
                raise
            plain = self._whole(max(limit, MAX_LISTING_BYTES))
        if not (document_limit and media.is_document(self._content_type, plain, url)):
            self._check_type(plain)
        return plain

    def whole(self, limit: int) -> bytes:
        """The decoded body, of any type."""
        return self._whole(limit)

    def start(self, limit: int) -> bytes:
        """The decoded body, stopping soon after `limit`."""
        data = self._fill(limit + 1)
        if not data:
            return b""
        data, whole = decompress(data, self._coding, limit)
        if not whole and len(data) <= limit:
            raise FetchError(Cause.CUT_OFF, "the compressed body is cut off")
        return data

    def _start(self) -> bytes:
        return decompress(self._data, self._coding, _CHUNK)[0] if self._data else b""

    def _whole(self, limit: int, subject: str = "the body", setting: str = "") -> bytes:
        if (self._length or 0) > limit or len(data := self._fill(limit + 1)) > limit:
            raise FetchError(Cause.TOO_LARGE, f"{subject} is over {limit:,} bytes{setting}")
        if not data:
            return b""
        plain, whole = decompress(data, self._coding, limit)
        if len(plain) > limit:
            raise FetchError(Cause.TOO_LARGE, f"{subject} unpacks to over {limit:,} bytes{setting}")
        if not whole:
            raise FetchError(Cause.CUT_OFF, "the compressed body is cut off")
        self._packed = plain is not data
        return plain

    def _is_listing_within_limit(self) -> bool:
        """A seed is not known to be a sitemap or a feed until it is seen."""
        if (self._length or 0) > MAX_LISTING_BYTES:
            return False
        if self._length:
            self._fill(_CHUNK)
        start = self._start()
        if start.startswith(GZIP_MAGIC):
            start = decompress(start, "gzip", _CHUNK)[0]
        root = _FIRST_TAG.search(start, 0, _CHUNK)
        return root is not None and root[1].lower() in _LISTING_ROOTS

    def _check_type(self, start: bytes) -> None:
        if reason := media.refusal(self._content_type, start[: 8 * media.SNIFF_BYTES]):
            raise FetchError(Cause.UNSUPPORTED_TYPE, reason)

    def _fill(self, size: int) -> bytes:
        """All that has been read, once that is `size` bytes or the whole body."""
        pieces, wanted = [self._data], size - len(self._data)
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
        self._data = b"".join(pieces)
        return self._data

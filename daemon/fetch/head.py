"""Reading a response's status line and headers.

http.client's own reader allows 6 MB of headers, drops every header after a malformed one, and
takes 103 Early Hints for the answer.
"""

import http.client
import re

from .errors import FetchError
from .records import Cause

MAX_HEAD_BYTES = 128 * 1024
MAX_HEADERS = 500

_STATUS_LINE = re.compile(rb"HTTP/(\d)(?:\.(\d))? +([1-9]\d\d)(?:\s|$)")
_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9a-z]+")
_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f]")
_LENGTH = re.compile("[0-9]{1,18}")


class BoundedResponse(http.client.HTTPResponse):
    _room = MAX_HEAD_BYTES

    def begin(self) -> None:
        self.status = 100
        while self.status < 200:
            self._read_status_line()
            fields = self._read_fields()
        self.code, self.reason = self.status, ""
        self.headers = self.msg = http.client.HTTPMessage()
        for name, value in fields:
            self.msg.set_raw(name, value)
        self._choose_framing(fields)

    def _line(self) -> bytes:
        line = self.fp.readline(self._room + 1)
        self._room -= len(line)
        if self._room < 0:
            raise FetchError(Cause.TOO_LARGE, f"the headers are over {MAX_HEAD_BYTES:,} bytes")
        return line

    def _read_status_line(self) -> None:
        while (line := self._line()).isspace():
            pass
        if not line:
            raise http.client.RemoteDisconnected
        if not (match := _STATUS_LINE.match(line)):
            raise http.client.BadStatusLine("")
        self.version = 10 if match.group(1, 2) == (b"1", b"0") else 11
        self.status = int(match[3])

    def _read_fields(self) -> list[tuple[str, str]]:
        fields: list[tuple[str, str]] = []
        while (line := self._line()) not in (b"\r\n", b"\n"):
            if not line:
                raise FetchError(Cause.CUT_OFF, "the connection closed within the headers")
            # Stripping only ASCII spares raw UTF-8, in which 0x85 and 0xA0 are parts of letters.
            text = _CONTROLS.sub(" ", line.strip().decode("latin-1"))
            if line[0] in b" \t" and fields:
                fields[-1] = (fields[-1][0], f"{fields[-1][1]} {text}")
                continue
            name, colon, value = text.partition(":")
            if colon and _NAME.fullmatch(name := name.rstrip(" \t").lower()):
                fields.append((name, value.strip(" \t")))
            if len(fields) > MAX_HEADERS:
                raise FetchError(Cause.TOO_LARGE, f"there are over {MAX_HEADERS} headers")
        return fields

    def _choose_framing(self, fields: list[tuple[str, str]]) -> None:
        """RFC 9112, section 6.3."""

        def tokens(wanted: str) -> set[str]:
            values = (value for name, value in fields if name == wanted)
            return {token.strip().lower() for value in values for token in value.split(",")}

        bodiless = self.status in (204, 304)
        self.chunked = not bodiless and "chunked" in tokens("transfer-encoding")
        self.chunk_left = None
        self.length = 0 if bodiless else None
        if not bodiless and not self.chunked:
            lengths = {int(text) for text in tokens("content-length") if _LENGTH.fullmatch(text)}
            if len(lengths) > 1:
                raise FetchError(Cause.BAD_RESPONSE, "the answer gives two different lengths")
            self.length = lengths.pop() if lengths else None
        connection = tokens("connection")
        self.will_close = (
            "close" in connection
            or (self.version == 10 and "keep-alive" not in connection)
            or (self.length is None and not self.chunked)
        )
        # The length is settled, and urllib3 would work it out again by other rules.
        del self.msg["content-length"]
        if self.length is not None:
            self.msg.set_raw("content-length", str(self.length))

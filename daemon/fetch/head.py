"""Reading a response's status line and headers.

http.client's own reader allows 6 MB of headers, drops every header after a malformed one, and
takes 103 Early Hints for the answer and a negative chunk size for leave to read without limit.
"""

import http.client
import re
from email.utils import mktime_tz, parsedate_tz

from .errors import FetchError
from .records import Cause

MAX_HEAD_BYTES = 128 * 1024
MAX_HEADERS = 500

_STATUS_LINE = re.compile(rb"HTTP/(\d)(?:\.(\d))? +([1-9]\d\d)(?:\s|$)")
_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9a-z]+")
_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f]")
_LENGTH = re.compile("[0-9]{1,18}")
_CHUNK_SIZE = re.compile(rb"[ \t]*([0-9a-fA-F]{1,16})[ \t]*(?:;.*)?\r?\n")
_MAX_CHUNK_LINE = 4096
_FRAMING = ("content-length", "transfer-encoding", "connection")


def http_date(text: str) -> float | None:
    try:
        parsed = parsedate_tz(text)
        return mktime_tz(parsed) if parsed else None
    except (ValueError, OverflowError, IndexError):
        return None


class BoundedResponse(http.client.HTTPResponse):
    _room = MAX_HEAD_BYTES

    def begin(self) -> None:
        self.status = 100
        while self.status < 200:
            self._read_status_line()
            fields = self._read_fields()
        self.code, self.reason = self.status, ""
        self.headers = self.msg = http.client.HTTPMessage()
        framing: dict[str, set[str]] = {name: set() for name in _FRAMING}
        for name, value in fields:
            if name in framing:
                framing[name].update(map(str.strip, value.lower().split(",")))
            # The length is settled here, and urllib3 would work it out again by other rules.
            if name != "content-length":
                self.msg.set_raw(name, value)
        self._choose_framing(*framing.values())
        if self.length is not None:
            self.msg.set_raw("content-length", str(self.length))

    def _read_next_chunk_size(self) -> int:
        if size := _CHUNK_SIZE.fullmatch(self.fp.readline(_MAX_CHUNK_LINE)):
            return int(size[1], 16)
        raise ValueError("not a chunk size")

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

    def _choose_framing(self, stated: set[str], codings: set[str], connection: set[str]) -> None:
        """RFC 9112, section 6.3."""
        bodiless = self.status in (204, 304)
        self.chunked = not bodiless and "chunked" in codings
        self.chunk_left = None
        self.length = 0 if bodiless else None
        if not bodiless and not self.chunked:
            lengths = {int(text) for text in stated if _LENGTH.fullmatch(text)}
            if len(lengths) > 1:
                raise FetchError(Cause.BAD_RESPONSE, "the answer gives two different lengths")
            self.length = lengths.pop() if lengths else None
        self.will_close = (
            "close" in connection
            or (self.version == 10 and "keep-alive" not in connection)
            or (self.length is None and not self.chunked)
        )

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
_FIELD = re.compile(r"([-!#$%&'*+.^_`|~0-9a-zA-Z]+) *: *(.*)")
_CONTROLS_AS_SPACES = bytes.maketrans(bytes([*range(0x20), 0x7F]), b" " * 0x21)
_LENGTH = re.compile("[0-9]{1,18}")
_CHUNK_SIZE = re.compile(rb"[ \t]*([0-9a-fA-F]{1,16})[ \t]*(?:;.*)?\r?\n")
_MAX_CHUNK_LINE = 4096


def http_date(text: str) -> float | None:
    try:
        parsed = parsedate_tz(text)
        return mktime_tz(parsed) if parsed else None
    except (ValueError, OverflowError, IndexError):
        return None


class BoundedResponse(http.client.HTTPResponse):
    """Names in `msg` are in lower case. Values are the served bytes, decoded as Latin-1."""

    _room = MAX_HEAD_BYTES

    def begin(self) -> None:
        self.status = 100
        while self.status < 200:
            self._read_status_line()
            self._fields = self._read_fields()
        self._choose_framing()
        self.msg = self.headers = http.client.HTTPMessage()
        for name, values in self._fields.items():
            for value in values:
                self.msg.set_raw(name, value)

    def _read_status(self) -> tuple[int, int, str]:
        """How http.client reads a proxy's answer to CONNECT."""
        self._read_status_line()
        if self.status != 200:
            raise FetchError(Cause.PROXY, f"the proxy answered {self.status}")
        return self.version, self.status, self.reason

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
            raise ConnectionError
        if not (match := _STATUS_LINE.match(line)):
            raise http.client.BadStatusLine("")
        self.version = 10 if match.group(1, 2) == (b"1", b"0") else 11
        self.status, self.reason = int(match[3]), ""

    def _read_fields(self) -> dict[str, list[str]]:
        fields: dict[str, list[str]] = {}
        values: list[str] = []
        for _ in range(MAX_HEADERS + 1):
            if (line := self._line()) in (b"\r\n", b"\n"):
                return fields
            if not line:
                raise FetchError(Cause.CUT_OFF, "the connection closed within the headers")
            # Stripping only ASCII spares raw UTF-8, in which 0x85 and 0xA0 are parts of letters.
            text = line.translate(_CONTROLS_AS_SPACES).strip().decode("latin-1")
            if line[0] in b" \t" and values:
                values[-1] += f" {text}"
            elif field := _FIELD.match(text):
                values = fields.setdefault(field[1].lower(), [])
                values.append(field[2])
        raise FetchError(Cause.TOO_LARGE, f"there are over {MAX_HEADERS} headers")

    def _tokens(self, name: str) -> list[str]:
        return " ".join(self._fields.get(name, ())).lower().replace(",", " ").split()

    def _choose_framing(self) -> None:
        """RFC 9112, section 6.3."""
        bodiless = self.status in (204, 304)
        self.chunked = not bodiless and "chunked" in self._tokens("transfer-encoding")
        self.chunk_left = None
        self.length = 0 if bodiless else None
        if not bodiless and not self.chunked:
            lengths = set(map(int, filter(_LENGTH.fullmatch, self._tokens("content-length"))))
            if len(lengths) > 1:
                raise FetchError(Cause.BAD_RESPONSE, "the answer gives two different lengths")
            self.length = lengths.pop() if lengths else None
        # urllib3 reads the length again, and must come to the same.
        self._fields["content-length"] = [] if self.length is None else [str(self.length)]
        connection = self._tokens("connection")
        self.will_close = (
            "close" in connection
            or (self.version == 10 and "keep-alive" not in connection)
            or (self.length is None and not self.chunked)
        )

"""The scripts and styles that a worker has fetched."""

import re
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass

from ..fetch.records import Response

MAX_BYTES = 64_000_000
# Within these bounds, the server's max-age says when one is to be checked again.
SHORTEST, LONGEST = 600.0, 86400.0

_MAX_AGE = re.compile(r"\bmax-age=(\d{1,9})")
# Beside the body, so that empty files are bounded too.
_OVERHEAD = 4096

# The URL, and whether it was fetched as a guest.
Key = tuple[str, bool]


@dataclass(frozen=True)
class Cached:
    response: Response
    expires: float

    @property
    def fresh(self) -> bool:
        return time.monotonic() < self.expires

    @property
    def size(self) -> int:
        return len(self.response.body) + _OVERHEAD


class ScriptCache:
    """The longest unused goes first."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: OrderedDict[Key, Cached] = OrderedDict()
        self._bytes = 0

    def get(self, key: Key) -> Cached | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: Key, response: Response) -> None:
        max_age = _MAX_AGE.search(dict(response.headers).get("cache-control", ""))
        lifetime = min(max(int(max_age[1]) if max_age else 0, SHORTEST), LONGEST)
        entry = Cached(response, time.monotonic() + lifetime)
        with self._lock:
            if old := self._entries.pop(key, None):
                self._bytes -= old.size
            self._entries[key] = entry
            self._bytes += entry.size
            while self._bytes > MAX_BYTES:
                self._bytes -= self._entries.popitem(last=False)[1].size

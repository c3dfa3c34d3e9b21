"""Host names to addresses: cached, and within a deadline."""

import socket
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from ...refresh.urls.parsing import is_address
from .addresses import is_localhost
from .deadline import Deadline
from .errors import FetchError
from .records import Cause

LIFETIME = 300.0
FAILURE_LIFETIME = 5.0
MAX_NAMES = 4096
MAX_PENDING = 64


def pinned_address(host: str, pinned: Mapping[str, str]) -> str | None:
    """What fetch.resolve says of a name; the most specific entry wins."""
    name = host.rstrip(".")
    suffixes = ["." + name, *(name[i:] for i, char in enumerate(name) if char == ".")]
    return next((pinned[key] for key in (name, *suffixes) if key in pinned), None)


def known_addresses(host: str, pinned: Mapping[str, str]) -> list[str]:
    """The addresses that need no lookup: literals, fetch.resolve, and localhost (RFC 6761)."""
    if is_address(host):
        return [host]
    if address := pinned_address(host, pinned):
        return [address]
    return ["127.0.0.1", "::1"] if is_localhost(host) else []


@dataclass
class _Lookup:
    done: threading.Event = field(default_factory=threading.Event)
    addresses: list[str] = field(default_factory=list)
    problem: str = "no address"
    expires: float = float("inf")


class DnsResolver:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lookups: dict[str, _Lookup] = {}
        self._pending = threading.Semaphore(MAX_PENDING)

    def addresses(self, host: str, deadline: Deadline) -> list[str]:
        lookup = self._lookup(host)
        while not lookup.done.wait(min(0.1, deadline.remaining())):
            if not deadline.remaining():
                raise TimeoutError
        if not lookup.addresses:
            raise FetchError(Cause.DNS, f"cannot resolve {host}: {lookup.problem}")
        return lookup.addresses

    def _lookup(self, host: str) -> _Lookup:
        with self._lock:
            lookup = self._lookups.pop(host, None)
            if lookup is None or lookup.expires < time.monotonic():
                if not self._pending.acquire(blocking=False):
                    raise FetchError(Cause.DNS, f"cannot resolve {host}: DNS is not answering")
                lookup = _Lookup()
                # getaddrinfo can't be interrupted, so it gets a thread that can be left behind.
                threading.Thread(target=self._ask, args=(host, lookup), daemon=True).start()
            self._lookups[host] = lookup
            if len(self._lookups) > MAX_NAMES:
                del self._lookups[next(iter(self._lookups))]
            return lookup

    def _ask(self, host: str, lookup: _Lookup) -> None:
        try:
            found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
            lookup.addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        except OSError as error:
            lookup.problem = (error.strerror or "the lookup failed").lower()
        except UnicodeError:
            lookup.problem = "not a valid host name"
        finally:
            lookup.expires = time.monotonic() + (LIFETIME if lookup.addresses else FAILURE_LIFETIME)
            self._pending.release()
            lookup.done.set()

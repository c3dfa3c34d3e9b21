"""What a rendered page was made from. While all of it stays the same, so does the page."""

import random
import re
import time

import zstandard
from msgspec import DecodeError, Struct, msgpack
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from ...refresh.trust import Validators, settled
from ..fetch.records import Failed, Response
from .loader import Loader
from .policy import Wanted

# Scripts also read the clock, so a page is rendered again after so many visits regardless.
MAX_SKIPS = 8
_MAX_RECORD_BYTES = 256 * 1024
# A Unix time or a Math.random() in a query, which is there to get past caches.
_CACHE_BUSTER = re.compile(r"(?<=[?=])(?:(?P<time>\d{13}|\d{10})|0\.\d{10,})(?=&|$)")


class Input(Struct, frozen=True, array_like=True):
    request: Wanted
    # Of the status and body; None if there was no answer, or an error that says nothing of it.
    digest: int | None
    validators: Validators = Validators()

    @classmethod
    def of(cls, request: Wanted, outcome: Response | Failed) -> "Input":
        if isinstance(outcome, Failed) or is_error(outcome):
            return cls(request, None)
        date = dict(outcome.headers).get("date")
        modified = outcome.last_modified and settled(outcome.last_modified, date)
        digest = xxh3_64_intdigest(outcome.body, seed=outcome.status)
        return cls(request, digest, Validators(outcome.etag, modified))


class Rendering(Struct, frozen=True, array_like=True):
    shell: int
    inputs: tuple[Input, ...]
    text_size: int
    time: float
    skips: int = 0

    def dump(self) -> bytes:
        packed = msgpack.encode(self)
        if len(packed) > _MAX_RECORD_BYTES:
            packed = msgpack.encode(replace(self, inputs=(), skips=MAX_SKIPS))
        return zstandard.compress(packed)

    @classmethod
    def load(cls, stored: bytes | None) -> "Rendering | None":
        try:
            return msgpack.decode(zstandard.decompress(stored), type=cls) if stored else None
        except (DecodeError, zstandard.ZstdError):
            return None

    def still_holds(self, shell: int, loader: Loader) -> bool:
        """Asks for each input again, up to the first that differs."""
        if shell != self.shell or self.skips >= MAX_SKIPS or self._names_a_past_day():
            return False
        for known in self.inputs:
            request = replace(known.request, url=self._busted_anew(known.request.url))
            outcome = loader.load(request, known.validators)
            not_modified = isinstance(outcome, Response) and outcome.status == 304
            if not not_modified and Input.of(request, outcome).digest != known.digest:
                return False
        return True

    def _names_a_past_day(self) -> bool:
        """Whether the page asked for the data of its day, and would now ask for another's."""
        day = _day(self.time)
        asked = (each.request.url.encode() + (each.request.body or b"") for each in self.inputs)
        return day != _day(time.time()) and any(day in each for each in asked)

    def _busted_anew(self, url: str) -> str:
        def anew(found: re.Match[str]) -> str:
            if not found["time"]:
                return f"{random.random():.16f}"
            now = str(time.time_ns())[: len(found[0])]
            return now if _is_near(found["time"], self.time) else found[0]

        return _CACHE_BUSTER.sub(anew, url)


def is_error(response: Response) -> bool:
    """That a thing is not there is an answer like any other."""
    return response.status >= 400 and response.status not in (404, 410)


def without_cache_busters(url: str) -> str:
    def blank(found: re.Match[str]) -> str:
        return "" if not found["time"] or _is_near(found["time"], time.time()) else found[0]

    return _CACHE_BUSTER.sub(blank, url)


def _is_near(digits: str, moment: float) -> bool:
    return abs(int(digits[:10]) - moment) < 900


def _day(moment: float) -> bytes:
    return time.strftime("%Y-%m-%d", time.gmtime(moment)).encode()

"""A daemon's fixed share of the registered domains, where several run from one settings file."""

import re
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ...refresh.arabic.fold import ascii_digits
from ...refresh.urls.parsing import registered_domain
from ..atomic import replacing
from ..errors import RefreshdError, UsageError

# In the store's folder, so that a command which lacks the setting does not take every seed.
SHARD_FILE = "shard"
_MOST = 1024


class Shard(NamedTuple):
    number: int
    total: int

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"

    def holder(self, site: str) -> "Shard":
        """The one among these shards that a site belongs to."""
        if self.total == 1:
            return self
        return Shard(_number_of(registered_domain(site), self.total), self.total)


WHOLE = Shard(1, 1)


@lru_cache(maxsize=4096)
def _number_of(domain: str, total: int) -> int:
    """Rendezvous hashing: a new shard takes its share from each of the others, and no more moves.

    Stores depend on it, so it never changes.
    """
    return max(range(1, total + 1), key=lambda n: sha256(f"{n} {domain}".encode()).digest())


def parse_shard(text: str | None) -> Shard:
    """Raises ValueError."""
    if text is None or text.lower() in ("off", "false"):
        return WHOLE
    found = re.fullmatch(r"(\d{1,4}) */ *(\d{1,4})", ascii_digits(text))
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= _MOST:
        raise ValueError(
            f'must be "N/COUNT", as "2/4", with N from 1 and COUNT up to {_MOST}; or "off"'
        )
    return Shard(int(found[1]), int(found[2]))


def remembered_shard(store: str) -> str | None:
    path = Path(store, SHARD_FILE)
    try:
        return str(parse_shard(path.read_text().strip()))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    except (OSError, ValueError):
        raise UsageError(f"{path} names no shard; delete it, and set crawl.shard") from None


def check_shard(store: str, shard: Shard) -> None:
    """Another number of the same count has none of this store's domains: that is a slip."""
    last = parse_shard(remembered_shard(store))
    if last.total == shard.total and last != shard:
        raise UsageError(
            f"the store {store} is of shard {last}, not {shard}; each shard needs its own store"
        )


def remember_shard(store: str, shard: Shard) -> None:
    """For the store's writer."""
    check_shard(store, shard)
    if shard == parse_shard(remembered_shard(store)):
        return
    try:
        with replacing(Path(store, SHARD_FILE)) as file:
            file.write(f"{shard}\n".encode())
    except OSError as error:
        raise RefreshdError(f"cannot write to the store {store}: {error.strerror}") from error

"""What one visit leaves for the next, so that most visits settle without the stored body."""

import unicodedata
from functools import cache, lru_cache
from importlib.resources import files

import selectolax
from msgspec import DecodeError, Struct, msgpack
from xxhash import xxh3_64, xxh32_intdigest

from .findings import Rules
from .plan import Plan


class Memo(Struct, frozen=True, array_like=True):
    """Digests of the page at several depths, and what has been learned of it."""

    recipe: int
    digest: bytes
    """Of the compared text. It alone says whether the page changed."""
    body: int
    size: int
    """Characters of content."""
    plan: Plan | None = None
    """None for what is not HTML, which needs none of the fields below."""
    visible: int = 0
    selected: int = 0
    """Of the content as written, before masking and folding."""
    fringe: int = 0
    """Of that part of the compared text which may prove to rotate."""
    count: int = 0
    """How many passages are compared."""
    left_out: bytes = b""
    """Marks of the prose that the plan leaves out."""
    strikes: dict[int, int] = {}
    """For slots of the fringe, on how many visits in a row each has been replaced."""
    shortfalls: int = 0
    """On how many visits in a row most of the content has been missing."""

    def dump(self) -> bytes:
        return msgpack.encode(self)


_DECODER = msgpack.Decoder(Memo)


def load_memo(stored: bytes) -> Memo | None:
    """None for one that another release wrote in another form."""
    try:
        return _DECODER.decode(stored)
    except DecodeError:
        return None


@lru_cache(maxsize=1024)
def recipe_of(rules: Rules) -> int:
    """Differs whenever the same body and plan might give another text."""
    return xxh32_intdigest(msgpack.encode(rules), reader_version())


@cache
def reader_version() -> int:
    """A digest of the code that reads pages, since a number is forgotten when it matters."""
    digest = xxh3_64(f"{selectolax.__version__} {unicodedata.unidata_version}".encode())
    here = __name__.rpartition(".")[0]
    for package in (here, f"{here.rpartition('.')[0]}.arabic"):
        for file in sorted(files(package).iterdir(), key=lambda file: file.name):
            if file.name.endswith((".py", ".toml", ".txt")):
                digest.update(file.read_bytes())
    return digest.intdigest() & 0xFFFFFFFF

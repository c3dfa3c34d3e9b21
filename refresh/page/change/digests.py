"""What one visit leaves for the next, so that most visits settle without the stored body."""

from msgspec import DecodeError, Struct, msgpack

from ..content.plan import Plan


class PageDigests(Struct, frozen=True, array_like=True):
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
    peripheral: int = 0
    """Of that part of the compared text which may prove to rotate."""
    count: int = 0
    """How many passages are compared."""
    excluded: bytes = b""
    """Marks of the prose that the plan leaves out."""
    replacements: dict[int, int] = {}
    """For peripheral slots, on how many visits in a row each has been replaced."""
    shortfalls: int = 0
    """On how many visits in a row most of the content has been missing."""
    fields: int = 0
    """Of the date, the author, the main image and the attachments."""
    comments: int = 0
    terms: int = 0
    """Of the licence and the opt-outs."""

    def dump(self) -> bytes:
        return msgpack.encode(self)


_DECODER = msgpack.Decoder(PageDigests)


def load_digests(stored: bytes) -> PageDigests | None:
    """None for one that another release wrote in another form."""
    try:
        return _DECODER.decode(stored)
    except DecodeError:
        return None

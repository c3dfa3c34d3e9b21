"""Bytes to text."""

from msgspec import Struct


class Decoded(Struct, frozen=True):
    text: str
    encoding: str


def decode(body: bytes, content_type: str | None = None, charset: str | None = None) -> Decoded:
    if body[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return Decoded(body.decode("utf-16", "replace"), "utf-16")
    text = body.decode("utf-8-sig", "replace")
    if text.count("\ufffd") * 4 <= len(text) - len(text.encode("ascii", "ignore")):
        return Decoded(text, "utf-8")
    return Decoded(body.decode(charset or "windows-1256", "replace"), charset or "windows-1256")

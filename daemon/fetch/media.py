"""Telling text from other media by a body's first bytes, since labels are often wrong."""

import re

from ...refresh.page.formats.document_types import format_of
from .compression import GZIP_MAGIC, decompress
from .errors import FetchError

SNIFF_BYTES = 512

_UTF16_BOMS = (b"\xff\xfe", b"\xfe\xff")
_MARKUP = re.compile(
    rb"(?:\xef\xbb\xbf|\s)*<(?:!doctype|!--|\?xml|(?:html|head|body|meta|title|script|div|p|h1"
    rb"|article|table|urlset|sitemapindex|rss|feed|rdf)\b)",
    re.IGNORECASE,
)
_SIGNATURE = re.compile(
    rb"%PDF-|%!PS|\{\\rtf|\x89PNG|GIF8[79]a|\xff\xd8\xff|II\*\0|MM\0\*|RIFF....(?:WEBP|WAVE|AVI )"
    rb"|\0...ftyp|\x1a\x45\xdf\xa3|OggS\0|ID3[\x02-\x04]|fLaC|FLV\x01|\x30\x26\xb2\x75|\0\0\x01[\xb3\xba]"
    rb"|PK\x03\x04|Rar!\x1a|7z\xbc\xaf|\xfd7zXZ|BZh.1AY|\xd0\xcf\x11\xe0|\x7fELF|MZ\x90|wOF[F2]",
    re.DOTALL,
)
# The "binary data bytes" of the WHATWG MIME Sniffing Standard.
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_MEDIA_TYPE = re.compile(r"\s*([\w.+-]{1,30}/[\w.+-]{1,90})", re.ASCII)
_MEDIA = ("image/", "audio/", "video/", "font/", "model/")


def media_type(content_type: str | None) -> str:
    match = _MEDIA_TYPE.match(content_type or "")
    return match[1].lower() if match else ""


def is_document(content_type: str | None, start: bytes, url: str) -> bool:
    return format_of(start, content_type, url) is not None


def refusal(content_type: str | None, start: bytes) -> str | None:
    """Why a body that starts so is not worth downloading, if it isn't."""
    label = media_type(content_type)
    if start.startswith(GZIP_MAGIC):
        try:
            start = decompress(start, "gzip", SNIFF_BYTES)[0]
        except FetchError:
            return "not a page: a damaged gzip file"
    start = start[:SNIFF_BYTES]
    if label == "image/svg+xml" or (label.startswith(_MEDIA) and not _MARKUP.match(start)):
        return f"not a page: {label}"
    if _MARKUP.match(start) or start.startswith(_UTF16_BOMS):
        return None
    textual = label.startswith("text/") or label.endswith(("/xml", "+xml"))
    if _SIGNATURE.match(start) or (not textual and _BINARY_BYTE.search(start)):
        return f"not a page: binary data labelled {label}" if label else "not a page: binary data"
    return None


def lacks_closing_tags(body: bytes) -> bool:
    """Whether this is HTML that stops without closing its body."""
    lowered = body.lower()
    return b"<html" in lowered[:4096] and b"</html" not in lowered and b"</body" not in lowered

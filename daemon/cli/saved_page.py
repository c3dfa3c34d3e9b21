"""A page saved to a file, as `inspect` and `compare` take it."""

import sys
from pathlib import Path
from urllib.parse import quote

from ...refresh.page.findings import Capture, Rules
from ...refresh.page.formats.document_types import format_of, named_format
from ...refresh.urls.parsing import InvalidUrl, parse_seed, site_of
from ..config.settings import Settings
from ..config.sites import reading_rules
from ..documents.isolation import IsolatedReader
from ..errors import RefreshdError, UsageError

# Links need a base. This one is reserved for examples, and is no site's front page.
STAND_IN_URL = "http://page.invalid/saved"


def address_of(url: str | None) -> str:
    try:
        return STAND_IN_URL if url is None else parse_seed(url)
    except InvalidUrl as error:
        raise UsageError(f"--url {url}: {error}") from None


def rules_for(settings: Settings, url: str) -> Rules:
    return reading_rules(settings, site_of(url))


def read_capture(file: str, url: str, content_type: str | None, settings: Settings) -> Capture:
    """`-` is standard input."""
    most = max(settings.fetch.max_bytes, settings.fetch.max_document_bytes)
    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            body = stream.read(most + 1)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    if content_type is None and file.lower().endswith((".html", ".htm", ".xhtml")):
        content_type = "text/html"
    elif content_type is None and (named := named_format(quote(file))):
        content_type = named.media_type
    key, limit = "max_bytes", settings.fetch.max_bytes
    if format_of(body, content_type, url):
        key, limit = "max_document_bytes", settings.fetch.max_document_bytes
    if len(body) > limit:
        raise RefreshdError(f"{file} is larger than fetch.{key} ({limit:,})")
    return Capture(url, body, content_type, reader=IsolatedReader(settings.crawl.ocr_pages))

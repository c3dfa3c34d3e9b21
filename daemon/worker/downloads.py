"""Responses as they travel and are stored: each body compressed against its site's dictionary."""

from contextlib import suppress

from ...refresh.page.findings import Capture
from ..fetch.records import Response
from ..store import body_codec
from ..store.packing import UNREADABLE
from .messages import Download, SiteDictionary


class Downloads:
    """Safe in any thread."""

    def __init__(self) -> None:
        self._dictionaries: dict[str, SiteDictionary] = {}

    def use(self, dictionary: SiteDictionary) -> None:
        if dictionary.id is None:
            self._dictionaries.pop(dictionary.site, None)
        else:
            self._dictionaries[dictionary.site] = dictionary

    def of(self, site: str, response: Response) -> Download:
        frame, used = self._compress(site, response.body)
        about = response.url, response.content_type, response.headers
        return Download(*about, frame, response.robots_header, used)

    def _compress(self, site: str, body: bytes) -> tuple[bytes, int | None]:
        if dictionary := self._dictionaries.get(site):
            with suppress(*UNREADABLE):  # a damaged dictionary costs only disk
                return body_codec.compress(body, dictionary.frames), dictionary.id
        return body_codec.compress(body), None


def capture_of(download: Download) -> Capture:
    return Capture(
        download.url,
        body_codec.decompress(download.compressed, download.frames),
        download.content_type,
        robots_header=download.robots_header,
        headers=download.headers,
    )

"""Which of a page's requests are made. The fetcher then applies robots.txt and its own guards."""

import re

from msgspec import Struct

from ...refresh.urls.parsing import registered_domain, site_of
from ..config.filters import exclusion
from ..config.settings import Settings
from ..config.sites import host_matches, site_settings
from .protocol import Ask

MAX_POST_BYTES = 64 * 1024

# Apps ask for data with these. A form is sent in other types, or by other methods.
_QUERY_TYPE = re.compile(r"application/(?:[\w.-]+\+)?(?:json|graphql)\b", re.IGNORECASE)
_MUTATION = re.compile(rb'(?:^|"query"\s*:\s*")(?:\s|\\n)*mutation\b')
# The fetcher sets these itself, or they would bring an answer other than the whole one.
_NOT_PASSED_ON = re.compile(
    r"host|user-agent|cookie|connection|range|accept-encoding|content-length|if-.*|sec-.*|proxy-.*"
)


class Wanted(Struct, frozen=True, array_like=True):
    """A request as the fetcher is to make it. With a body it is a POST."""

    url: str
    kind: str
    headers: dict[str, str] = {}
    body: bytes | None = None

    @property
    def is_data(self) -> bool:
        return self.kind in ("xhr", "fetch")


def wanted(ask: Ask, url: str) -> Wanted | None:
    """None for what may change something on the server, or serves only another page."""
    headers = {k: v for k, v in ask.headers.items() if not _NOT_PASSED_ON.fullmatch(k)}
    if headers.get("purpose") == "prefetch" or "next-router-prefetch" in headers:
        return None
    if ask.method == "GET":
        # Scripts and styles are shared among pages, so they are asked for alike.
        plain = Wanted(url, ask.kind, {"accept": "*/*"})
        return Wanted(url, ask.kind, headers) if plain.is_data else plain
    body = ask.body or b""
    is_query = _QUERY_TYPE.match(headers.get("content-type", "")) and not _MUTATION.search(body)
    if ask.method == "POST" and is_query and len(body) <= MAX_POST_BYTES:
        return Wanted(url, ask.kind, headers, body)
    return None


def refusal(settings: Settings, page_url: str, request: Wanted) -> str | None:
    """Asked again at each redirect."""
    own, site = site_of(page_url), site_of(request.url)
    if page_url.startswith("https:") and request.url.startswith("http:"):
        return "it is not encrypted, though the page is"
    if site != own and request.is_data and not _serves_data(settings, own, site):
        return f"it is on another host; add {site} to this site's render_hosts to allow it"
    return exclusion(settings, site, request.url, use_include=False)


def _serves_data(settings: Settings, own: str, site: str) -> bool:
    if settings.crawl.scope == "domain" and registered_domain(site) == registered_domain(own):
        return True
    return any(host_matches(each, site) for each in site_settings(settings, own).render_hosts)

"""Which settings apply to a site or a URL."""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec.structs import replace

from ...refresh.page.findings import Rules
from ...refresh.urls.parsing import parse_host
from .patterns import url_matches
from .settings import Settings, SiteSettings

__all__ = [
    "host_matches",
    "ignoring",
    "parse_host_pattern",
    "reading_rules",
    "site_settings",
    "url_matches",
]


def parse_host_pattern(typed: str) -> str:
    """A host in the form of `site_of`, or a suffix with its leading dot. Raises ValueError."""
    bare = re.sub(r"^https?://", "", typed, flags=re.IGNORECASE)
    suffix = re.fullmatch(r"\*?\.(.+)", bare)
    if "*" in (suffix[1] if suffix else bare):
        raise ValueError('a * may only stand for subdomains, as in "*.news.example"')
    if re.search(r"/.", bare):
        raise ValueError("must be a host, without a path")
    # A label in front lets a top-level domain through, and keeps "www." a part of the suffix.
    return parse_host(f"x.{suffix[1]}").removeprefix("x") if suffix else parse_host(typed)


def host_matches(pattern: str, site: str) -> bool:
    """A host without a port covers every port; ".example.org" covers it and its subdomains."""
    name, port = _split(pattern.removeprefix("*"))
    host, site_port = _split(site)
    if port and port != site_port:
        return False
    return f".{host}".endswith(name) if name.startswith(".") else host == name


def site_settings(settings: Settings, site: str) -> SiteSettings:
    """The most specific [[sites]] entry that covers `site`, or the defaults."""
    entries = _index(settings.sites)
    host, port = _split(site)
    labels = host.split(".")
    suffixes = ("." + ".".join(labels[start:]) for start in range(len(labels)))
    for name in (host, *suffixes):
        if entry := entries.get((name, port)) or entries.get((name, "")):
            return entry
    return SiteSettings(host=site)


def reading_rules(settings: Settings, site: str) -> Rules:
    own = site_settings(settings, site)
    return Rules(own.content_selector, own.ignore_selectors, own.exact, own.charset)


def ignoring(settings: Settings, selectors: Iterable[tuple[str, str]]) -> Settings:
    """The settings with further `ignore_selectors`, given as pairs of site and selector."""
    entries = {entry.host: entry for entry in settings.sites}
    for site, selector in selectors:
        own = entries.get(site) or site_settings(settings, site)
        entries[site] = replace(own, host=site, ignore_selectors=(*own.ignore_selectors, selector))
    return replace(settings, sites=tuple(entries.values()))


@lru_cache(maxsize=8192)
def _split(site: str) -> tuple[str, str]:
    host, colon, port = site.rpartition(":")
    return (host, port) if colon and port.isdigit() else (site, "")


_Index = dict[tuple[str, str], SiteSettings]
_latest: tuple[tuple[SiteSettings, ...], _Index] = ((), {})


def _index(sites: tuple[SiteSettings, ...]) -> _Index:
    # Entries hold dicts and cannot be hashed, so the cache goes by identity.
    global _latest
    indexed, index = _latest
    if indexed is not sites:
        index = {_split(entry.host.removeprefix("*")): entry for entry in sites}
        _latest = (sites, index)
    return index

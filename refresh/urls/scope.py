"""Which URLs a set of seeds reaches."""

import ipaddress
import re
from collections.abc import Iterable
from typing import Literal
from urllib.parse import unquote, urlsplit

from .parsing import registered_domain, site_of

Reach = Literal["host", "domain", "path"]

_HOME = re.compile(r"(/[a-z]{2}([-_][a-z]{2})?)?(/(index|default|home)(\.\w+)?)?/?", re.IGNORECASE)


class Scope:
    def __init__(self, reach: Reach, seeds: Iterable[str]) -> None:
        self._reach = reach
        self._folders: dict[str, set[str]] = {}
        self._domains: set[str] = set()
        for seed in seeds:
            self.add(seed)

    def add(self, seed: str) -> None:
        site = site_of(seed)
        self._folders.setdefault(site, set()).add(_folder(seed) if self._reach == "path" else "/")
        if self._reach == "domain":
            self._domains.add(registered_domain(site))

    def has_site(self, site: str) -> bool:
        if site in self._folders:
            return True
        return bool(self._domains) and registered_domain(site) in self._domains

    def folders(self, site: str) -> tuple[str, ...]:
        """The paths to which a site is confined, for `is_below`; none if it is not."""
        folders = self._folders.get(site, ())
        return () if "/" in folders else tuple(folders)

    def covers(self, url: str, site: str) -> bool:
        if "/" in self._folders.get(site, ()):
            return True
        return self.has_site(site) and is_below(url, self.folders(site))


def is_below(url: str, folders: tuple[str, ...]) -> bool:
    return not folders or f"{_path(url)}/".startswith(folders)


def is_home(url: str) -> bool:
    """Whether a URL is where a site sends lost readers: `/`, `/ar/`, `/index.php`."""
    parts = urlsplit(url)
    # A query such as ?p=12 names a page; one such as ?error=404 or ?lang=ar does not.
    names_page = re.search(r"\d", parts.query.replace("404", ""))
    # So does an app's route, unless it is its own /home.
    return bool(_HOME.fullmatch(parts.fragment.lstrip("!") or parts.path)) and not names_page


def names_an_address(url: str) -> bool:
    """Whether the host is written as an IP address or as localhost."""
    host = urlsplit(url).hostname or ""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".") == "localhost"
    return True


def _path(url: str) -> str:
    return unquote(urlsplit(url).path, errors="backslashreplace")


def _folder(seed: str) -> str:
    """`/news` and `/news/index.html` both stand for `/news/`."""
    parent, _, name = _path(seed).rpartition("/")
    return f"{parent}/" if not name or "." in name else f"{parent}/{name}/"

"""Adding, pausing, re-crawling and removing sites and pages."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from ....refresh.status import Status
from ....refresh.urls.parsing import InvalidUrl, parse_seed, site_of
from ...api import NotFound
from ...control.commands import Accept, CommandReply, Pause, Recrawl, Remove, Revisit, Track
from ...fetch.addresses import AddressGuard
from ...fetch.resolver import known_addresses
from ...reports.listing import host_named
from ...store.crawl import pages
from ...store.queries import health
from ...store.records import PageRow, SiteRow
from ..problems import Problem
from ..reader import reader
from .submitting import ask_writer, submit

MOST_URLS = 500
SITE_ACTIONS = ("pause", "resume", "recrawl", "accept", "remove")
PAGE_ACTIONS = ("recrawl", "remove")


def checked_urls(typed: Sequence[str]) -> list[str]:
    if not 0 < len(typed) <= MOST_URLS:
        raise Problem("url_count", "urls", most=MOST_URLS)
    return list(dict.fromkeys(_checked(each, number) for number, each in enumerate(typed, 1)))


def add(urls: Sequence[str], alone: bool) -> CommandReply:
    return submit(Track(tuple(urls), alone))


def act_on_site(host: str, action: str, purge: bool) -> CommandReply:
    site = health.site_at(reader().db, host := host_named(host))
    if site is None or (site.removed and not (action == "remove" and purge)):
        raise NotFound(f"the site {host} is not tracked")
    match action:
        case "pause" | "resume":
            return submit(Pause((host,), action == "pause"))
        case "accept":
            return submit(Accept((host,)))
        case "recrawl":
            _require_unpaused(site)
            return submit(Revisit(hosts=(host,)))
    return submit(Remove((), (host,), purge))


def act_on_page(page_id: int, action: str, purge: bool) -> CommandReply:
    page = page_with(page_id)
    if action == "remove":
        return submit(Remove((page.url,), (), purge))
    if page.status is Status.REMOVED:
        raise Problem("removed", status=409)
    _require_unpaused(health.site(reader().db, page.site_id))
    reply = ask_writer(Recrawl((page.url,)))
    # A re-crawl ends when nobody waits for it, so one that has not had its turn is left due.
    return reply if reply and any(reply.counts.values()) else submit(Revisit((page.url,)))


def page_with(page_id: int) -> PageRow:
    if (page := pages.get(reader().db, page_id)) is None:
        raise NotFound(f"no page has the id {page_id}")
    return page


def _require_unpaused(site: SiteRow) -> None:
    if site.paused:
        raise Problem("paused", status=409)


def _checked(typed: str, number: int) -> str:
    """The fetcher's guard has the last word. This only spares the user a wait for it."""
    try:
        url = parse_seed(typed)
    except InvalidUrl:
        raise Problem("seed", "urls", number=number) from None
    if "${" in typed:
        raise Problem("channel_variable", "urls")
    fetch, site = reader().settings.fetch, health.site_at(reader().db, site_of(url))
    known = known_addresses(urlsplit(url).hostname or "", fetch.resolve)
    allowed = any(map(AddressGuard(fetch.allow_networks).allows, known))
    if known and not allowed and not (site and site.trusted):
        raise Problem("private_seed", "urls", number=number)
    return url

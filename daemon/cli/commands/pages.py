"""`refreshd pages`: every known URL, with the reason for each failed or skipped one."""

from collections.abc import Iterable
from itertools import chain

import click

from ....refresh.urls.display import display_url
from ...reports.listing import STATUS_NAMES, ListedUrl, host_named, listing, statuses_named
from ...store.database import reading
from ...store.records import Role
from ..invocation import Invocation, common_options
from ..terminal import say, say_json, warn


@click.command("pages")
@click.option(
    "--status",
    "names",
    type=click.Choice(STATUS_NAMES, case_sensitive=False),
    multiple=True,
    help='Only this status; repeatable. "ok" is "stored", and "failed" includes "failing".',
)
@click.option("--host", metavar="HOST", help="Only this host; without a port, on every port.")
@common_options
def command(invocation: Invocation, names: tuple[str, ...], host: str | None) -> None:
    """List known URLs, with the reason for each failed or skipped one."""
    site = None if host is None else host_named(host)
    with reading(invocation.settings.store) as db:
        urls = listing(db, statuses_named(names), site)
        if invocation.json:
            for url in urls:
                say_json(url)
        elif first := next(urls, None):
            _table(chain([first], urls))
        else:
            warn("no known URL matches" if names or host else "no URL is known yet")


def _table(urls: Iterable[ListedUrl]) -> None:
    # Fixed widths, so that the first row need not wait for the last.
    row = "{:<8} {:>7}  {:<20}  {:<20}  {}".format
    say(row("STATUS", "VERSION", "FETCHED", "NEXT VISIT", "URL"))
    for url in urls:
        notes = [url.reason] if url.reason else []
        if url.role is not Role.PAGE and url.role not in (url.reason or ""):
            notes.insert(0, url.role)
        described = display_url(url.url) + (f"  ({': '.join(notes)})" if notes else "")
        times = (f"{time[:19]}Z" if time else "-" for time in (url.fetched_at, url.next_visit))
        say(row(url.status, url.version or "-", *times, described.replace("\n", " ")))

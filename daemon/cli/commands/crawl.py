"""`refreshd crawl`: fetch what is not stored yet."""

import os

import click

from ...errors import UsageError
from ..invocation import Invocation, common_options


@click.command("crawl")
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option("--seeds", metavar="FILE", help="Read seeds from a text, CSV, XLSX or OPML file.")
@click.option(
    "--depth", type=click.IntRange(0), metavar="N", help="Links from a seed; 0 is the seeds alone."
)
@click.option(
    "--max-pages", type=click.IntRange(1), metavar="N", help="Stop when the store has so many."
)
@common_options
def command(
    invocation: Invocation,
    urls: tuple[str, ...],
    seeds: str | None,
    depth: int | None,
    max_pages: int | None,
) -> None:
    """Fetch what is not stored yet, breadth first, and exit.

    It starts from the seeds given, which the store remembers, or else from all that it knows.
    Run again, it goes on where it stopped.
    """
    from ...control.commands import Crawl
    from ...store.database import DATABASE
    from ..asking import ask, conclude, urls_of

    named, settings = urls_of(urls, seeds), invocation.settings
    configured = settings.crawl.seeds or settings.crawl.seeds_file
    # A wrong call must not leave an empty store behind.
    if not (named or configured or os.path.exists(os.path.join(settings.store, DATABASE))):
        from ...crawl.jobs.selection import NO_SEEDS

        raise UsageError(NO_SEEDS)
    conclude(invocation, ask(invocation, Crawl(named, depth, max_pages)))

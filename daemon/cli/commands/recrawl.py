"""`refreshd recrawl`: revisit pages now."""

import click

from ..invocation import Invocation, common_options


@click.command("recrawl")
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option("--all", "everything", is_flag=True, help="Every page, due or not.")
@click.option("--host", metavar="HOST", help="Every page of this host.")
@common_options
def command(
    invocation: Invocation, urls: tuple[str, ...], everything: bool, host: str | None
) -> None:
    """Revisit these pages now, or else those that are due, and exit.

    Links that are new on them are fetched too. With no argument, so are the seeds and other
    pages never fetched, within the budget.
    """
    from ...control.commands import Recrawl
    from ..asking import ask, conclude, host_of, require_store, urls_of

    request = Recrawl(
        urls_of(urls), everything or bool(host and not urls), host_of(host) if host else None
    )
    # A timer may be all that ever runs, so the configured seeds are enough to begin a store.
    if request != Recrawl() or not invocation.settings.crawl.seeds:
        require_store(invocation)
    conclude(invocation, ask(invocation, request))

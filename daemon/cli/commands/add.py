"""`refreshd add`: add seeds."""

import click

from ...errors import UsageError
from ..invocation import Invocation, common_options


@click.command("add")
@click.argument("urls", nargs=-1, metavar="URL...")
@click.option("--seeds", metavar="FILE", help="Read seeds from a text, CSV, XLSX or OPML file.")
@common_options
def command(invocation: Invocation, urls: tuple[str, ...], seeds: str | None) -> None:
    """Add seeds. A running daemon takes them up at once; otherwise the next run does."""
    from ...control.commands import Add
    from ..asking import ask, conclude, urls_of
    from ..terminal import counted

    if not urls and not seeds:
        raise UsageError("name a URL to add, or a file with --seeds")
    answer = ask(invocation, Add(urls_of(urls, seeds)))
    known = f"; {answer.counts['known']:,} known already" if answer.counts["known"] else ""
    conclude(invocation, answer, f"added {counted(answer.counts['added'], 'seed')}{known}")

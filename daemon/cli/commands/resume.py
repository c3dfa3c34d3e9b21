"""`refreshd resume`: let held hosts go on."""

import click

from ..invocation import Invocation, common_options


@click.command("resume")
@click.argument("hosts", nargs=-1, required=True, metavar="HOST...")
@common_options
def command(invocation: Invocation, hosts: tuple[str, ...]) -> None:
    """Let paused hosts be visited again."""
    from ..asking import set_paused

    set_paused(invocation, hosts, False)

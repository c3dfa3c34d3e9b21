"""`refreshd pause`: hold hosts."""

import click

from ..invocation import Invocation, common_options


@click.command("pause")
@click.argument("hosts", nargs=-1, required=True, metavar="HOST...")
@common_options
def command(invocation: Invocation, hosts: tuple[str, ...]) -> None:
    """Make no requests to these hosts until they are resumed. Their copy stays."""
    from ..asking import set_paused

    set_paused(invocation, hosts, True)

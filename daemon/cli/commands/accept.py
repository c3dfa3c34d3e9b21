"""`refreshd accept`: take a site's new state as true."""

import click

from ..invocation import Invocation, common_options


@click.command("accept")
@click.argument("hosts", nargs=-1, required=True, metavar="HOST...")
@common_options
def command(invocation: Invocation, hosts: tuple[str, ...]) -> None:
    """Take what was held back of these hosts as true.

    Walls and edits of the template become the copy, and missing pages become gone.
    `refreshd status` shows what is held back.
    """
    from ...control.commands import Accept
    from ..asking import ask, conclude, host_of, require_store

    request = Accept(tuple(map(host_of, hosts)))
    require_store(invocation)
    reply = ask(invocation, request)
    conclude(invocation, reply, None if any(reply.counts.values()) else "nothing was held back")

"""`refreshd reindex`: read the stored bodies again."""

import click

from ..invocation import Invocation, common_options


@click.command("reindex")
@common_options
def command(invocation: Invocation) -> None:
    """Rebuild text, sketches, links and the search index from stored bodies.

    Run it after changing a selector, the scope or the reduction, or after an upgrade. It fetches
    nothing and makes no new versions.
    """
    from ...control.commands import Reindex
    from ..asking import ask, conclude, require_store

    require_store(invocation)
    conclude(invocation, ask(invocation, Reindex()))

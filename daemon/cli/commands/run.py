"""`refreshd run`: the daemon."""

from typing import TYPE_CHECKING

import click

from ..invocation import Invocation, common_options

if TYPE_CHECKING:
    from ...config.settings import Settings


@click.command("run")
@common_options
def command(invocation: Invocation) -> None:
    """Discover pages and keep them fresh, within the budget, until SIGTERM or Ctrl-C.

    SIGHUP or SIGUSR1 reloads the settings.
    """
    from ...service import run_daemon
    from ...sinks.watches.recipients import check_channels
    from ..logs import start_logging

    def load() -> "Settings":
        check_channels(settings := invocation.load_settings())
        return settings

    start_logging(invocation.verbose, daemon=True)
    run_daemon(load(), load)

"""`refreshd run`: the daemon."""

import click

from ..invocation import Invocation, common_options


@click.command("run")
@common_options
def command(invocation: Invocation) -> None:
    """Discover pages and keep them fresh, within the budget, until SIGTERM or Ctrl-C.

    SIGHUP or SIGUSR1 reloads the settings.
    """
    from ...service import run_daemon
    from ..logs import start_logging

    start_logging(invocation.verbose, daemon=True)
    run_daemon(invocation.load_settings(), invocation.load_settings)

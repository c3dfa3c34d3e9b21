"""`refreshd serve`: the dashboard, API and metrics, without crawling."""

import signal
import sys
import time

import click

from ...store.database import connect_reader
from ...web.access import DEFAULT_LISTEN
from ..invocation import Invocation, common_options
from ..terminal import say, say_json


@click.command("serve")
@click.option(
    "--listen", metavar="HOST:PORT", help=f"In place of web.listen, or of {DEFAULT_LISTEN}."
)
@common_options
def command(invocation: Invocation, listen: str | None) -> None:
    """Serve the dashboard, JSON API and metrics of a store until stopped. Prints the URL."""
    from ...service import edit_alone
    from ...web.server import Dashboard

    if listen is not None:
        invocation.overrides.append(f"web.listen={listen}")
    connect_reader(invocation.settings.store).close()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    dashboard = Dashboard(invocation.settings, edit_alone)
    try:
        url = dashboard.start()
        if invocation.json:
            say_json({"url": url})
        else:
            say(url)
        sys.stdout.flush()
        while True:
            time.sleep(1)
    except KeyboardInterrupt:
        pass
    finally:
        dashboard.stop()

"""`refreshd demo`: the daemon, in fast time, on a living site on this machine."""

import signal
import sys
import time
from contextlib import ExitStack, closing

import click

from ...errors import RefreshdError
from ..invocation import Invocation, common_options
from ..terminal import say, say_json, warn

_REDRAW_EVERY = 0.25


@click.command("demo")
@click.option("--stay", is_flag=True, help="Go on until Ctrl-C, to look round the dashboard.")
@click.option(
    "--seconds", type=click.IntRange(1), default=40, metavar="N", help="How long to run (40)."
)
@common_options
def command(invocation: Invocation, stay: bool, seconds: int) -> None:
    """Watch the daemon learn a small Arabic news site that lives on this machine, in fast time.

    It uses a temporary store, and neither your settings file nor the internet. --set works, as in
    --set refresh.policy=uniform.
    """
    stops = _note_stops()
    from ...demo.site import LivingSite
    from ...demo.stage import staged
    from ...demo.tally import SilentEdits, take_tally
    from ...demo.view import progress_for, summary
    from ...store.database import reading
    from ...web.server import Dashboard
    from ...web.tokens import sign_in_link

    if invocation.store or invocation.config:
        warn("the demo has its own settings and a temporary store; ignoring --config and --store")
    with LivingSite() as site, staged(site, invocation.overrides) as stage, ExitStack() as stack:
        dashboard = Dashboard(stage.settings)
        stack.callback(dashboard.stop)
        refresh, url, silent = stage.settings.refresh, dashboard.start(), SilentEdits()
        print(
            "refreshd is learning how often each page of a living Arabic site is worth a visit,\n"
            f"on a budget of {refresh.fetches_per_day / 86400:.3g} requests a second.\n\n"
            f"  Site       {site.url}\n"
            f"  Dashboard  {url}\n"
            f"  Sign in    {sign_in_link(stage.settings, url)}\n"
            f"  Commands   refreshd --store {stage.settings.store} status\n\n"
            + (
                "Ctrl-C ends it.\n" if stay else f"It ends in {seconds} s; --stay keeps it going.\n"
            ),
            file=sys.stderr,
        )
        db = stack.enter_context(reading(stage.settings.store))
        with closing(progress_for(sys.stderr, refresh.max_interval)) as progress:
            while not stops and (stay or site.elapsed < seconds):
                stage.check()
                progress.show(take_tally(db, site, silent))
                time.sleep(_REDRAW_EVERY)
        tally = take_tally(db, site, silent)
    if not tally.requests and not stops:
        raise RefreshdError(f"the daemon made no request in {seconds} s; try again with --stay")
    if invocation.json:
        say_json(tally)
    else:
        say("\n".join(summary(tally, refresh.max_interval)))


def _note_stops() -> list[int]:
    """The signals that have asked for an end. None raises, so none cuts the tidying short."""
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: stops.append(received))
    return stops

"""`refreshd watch`: list the watches, or try one."""

import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import click

from ...errors import RefreshdError
from ...store.connection import Database
from ...store.database import DATABASE, reading
from ..invocation import Invocation, common_options
from ..terminal import say, say_json


@click.group("watch", invoke_without_command=True)
@common_options
def command(_: Invocation) -> None:
    """Watches are saved filters of the change feed that notify people."""
    context = click.get_current_context()
    if context.invoked_subcommand is None:
        context.invoke(list_watches)


@command.command("list")
@common_options
def list_watches(invocation: Invocation) -> None:
    """The watches, and what waits to be sent to each channel."""
    from ...sinks.watches.alerts import standing_lines, standings

    settings = invocation.settings
    with _reading_if_made(settings.store) as db:
        found = standings(db, settings.store, settings.watches, time.time())
    if invocation.json:
        say_json({"watches": found})
        return
    for watch in found:
        for line in standing_lines(watch):
            say(line)
    if not found:
        say("There are no watches; make one in the dashboard, or under [[watches]].")


@command.command("test")
@click.argument("name")
@common_options
def try_watch(invocation: Invocation, name: str) -> None:
    """Send a sample to each of a watch's channels, and show its latest matches."""
    from ...sinks.watches import trial
    from ...sinks.watches.message import Composer, lines_of
    from ...sinks.watches.recipients import check_channels
    from ...sinks.watches.watch import Watch, named
    from ...store.saved.watches import with_saved

    settings = invocation.settings
    check_channels(settings)
    with _reading_if_made(settings.store) as db:
        watch = Watch(named(with_saved(db, settings.watches), name))
        tried = trial.try_watch(db, settings, watch, time.time())
    if invocation.json:
        say_json(tried)
    else:
        for sent in tried.channels:
            outcome = f"not sent: {sent.error}" if sent.error else "a sample was sent"
            say(f"{sent.channel}: {outcome}")
        if not tried.channels:
            say("It has no `notify`, so no sample was sent.")
        say("Its latest matches:" if tried.matches else "It would have caught nothing lately.")
        composer = Composer(watch)
        for change in tried.matches:
            say()
            for line in lines_of(composer.entry(change), 2, composer.words, as_link=False):
                say(f"  {line}")
    if failed := [f"{sent.channel}: {sent.error}" for sent in tried.channels if sent.error]:
        raise RefreshdError(f"the sample did not reach {'; '.join(failed)}")


def _reading_if_made(store: str) -> AbstractContextManager[Database | None]:
    """Watches are set up and tried before the first crawl too."""
    return reading(store) if Path(store, DATABASE).exists() else nullcontext()

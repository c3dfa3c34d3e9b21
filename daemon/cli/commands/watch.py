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

_RECENT = 10


@click.group("watch", invoke_without_command=True)
@common_options
def command(_: Invocation) -> None:
    """Watches are saved filters of the change feed, set under [[watches]], that notify people."""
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
        say("There are no watches; add one under [[watches]] in the settings.")


@command.command("test")
@click.argument("name")
@common_options
def try_watch(invocation: Invocation, name: str) -> None:
    """Send a sample to each of a watch's channels, and show its latest matches."""
    from ...sinks.delivery import Undelivered
    from ...sinks.watches.alerts import recipients
    from ...sinks.watches.channel import Channel
    from ...sinks.watches.message import Composer, lines_of
    from ...sinks.watches.watch import Watch, named

    watch = Watch(named(invocation.settings.watches, name))
    with _reading_if_made(invocation.settings.store) as db:
        matches = watch.recent(db, _RECENT) if db else []
    composer = Composer(watch)
    sample = composer.sample(next(iter(matches), None), time.time())
    errors: dict[str, str | None] = {}
    for recipient in recipients(watch.settings):
        try:
            Channel(recipient.url).send(sample)
            errors[recipient.label] = None
        except Undelivered as error:
            errors[recipient.label] = str(error)
    if invocation.json:
        channels = [{"channel": label, "error": error} for label, error in errors.items()]
        say_json({"name": name, "channels": channels, "matches": matches})
    else:
        for label, error in errors.items():
            say(f"{label}: {f'not sent: {error}' if error else 'a sample was sent'}")
        if not errors:
            say("It has no `notify`, so no sample was sent.")
        say("Its latest matches:" if matches else "It would have caught nothing lately.")
        for change in matches:
            say()
            for line in lines_of(composer.entry(change), 2, composer.words):
                say(f"  {line}")
    if failed := [f"{label}: {error}" for label, error in errors.items() if error]:
        raise RefreshdError(f"the sample did not reach {'; '.join(failed)}")


def _reading_if_made(store: str) -> AbstractContextManager[Database | None]:
    """Watches are set up and tried before the first crawl too."""
    return reading(store) if Path(store, DATABASE).exists() else nullcontext()

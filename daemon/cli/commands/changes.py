"""`refreshd changes`: the change feed, as JSON Lines."""

import select
import signal
import sys
from pathlib import Path

import click

from ...errors import UsageError
from ..invocation import Invocation, common_options
from ..page_filters import host_option
from ..terminal import say_json


@click.command("changes")
@click.option(
    "--since",
    metavar="CURSOR",
    help='Only changes after this cursor, or after "now". By default, all that are kept.',
)
@click.option("--store-id", metavar="ID", help="Fail unless this is the store of the cursor.")
@click.option("--follow", "-f", is_flag=True, help="Go on as changes come, until stopped.")
@host_option
@click.option(
    "--kind",
    metavar="KIND",
    multiple=True,
    help="added, changed, gone, moved, removed or reindexed. Repeatable.",
)
@click.option(
    "--keyword",
    metavar="TEXT",
    multiple=True,
    help="Only changes that hold this word or phrase, in any spelling. Repeatable.",
)
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Stop after so many.")
@common_options
def command(
    invocation: Invocation,
    since: str | None,
    store_id: str | None,
    follow: bool,
    host: tuple[str, ...],
    kind: tuple[str, ...],
    keyword: tuple[str, ...],
    limit: int | None,
) -> None:
    """Write the changes to the copy, in order, a line of JSON each."""
    from ...reading.feed import Interest, batches
    from ..damage import naming_damage

    interest = Interest.parse(host, kind, keyword)
    folder = Path(invocation.settings.store)
    stops: list[int] = []
    if follow:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda number, _: _stop(stops, number))
    left = limit
    with naming_damage() as on_damage:
        for batch in batches(folder, _cursor(since, folder), interest, store_id, on_damage):
            for change in batch.changes[:left]:
                say_json(change)
            sys.stdout.flush()
            left = None if left is None else max(left - len(batch.changes), 0)
            if left == 0 or stops or (batch.caught_up and (not follow or _reader_left())):
                return


def _cursor(typed: str | None, folder: Path) -> int | None:
    from ...store.content import cursors
    from ...store.database import reading

    if typed == "now":
        with reading(folder) as db:
            return cursors.latest(db)
    try:
        return None if typed is None else int(typed)
    except ValueError:
        raise UsageError(
            f"{typed!r} is not a cursor; give the `cursor` of a change or of an export, or now"
        ) from None


def _stop(stops: list[int], number: int) -> None:
    """End after the batch, so that no line is cut. Should a full pipe hold that up, end anyway."""
    stops.append(number)
    signal.signal(number, signal.SIG_DFL)
    signal.alarm(5)


def _reader_left() -> bool:
    """So that `changes --follow | head` ends without waiting for one more change."""
    poller = select.poll()
    poller.register(sys.stdout, 0)
    return any(event & (select.POLLERR | select.POLLHUP) for _, event in poller.poll(0))

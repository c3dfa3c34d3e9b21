"""`refreshd sync`: keep pages and chunks in step in PostgreSQL or OpenSearch."""

import signal
import threading
from collections import Counter
from contextlib import closing
from typing import Any

import click
from click.core import ParameterSource
from msgspec.structs import replace

from ...config.meaning import with_environment
from ...config.settings import Settings, SinkSettings
from ...config.targets import parse_target
from ...errors import RefreshdError, UsageError
from ...sinks.group import stop_deliveries
from ...sinks.progress import Progress, load
from ...sinks.sync.filters import LISTS
from ...sinks.sync.following import SyncDelivery
from ...sinks.sync.session import Session, require_driver
from ...sinks.sync.standing import standing_path
from ...sinks.sync.target import COUNTED, TargetError
from ...store import meta
from ...store.database import reading
from ..invocation import Invocation, common_options
from ..logs import start_logging
from ..page_filters import export_filters
from ..terminal import counted, say, say_json, warn


@click.command("sync")
# Any number, since click would quote those that are too many, and one may hold a password.
@click.argument("target", nargs=-1, metavar="[TARGET]")
@click.option("--follow", "-f", is_flag=True, help="Go on until stopped, through any outage.")
@click.option("--full", is_flag=True, help="Compare every row, as after rows were edited there.")
@export_filters
@common_options
def command(
    invocation: Invocation, target: tuple[str, ...], follow: bool, full: bool, **filters: Any
) -> None:
    """Make TARGET hold what `export` gives, writing only what differs.

    TARGET is postgresql://USER:PASSWORD@HOST/DATABASE, or opensearch+http://HOST:PORT/INDEX or
    its https twin. Without one, it is each of [[sinks]] in the settings.
    """
    settings = invocation.settings
    sinks = _chosen(settings, " ".join(target), filters)
    sessions = {sink: Session(settings.store, sink, full) for sink in sinks}
    with reading(settings.store) as db:
        store_id = meta.store_id(db)
    deliveries = {}
    for sink, session in sessions.items():
        require_driver(parse_target(sink.url))
        start = load(standing_path(settings.store, sink), store_id) or Progress(store_id, 0)
        deliveries[sink] = SyncDelivery(settings.store, sink, start, session)
    if follow:
        start_logging(invocation.verbose, daemon=True)
        _follow(list(deliveries.values()))
        return
    failures = []
    for sink, delivery in deliveries.items():
        label = str(parse_target(sink.url))
        with closing(sessions[sink]):
            try:
                _catch_up(delivery, label, invocation.json)
            except TargetError as error:
                failures.append(f"{label}: {error}")
            finally:
                delivery.halt()
    for failure in failures[:-1]:
        warn(failure)
    if failures:
        raise RefreshdError(failures[-1])


def _chosen(settings: Settings, typed: str, filters: dict[str, Any]) -> list[SinkSettings]:
    source = click.get_current_context().get_parameter_source
    filtered = any(source(name) is not ParameterSource.DEFAULT for name in filters)
    if not typed:
        if filtered or not settings.sinks:
            why = "filters need a target" if filtered else "the settings have no [[sinks]]"
            raise UsageError(f"{why}; name one, as in `refreshd sync postgresql://HOST/DATABASE`")
        return list(settings.sinks)
    try:
        url = parse_target(with_environment(typed)).whole
    except ValueError as error:
        raise UsageError(f"the target: {error}") from None
    keys = {LISTS.get(name, name): value for name, value in filters.items()}
    named = SinkSettings(url, **keys)
    path = standing_path(settings.store, named)
    # Rows that its filters leave out would only be deleted again.
    same = [sink for sink in settings.sinks if standing_path(settings.store, sink) == path]
    return [replace(same[0], url=url) if same and not filtered else named]


def _catch_up(delivery: SyncDelivery, label: str, as_json: bool) -> None:
    counts = Counter[str](dict.fromkeys(COUNTED, 0))
    snapshot = None
    while True:
        step = delivery.run_once()
        counts.update(step.counts)
        snapshot = snapshot or step.began
        for problem in step.problems:
            warn(f"left out {problem}")
        if step.caught_up:
            break
    at = step.position
    if as_json:
        say_json({"target": label, "cursor": at.cursor, "snapshot": bool(snapshot), **counts})
    else:
        written = (counted(counts[f"{noun}s"], noun) for noun in ("page", "chunk", "change"))
        deleted = (counted(counts[f"{noun}s_deleted"], noun) for noun in ("page", "chunk"))
        how = f"; compared every page, as {snapshot}" if snapshot else ""
        say(f"{label}: wrote {', '.join(written)}; deleted {', '.join(deleted)}{how}")
    if at.pages_left or at.changes_left:
        raise TargetError("in step but for what is named above, which the next sync tries again")


def _follow(deliveries: list[SyncDelivery]) -> None:
    stopped = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopped.set())
    for delivery in deliveries:
        delivery.start()
    stopped.wait()
    stop_deliveries(deliveries, patience=2.0)

"""Syncing within the test's process, and setting a target against what the commands export."""

import json
import signal
import tempfile
from collections import Counter
from contextlib import closing, redirect_stdout
from pathlib import Path

from refreshd.daemon.cli.main import refreshd
from refreshd.daemon.config.settings import SinkSettings
from refreshd.daemon.sinks.sync.session import Session

_COMMANDS = {"pages": ["export"], "chunks": ["export", "--format=chunks"], "changes": ["changes"]}


def catch_up(session):
    """What was written, with `snapshots` and `problems` among the counts."""
    counts = Counter()
    while True:
        step = session.step()
        counts.update(step.counts, snapshots=bool(step.began), problems=len(step.problems))
        if step.caught_up:
            return dict(+counts)


def sync(store, target, **filters):
    with closing(Session(str(store), SinkSettings(target.url, **filters))) as session:
        return catch_up(session)


def exported(store, kind, *flags):
    handler = signal.getsignal(signal.SIGTERM)
    with tempfile.TemporaryDirectory() as folder:
        config, output = Path(folder, "config.toml"), Path(folder, "output")
        config.touch()
        line = ["--config", config, "--store", store, *_COMMANDS[kind]]
        with output.open("w", encoding="utf-8") as out, redirect_stdout(out):
            refreshd(
                [*map(str, line), *(flags if kind != "changes" else ())], standalone_mode=False
            )
        signal.signal(signal.SIGTERM, handler)
        return list(map(json.loads, output.read_bytes().splitlines()))


def comparable(kind, rows):
    """A page's `cursor` is that of the snapshot which it was read in."""
    key = "cursor" if kind == "changes" else "id"
    ignored = ("embedding", "cursor") if kind == "pages" else ("embedding",)
    rows = ({name: value for name, value in row.items() if name not in ignored} for row in rows)
    return sorted(rows, key=lambda row: (row["store_id"], row[key]))


def assert_in_step(target, *stores, flags=(), kinds=None):
    for kind in kinds or target.kinds:
        expected = [row for store in stores for row in exported(store, kind, *flags)]
        assert comparable(kind, target.rows(kind)) == comparable(kind, expected), kind

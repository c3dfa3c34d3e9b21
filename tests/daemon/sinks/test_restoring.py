"""What consumers of the feed meet after a backup has been restored."""

import shutil
import time
from contextlib import contextmanager

import pytest

from refreshd.daemon.api import CursorError, open_store
from refreshd.daemon.store.database import writing
from refreshd.daemon.store.maintenance.backup import back_up
from tests.daemon.sinks.test_webhooks import hook, received, running, standing, wait_until_settled
from tests.daemon.stocking import Writer


@pytest.fixture
def backup(writer, tmp_path):
    """It ends at cursor 2, and the original goes on to 4."""
    writer.put("a", "نص"), writer.put("b", "نص")
    back_up(str(writer.folder), tmp_path / "backup")
    writer.put("c", "نص"), writer.put("d", "نص")
    return tmp_path / "backup"


@contextmanager
def restored(backup):
    with writing(backup) as db:
        yield Writer(backup, db)


def names(folder, since):
    with open_store(folder) as store:
        return "".join(change.url[-1] for change in store.changes(since))


def cursor_of(folder):
    with open_store(folder) as store:
        return store.cursor


def test_a_consumer_goes_on_from_within_the_backup_and_is_told_from_beyond_it(backup):
    with restored(backup) as again:
        assert cursor_of(backup) == 2 and names(backup, 2) == ""
        for name in "xyz":
            again.put(name, "نص")
        assert (names(backup, 0), names(backup, 2)) == ("abxyz", "xyz")
    for since in (3, 4):
        with pytest.raises(CursorError, match="restored from a backup that ended at cursor 2"):
            names(backup, since)


def test_pruning_up_to_the_gap_loses_no_consumer_that_had_got_there(backup):
    with restored(backup) as again:
        again.put("x", "نص")
        again.prune(through=2)
    assert names(backup, 2) == "x"
    with pytest.raises(CursorError, match="the changes up to 2 were pruned"):
        names(backup, 1)


def test_one_backup_restored_twice_gives_out_no_cursor_twice(backup, tmp_path, monkeypatch):
    second = shutil.copytree(backup, tmp_path / "second")
    with restored(backup) as again:
        again.put("x", "نص")
    undone, a_minute_on = cursor_of(backup), time.time() + 60
    monkeypatch.setattr(time, "time", lambda: a_minute_on)
    with restored(second) as again:
        again.put("y", "نص")
    with pytest.raises(CursorError, match="undone"):
        names(second, undone)


def test_only_the_first_writer_after_a_restore_leaves_a_gap(backup):
    with restored(backup) as again:
        again.put("x", "نص")
    first = cursor_of(backup)
    with restored(backup) as again:
        again.put("y", "نص")
    assert cursor_of(backup) == first + 1


def test_a_webhook_that_had_got_past_the_backup_is_sent_all_that_follows(writer, backup, server):
    server.default = "ok"
    with running(writer, hook(server)):
        writer.put("e", "نص")
        wait_until_settled(server, writer, hook(server))
    shutil.copytree(writer.folder / "webhooks", backup / "webhooks")
    with restored(backup) as again:
        again.put("x", "نص"), again.put("y", "نص")
        assert standing(again, hook(server)).behind == 2
        with running(again, hook(server)):
            wait_until_settled(server, again, hook(server))
    last = cursor_of(backup)
    assert received(server) == [5, last - 1, last]
    assert not any("x-refreshd-missed" in hit.headers for hit in server.log)

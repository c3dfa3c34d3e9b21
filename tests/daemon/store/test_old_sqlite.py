import sqlite3

import pytest

from refreshd.daemon.api import StoreError, open_store
from refreshd.daemon.store.database import writing

NEEDED = r"SQLite 3\.35 or later is needed, and this Python has 3\.34\.1"


@pytest.fixture
def old(commands, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")


@pytest.mark.parametrize("command", ["status", "pages", "export", "changes", "check", "search x"])
def test_commands_name_the_version_needed(old, commands, command):
    assert "SQLite 3.35 or later" in commands.refusal(*command.split(), status=1)


def test_no_store_is_opened_or_begun(old, writer, tmp_path):
    with pytest.raises(StoreError, match=NEEDED):
        open_store(writer.folder)
    with pytest.raises(StoreError, match=NEEDED), writing(tmp_path / "new"):
        pass
    assert not (tmp_path / "new").exists()

import pytest

from refreshd.daemon.api import open_store
from refreshd.daemon.store.database import writing
from tests.daemon.stocking import Commands, Writer


@pytest.fixture
def writer(tmp_path):
    with writing(tmp_path / "store") as db:
        yield Writer(tmp_path / "store", db)


@pytest.fixture
def store(writer):
    with open_store(writer.folder) as opened:
        yield opened


@pytest.fixture
def commands(writer, capfdbinary):
    return Commands(writer.folder, capfdbinary)

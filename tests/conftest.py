import pytest

from tests.crawling import Refreshd
from tests.server import Server


@pytest.fixture
def refreshd(tmp_path):
    return Refreshd(tmp_path)


@pytest.fixture
def server():
    with Server() as running:
        yield running

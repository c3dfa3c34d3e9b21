import pytest

from tests.crawling import Refreshd
from tests.inside import Crawler
from tests.server import Server


@pytest.fixture
def refreshd(tmp_path):
    return Refreshd(tmp_path, quick=True)


@pytest.fixture
def crawler(tmp_path):
    return Crawler(tmp_path)


@pytest.fixture
def server():
    with Server() as running:
        yield running

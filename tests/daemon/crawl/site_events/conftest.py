import pytest

from .paper import Paper


@pytest.fixture
def paper(crawler, server):
    """Makes a newspaper of so many articles, which has yet to be crawled."""
    return lambda articles, **more: Paper(crawler, server, articles, **more)

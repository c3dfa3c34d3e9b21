import os

import pytest

from tests.daemon.sinks.sync.servers import OpenSearch, Postgres, postgres_programs


@pytest.fixture(scope="session")
def postgres():
    if postgres_programs() is None:
        pytest.skip("needs Debian's postgresql")
    with Postgres("fsync=off", "shared_buffers=16MB") as server:
        yield server


@pytest.fixture(scope="session")
def opensearch():
    if "REFRESHD_TEST_OPENSEARCH" not in os.environ:
        pytest.skip("run on request: REFRESHD_TEST_OPENSEARCH names a conda environment with it")
    with OpenSearch() as server:
        yield server


@pytest.fixture(params=["postgres", "opensearch"])
def service(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def target(service):
    return service.target()


@pytest.fixture
def schema(postgres):
    return postgres.target()

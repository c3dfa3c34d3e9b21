"""Ranks in network namespaces, which share nothing but a wire."""

import os

import pytest

from refreshd.mpi.farm import Joined
from tests.mpi.harness import MPIEXEC, Job, alive, needs_mpi, until
from tests.namespaces import Cluster

pytestmark = needs_mpi


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        yield cluster


def test_payloads_cross_the_wire_and_a_rank_that_is_cut_off_is_given_up_and_exits(cluster):
    environment = {"REFRESHD_TIMEOUT_SCALE": "0.15", "DEADLINE": "1"}
    with Job(cluster.launcher(MPIEXEC), environment) as job:
        desk = job.desk()
        joined = [desk.take(Joined, rank=rank) for rank in range(3)]
        assert [each.machine for each in joined] == ["vm0", "vm1", "vm2"]
        _, first, second = (each.worker for each in joined)
        payload = os.urandom(2_000_000)
        assert desk.ask(first, payload) == payload
        assert all(2_000_000 < count < 2_400_000 for count in cluster.traffic(1))
        assert all(count < 200_000 for count in cluster.traffic(2))

        stranded = job.rank(1).pid
        cluster.unplug(1)
        job.send(first, payload)
        assert "cut off" in desk.lost(first)
        until(lambda: not alive(stranded), "the rank to give up its master")
        assert desk.ask(second, b"hello") == b"hello"
        job.process.terminate()
        assert job.wait() == 0

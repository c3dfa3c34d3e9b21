"""The farm under a real mpiexec. `Job.wait` returns only when no process of the job is left."""

import os
import signal
from pathlib import Path

import pytest

from refreshd.mpi.environment import Launch
from refreshd.mpi.job import has_core_to_spare
from tests.mpi.harness import MPIEXEC, PROGRAM, Job, Processes, mpiexec, needs_mpi, until

pytestmark = needs_mpi

HASTY = {"REFRESHD_TIMEOUT_SCALE": "0.15"}


def test_ranks_work_survive_sigusr1_and_exit_0_on_sigterm():
    with Job(mpiexec(3)) as job:
        desk = job.desk()
        workers = [desk.joined(rank) for rank in range(3)]
        assert (job.size, job.fragile) == (3, True)
        large = os.urandom(3_000_000)
        for worker in workers * 2:
            job.send(worker, large)
        assert all(desk.heard(worker) == large for worker in workers * 2)

        job.process.send_signal(signal.SIGUSR1)
        assert desk.take(str) == "SIGUSR1"
        facts = [desk.describe(worker) for worker in workers]
        assert len({job.master, *(each["pid"] for each in facts)}) == 4
        # The one port is mpiexec's own, which its children inherit.
        assert len({port for each in facts for _, port in each["listening"]}) <= 1

        job.process.terminate()
        assert (job.wait(), job.output) == (0, "")


def test_one_rank_runs_a_worker_and_ctrl_c_exits_0():
    with Job(mpiexec(1)) as job:
        desk = job.desk()
        assert desk.ask(desk.joined(0), b"hello") == b"hello"
        os.killpg(job.process.pid, signal.SIGINT)
        assert job.wait() == 0
        assert "Traceback" not in job.output


def test_rank_0_keeps_its_core_to_itself_only_in_a_large_and_crowded_world():
    assert has_core_to_spare(Launch(0, 4, neighbours=4))
    assert not has_core_to_spare(Launch(0, 5000, neighbours=5000))


def test_rank_that_raises_or_hangs_is_reported_and_works_again():
    with Job(mpiexec(2), {"REFRESHD_TIMEOUT_SCALE": "0.4"}) as job:
        desk = job.desk()
        for order, reason in [(b"raise", "raised ValueError: a bad page"), (b"hang", "hung")]:
            worker = desk.joined(1)
            job.send(worker, order)
            assert reason in desk.lost(worker)
        assert desk.ask(desk.joined(1), b"hello") == b"hello"
        os.killpg(job.process.pid, signal.SIGINT)
        assert job.wait() == 0


def test_frozen_rank_is_given_up_wakes_untrusted_and_cannot_hang_the_way_down(tmp_path):
    with Job(mpiexec(2), HASTY | {"DEADLINE": "0.5"}) as job:
        desk = job.desk()
        worker, verdict = desk.joined(1), tmp_path / "verdict"
        until(lambda: desk.describe(worker)["trusted"])
        desk.ask(worker, b"freeze " + bytes(verdict))
        job.send(worker, bytes(5_000_000))
        assert "silent" in desk.lost(worker)
        job.rank(1).resume()
        assert desk.ask(desk.joined(1), b"hello") == b"hello"
        assert verdict.read_text() == "False"

        job.rank(1).suspend()
        job.process.terminate()
        assert job.wait() == 0


def test_rank_that_stays_too_large_ends_the_job():
    with Job(mpiexec(2), {"MAX_BYTES": "150000000"}) as job:
        desk = job.desk()
        job.send(desk.joined(1), b"leak")
        assert job.wait() != 0
        assert "over its limit of 150 MB, and a rank cannot be replaced" in job.output


@pytest.mark.parametrize("victim", [0, 1, "mpiexec"])
def test_killing_any_part_ends_the_whole_job_and_leaves_no_shared_memory(victim):
    with Job(mpiexec(2)) as job:
        job.desk().joined(1)
        segments = [m.path for m in job.rank(1).memory_maps() if m.path.startswith("/dev/shm/")]
        assert segments
        (job.process if victim == "mpiexec" else job.rank(victim)).kill()
        assert job.wait() != 0
        assert not [path for path in segments if Path(path).exists()]


def test_ranks_leave_a_frozen_master():
    with Job(mpiexec(2), {"REFRESHD_TIMEOUT_SCALE": "0.1"}) as job:
        job.desk().joined(1)
        job.rank(0).suspend()
        assert job.wait() != 0
        assert "rank 1: nothing heard from rank 0" in job.output


def test_command_without_a_farm_runs_once_and_keeps_its_status():
    with Processes([*mpiexec(2), *PROGRAM, "2"]) as job:
        assert (job.wait(), job.output) == (2, "no use for a farm\n")


def test_ranks_of_different_versions_are_named():
    def launcher(program):
        return [MPIEXEC, *program, ":", "-env", "VERSION", "2", *program]

    with Job(launcher) as job:
        job.desk()
        assert job.wait() == 1
        [line] = job.output.splitlines()
        assert "runs version 2, but rank 0 runs 1" in line


@pytest.mark.parametrize(
    ("environment", "remedy"),
    [
        ({"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2"}, "installed beside refreshd"),
        ({"SLURM_STEP_ID": "0", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2"}, "--mpi=pmi2"),
    ],
    ids=["Open MPI", "srun"],
)
def test_launcher_that_does_not_match_the_library_is_named(environment, remedy):
    with Processes([*PROGRAM, "0"], environment | {"UCX_TLS": "self,sm"}) as job:
        assert job.wait() == 1
        [line] = job.output.splitlines()
        assert remedy in line

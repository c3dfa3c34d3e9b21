"""Settings of the operating system for a process that runs workers."""

import contextlib
import ctypes
import gc
import os
import signal
import sys
from collections.abc import Iterator
from typing import NoReturn

# A terminal, mpiexec and systemd may send these to every process. The master acts for all.
MASTERS_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)

# The farm already has a worker for each core.
ONE_BLAS_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}

_PR_SET_PDEATHSIG = 1


def ignore_masters_signals() -> None:
    for number in MASTERS_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, MASTERS_SIGNALS)


@contextlib.contextmanager
def interrupt_held() -> Iterator[None]:
    """Put off Ctrl-C until the block ends."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def die_with_parent() -> None:
    """Have Linux kill this process, even if it is frozen, when the thread that started it ends."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def release_memory() -> None:
    """Hand back what is freed, which glibc would otherwise keep and let creep up for months."""
    gc.collect()
    # Only glibc has this call, and only it needs to be asked.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()


def exit_now(status: int) -> NoReturn:
    """Exit without waiting for any thread that a worker has left behind."""
    flush_output()
    os._exit(status)

"""Python's cycle collector and glibc's allocator, set for a process that runs for months."""

import ctypes
import gc

_M_ARENA_MAX = -8


def tune_memory() -> None:
    # By default it runs after every 700 new objects, and took a twentieth of a worker's time.
    gc.set_threshold(20_000)
    # Each thread would get an arena, and each arena keep the room of the largest body it has had.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 2)

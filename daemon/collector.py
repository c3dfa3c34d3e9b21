"""Python's cycle collector, set for a process that makes many objects and few cycles."""

import gc


def collect_seldom() -> None:
    """By default it runs after every 700 new objects, and took a twentieth of a worker's time."""
    gc.set_threshold(20_000, 20, 100)

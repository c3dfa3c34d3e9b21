"""How a command tells of the damaged pages that it passed over."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import RefreshdError
from ..reading.damage import DamagedPage, OnDamage
from .terminal import counted, warn


@contextmanager
def naming_damage() -> Iterator[OnDamage]:
    """Name each as it is met, and fail only once all else is written."""
    skipped: set[int] = set()

    def name(damage: DamagedPage) -> None:
        skipped.add(damage.page_id)
        warn(f"skipped {damage}")

    yield name
    if skipped:
        raise RefreshdError(f"the output is whole but for {counted(len(skipped), 'damaged page')}")

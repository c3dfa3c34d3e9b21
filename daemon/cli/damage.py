"""How a command tells of the damaged pages that it passed over."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import RefreshdError
from ..reading.damage import DamagedPage, OnDamage, VersionDropped
from .terminal import counted, warn


@contextmanager
def naming_damage() -> Iterator[OnDamage]:
    """Name each as it is met, and fail only once all else is written."""
    damaged: set[int] = set()
    dropped: set[int] = set()

    def name(damage: DamagedPage) -> None:
        (dropped if isinstance(damage, VersionDropped) else damaged).add(damage.page_id)
        warn(f"skipped {damage}")

    yield name
    kinds = {"damaged page": damaged, "dropped version": dropped}
    if skipped := [counted(len(pages), noun) for noun, pages in kinds.items() if pages]:
        raise RefreshdError(f"the output is whole but for {' and '.join(skipped)}")

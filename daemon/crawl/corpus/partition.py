"""Static assignment: which rank owns each site, and what becomes of links between them."""

from collections.abc import Iterable, Mapping

from xxhash import xxh3_64_intdigest

from ...config.sites import site_settings
from ..context import Context
from .site_states import SiteStates


class Partition:
    def __init__(self, context: Context, sites: SiteStates) -> None:
        self._context, self._sites = context, sites
        self._machines: Mapping[int, str] = {}
        self._owners: dict[str, int | None] = {}

    @property
    def is_static(self) -> bool:
        return self._context.settings.farm.assignment == "static"

    @property
    def is_walled(self) -> bool:
        return self.is_static and self._context.settings.farm.mode != "exchange"

    @property
    def is_assigned(self) -> bool:
        return bool(self._machines)

    def assign(self, machines: Mapping[int, str]) -> None:
        """Take note of the machine of each rank that is at work, or of new settings."""
        self._machines = machines
        self._owners.clear()

    def eligible(self, host: str) -> list[int]:
        """The ranks at work that the site's pins allow."""
        pins = site_settings(self._context.settings, host).ranks
        return [r for r, machine in self._machines.items() if not pins or _pinned(r, machine, pins)]

    def owner(self, host: str) -> int | None:
        """By rendezvous hashing, so that a rank that comes or goes moves only its own sites."""
        if host not in self._owners:
            self._owners[host] = max(
                self.eligible(host),
                key=lambda rank: xxh3_64_intdigest(f"{rank} {host}".encode()),
                default=None,
            )
        return self._owners[host]

    def cross(self, source_id: int, host: str, rank: int) -> bool:
        """Count a link that passes to another worker, or say that a wall stops it."""
        if host == self._sites[source_id].host:
            return False
        if self.is_static and self.owner(host) == rank:
            return False
        if not self.is_walled:
            self._context.counts["links.exchanged"] += 1
        return self.is_walled

    def finder(self, rank: int) -> int | None:
        """The rank that may follow a stopped link itself."""
        return rank if self._context.settings.farm.mode == "crossover" else None


def _pinned(rank: int, machine: str, pins: Iterable[int | str]) -> bool:
    names = (rank, machine.lower(), machine.lower().partition(".")[0])
    return any((pin.lower() if isinstance(pin, str) else pin) in names for pin in pins)

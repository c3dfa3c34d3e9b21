"""Dividing requests by weight: as rates, and as turns."""

import math
from collections.abc import Hashable, Sequence

# In turns: how long a party is passed over for what it has had out of turn.
_LONGEST_LEAD = 32


def fair_level(claims: Sequence[tuple[float, float]], total: float) -> float:
    """Max-min fairness: each (demand, weight) gets its demand, or this level times its weight."""
    weights = sum(weight for _, weight in claims)
    for demand, weight in sorted(claims, key=lambda claim: claim[0] / claim[1]):
        if demand * weights > total * weight:
            return total / weights
        total, weights = total - demand, weights - weight
    return math.inf


class Turns:
    """Start-time fair queueing (Goyal, Vin and Cheng, 1996): the lowest tag goes next.

    A party that wants nothing for a while saves nothing up.
    """

    def __init__(self) -> None:
        self._clock = 0.0
        self._tags: dict[Hashable, float] = {}

    def tag(self, party: Hashable) -> float:
        return max(self._tags.get(party, 0.0), self._clock)

    def take(self, party: Hashable, weight: float) -> None:
        """The party has its turn."""
        self._clock = self.tag(party)
        self.charge(party, weight)

    def charge(self, party: Hashable, weight: float) -> None:
        """The party has been served out of turn."""
        self._tags[party] = min(self.tag(party) + 1 / weight, self._clock + _LONGEST_LEAD / weight)

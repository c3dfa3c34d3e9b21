"""The order of the frontier: how much a page is likely to be worth before it has been seen."""

from ...config.settings import DAY
from ...store.records import Found, Role

_BY_ORIGIN = {Found.SEED: 16.0, Found.NEWS: 8.0, Found.NO_NEW_TEXT: 0.1}
_LISTING = 2.0
_HALF_LIFE = 7 * DAY


def priority(found: Found, role: Role, depth: int, age: float | None) -> float:
    """About 1 for an ordinary page near a seed. `age` is by the date in a feed or sitemap."""
    recency = 1.0 if age is None else 0.25 + 1.75 / (1 + max(age, 0) / _HALF_LIFE)
    kind = 1.0 if role is Role.PAGE else _LISTING
    return _BY_ORIGIN.get(found, 1.0) * kind * recency * (1 + depth) ** -0.5

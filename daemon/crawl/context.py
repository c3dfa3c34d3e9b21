"""What the coordinator's parts share."""

import time
from collections import Counter
from dataclasses import dataclass, field

from ..config.settings import Settings


@dataclass
class Context:
    settings: Settings  # replaced by a reload
    now: float = field(default_factory=time.time)  # set once in each turn of the loop
    counts: Counter[str] = field(default_factory=Counter)  # see store.counters
    warnings: dict[str, str] = field(default_factory=dict)  # by topic, for `status`

"""What the coordinator's parts share."""

import time
from collections import Counter
from dataclasses import dataclass, field

from ..config.settings import Settings
from ..store.connection import Database
from ..store.maintenance.retention import Limits


@dataclass
class Context:
    db: Database
    settings: Settings  # replaced by a reload
    keep: Limits = field(default_factory=Limits)
    now: float = field(default_factory=time.time)  # set once in each turn of the loop
    counts: Counter[str] = field(default_factory=Counter)  # see store.counters
    warnings: dict[str, str] = field(default_factory=dict)  # by topic, for `status`
    jobs_begun: int = 0  # which is the id of the latest
    purged: bool = False  # erased text may still be in the write-ahead log

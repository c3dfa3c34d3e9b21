"""What changes to pages and sites leave for the dispatcher, so that none of them stalls a site."""

import math
from dataclasses import dataclass, field

from ..records import PageRow


@dataclass
class DueNotes:
    sites: dict[int, float] = field(default_factory=dict)  # the soonest time that each may be due
    pages: list[PageRow] = field(default_factory=list)  # timed by a visit or a hint

    def add(self, site_id: int, due: float = 0.0) -> None:
        if due < self.sites.get(site_id, math.inf):
            self.sites[site_id] = due

"""Pages of the copy that cannot be checked now, and which the forecast takes to be visited."""

from collections.abc import Iterable

from .sites import SiteReport, SiteState

# Such a site is hardly asked, so most of its pages never get the status `failing`.
DOWN = (SiteState.BLOCKED, SiteState.FAILING, SiteState.MISSING)


def unreachable_pages(sites: Iterable[SiteReport]) -> int:
    return sum(site.counts.pages if site.state in DOWN else site.counts.failing for site in sites)


def fresh_share(staleness: float, unreachable: int, pages: int) -> float:
    """Nothing is known of a page that cannot be reached, so it does not count as fresh."""
    return (1 - staleness) * max(1 - unreachable / (pages or 1), 0)

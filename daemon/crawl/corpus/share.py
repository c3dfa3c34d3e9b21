"""Which seeds are this shard's, and which URLs it leaves to the others."""

from collections.abc import Iterable

from ....refresh.urls.parsing import site_of
from ....refresh.urls.scope import Scope
from ...config.settings import CrawlSettings
from ...config.shards import parse_shard


class Share:
    """A domain that no seed names is in no shard's way: it is left to whichever reaches it."""

    def __init__(self, crawl: CrawlSettings, seeds: Iterable[str]) -> None:
        self.shard = parse_shard(crawl.shard)
        self.other_seeds: set[str] = set()
        self._others = Scope(crawl.scope, ())
        self._led_to = Scope(crawl.scope, ())
        for url in seeds:
            self.note_seed(url)

    def owns(self, url: str) -> bool:
        return self.shard.total == 1 or self.shard.holder(site_of(url)) == self.shard

    def note_seed(self, url: str) -> None:
        if not self.owns(url):
            self.other_seeds.add(url)
            self._others.add(url)

    def note_landing(self, origin: str, url: str) -> None:
        """From before the seed went to another shard, which will follow it there too."""
        if self.other_seeds and not self.owns(origin):
            self._led_to.add(url)

    def may_lose(self, site: str) -> bool:
        return self._others.has_site(site) or self._led_to.has_site(site)

    def elsewhere(self, url: str, own: Scope) -> str | None:
        """Why a URL is left to another shard, if it is."""
        if not self.other_seeds:
            return None
        site = site_of(url)
        if self._others.covers(url, site):
            return self.whose(url)
        if self._led_to.covers(url, site) and not own.covers(url, site):
            return "the seed that led to it belongs to another shard"
        return None

    def whose(self, url: str) -> str:
        return f"it belongs to shard {self.shard.holder(site_of(url))}"

"""Two sites go through a seeded run of edits, moves and faults, while a user meddles.

Whatever the order, every job ends, nothing leaks, the store checks, and the feed replays.
"""

import math
import random

from refreshd.daemon.api import open_store
from refreshd.daemon.control.commands import Add, Crawl, Pause, Recrawl, Reindex, Remove
from tests.crawling import page, prose
from tests.daemon.reading.test_replay import Mirror
from tests.inside import FAST
from tests.server import Reply, Server, redirect

FAULTS = (
    Reply(status=404),
    Reply(status=408),
    Reply(""),
    Reply(page("مقطوع"), cut_at=300),
    redirect("/"),
    redirect("/notice"),
)


class Web:
    def __init__(self, servers, chance):
        self.servers, self.chance = servers, chance
        self.articles, self.redirects, self.faults, self.made = {}, {}, {}, 0
        for server in servers:
            server.default = lambda hit, server=server: self.answer(server, hit.target)
        for _ in range(10):
            self.publish()

    def answer(self, server, target):
        url = server.url(target)
        if fault := self.faults.get(url) or self.faults.get(server):
            return fault
        if target == "/":
            return page(server.address, links=[each for each in list(self.articles) if url in each])
        if target == "/notice":
            return page("تنويه")
        if story := self.articles.get(url):
            name, edition = story
            body = page(name, *(prose((name, n)) for n in range(4)), prose(story))
            return Reply(body, headers={"ETag": f'"{hash((name, edition))}"'})
        return redirect(self.redirects[url], 301) if url in self.redirects else Reply(status=404)

    def new_url(self):
        self.made += 1
        return self.chance.choice(self.servers).url(f"/story-{self.made}")

    def any_url(self):
        return self.chance.choice(list(self.articles))

    def publish(self):
        self.articles[self.new_url()] = (prose(self.made, 4), 0)

    def edit(self):
        name, edition = self.articles[url := self.any_url()]
        self.articles[url] = (name, edition + 1)

    def move(self):
        old, new = self.any_url(), self.new_url()
        self.articles[new], self.redirects[old] = self.articles[old], new
        del self.articles[old]

    def delete(self):
        if len(self.articles) > 6:
            del self.articles[self.any_url()]

    def fail(self):
        self.faults[self.any_url()] = self.chance.choice(FAULTS)

    def mend(self):
        self.faults.clear()


def meddling(web):
    url, host = web.any_url(), web.chance.choice(web.servers)
    return web.chance.choice(
        [
            [Recrawl((url,))],
            [Recrawl(everything=True)],
            [Crawl(())],
            [Reindex()],
            [Pause((host.site,), True), Pause((host.site,), False)],
            [Remove((url,), (), web.chance.random() < 0.5), Add((url,))],
            [Remove((), (host.site,), web.chance.random() < 0.5), Add((host.url(),))],
        ]
    )


def test_nothing_leaks_and_the_feed_replays_whatever_happened(crawler):
    chance = random.Random(3)
    with Server("127.0.0.2") as one, Server("127.0.0.3") as two:
        web = Web([one, two], chance)
        events = [web.publish, web.edit, web.edit, web.move, web.delete, web.fail, web.mend]
        crawler.settings |= FAST | {
            "refresh.max_interval": 0.6,
            "fetch.per_host": chance.choice([1, 3]),
        }
        crawler.crawl(one.url(), two.url())
        with open_store(crawler.store) as store:
            mirror = Mirror(store)
            for _restart in range(2):
                with crawler.daemon() as daemon:
                    for _ in range(10):
                        answers = []
                        for request in meddling(web):
                            answers.append(daemon.coordinator.submit(request))
                            chance.choice(events)(), chance.choice(events)()
                            daemon.spin(chance.random() / 10)
                        if chance.random() < 0.5:
                            daemon.until(lambda answers=answers: all(a.done for a in answers))
                    daemon.until(lambda: not daemon.coordinator._jobs.running)
                assert_nothing_is_held(crawler, daemon.coordinator)
            mirror.catch_up()
            assert mirror.state()[1] == Mirror(store).state()[1]


def assert_nothing_is_held(crawler, coordinator):
    assert coordinator._capacity.promised == 0
    assert coordinator._copies.count == len(crawler.texts())
    redirected = {each.page_id for slot in coordinator._slots for each in slot.redirects}
    for slot in coordinator._slots:
        assert slot.fetching == 0
        assert {page for page, until in slot.held.items() if until == math.inf} <= redirected

"""A consumer that keeps a copy of its own, against the real crawler."""

import io
import json

from warcio import ArchiveIterator

from refreshd.daemon.api import open_store
from refreshd.daemon.control.commands import Reindex, Remove
from refreshd.daemon.export.job import Export
from refreshd.daemon.export.snapshot import export
from tests.crawling import page, prose
from tests.server import Reply, redirect


class Mirror:
    def __init__(self, store):
        self.store, self.pages, self.passages, self.kinds = store, {}, {}, set()
        for exported in store.pages():
            self.cursor = exported.cursor
            self.pages[exported.id] = (exported.url, exported.title, exported.passage_ids)
            lines = exported.text.split("\n")
            self.passages |= zip(exported.passage_ids, lines, strict=True)

    def catch_up(self):
        for change in self.store.changes(self.cursor):
            for passage in change.removed:
                del self.passages[passage.id]
            self.passages |= {passage.id: passage.text for passage in change.added}
            self.pages[change.page_id] = (change.url, change.title, change.passage_ids)
            if change.kind in ("gone", "removed"):
                del self.pages[change.page_id]
            self.cursor = change.cursor
            self.kinds.add(change.kind)

    def state(self):
        return self.cursor, self.pages, self.passages


def test_an_export_plus_the_changes_after_its_cursor_is_a_later_export(crawler, server):
    names = ["/edited", "/retitled", "/moved", "/gone", "/back", "/removed", "/purged", "/recut"]
    one, two, three, four = map(prose, range(4))
    for name in names:
        server[name] = page(name, *(prose((name, n)) for n in range(3)))
    server["/edited"] = page("مقال", one, two, three, two)
    server["/recut"] = server.routes["/recut"].replace("<p>", '<p class="note">', 1)
    crawler.crawl(*map(server.url, names))
    with open_store(crawler.store) as store:
        prompt, late = Mirror(store), Mirror(store)

        def check():
            prompt.catch_up()
            assert prompt.state() == Mirror(store).state()

        server["/edited"] = page("مقال", three, two, four, one)
        server["/retitled"] = server.routes["/retitled"].replace("/retitled", "عنوان جديد")
        server["/there"], server["/moved"] = server.routes["/moved"], redirect("/there", 301)
        server["/new"] = page("جديد")
        returning = server.routes["/back"]
        server["/gone"] = server["/back"] = Reply(status=410)
        crawler.crawl(server.url("/new"))
        for _ in range(4):
            crawler.recrawl()
            check()
        assert store.page(server.url("/back")).status == "gone"

        server["/back"] = returning
        crawler.recrawl(server.url("/back"))
        crawler.ask(Remove((server.url("/removed"),), (), purge=False))
        crawler.ask(Remove((server.url("/purged"),), (), purge=True))
        check()
        crawler.config.write_text(f'[[sites]]\nhost="{server.site}"\nignore_selectors=[".note"]')
        crawler.ask(Reindex())
        check()

        late.catch_up()
        assert late.state() == prompt.state()
        assert late.kinds == {"added", "changed", "moved", "gone", "removed", "reindexed"}


def test_a_warc_holds_the_bytes_that_were_served_and_a_revisit(crawler, server, tmp_path):
    served = page("مقال").replace("utf-8", "windows-1256").encode("cp1256")
    server["/"] = Reply(served, headers={"Content-Type": "text/html", "ETag": '"1"'})
    crawler.crawl(server.url("/"))
    crawler.recrawl()
    export(crawler.store, Export("warc", tmp_path / "copy.warc"))
    archive = io.BytesIO((tmp_path / "copy.warc").read_bytes())
    records = ArchiveIterator(archive, check_digests="raise")
    found = [(record.rec_type, record.content_stream().read()) for record in records]
    assert found[1:] == [("response", served), ("revisit", b"")]


def test_a_crawl_delivers_its_changes_before_it_exits(refreshd, server):
    server["/"], server["/hook"] = page("مقال"), "ok"
    refreshd.config.write_text(f'[[webhooks]]\nurl = "{server.url("/hook")}"\nsecret = "s"')
    refreshd.settings["farm.workers"] = 0
    refreshd.crawl(server.url("/"))
    delivered = {hit.body for hit in server.hits("/hook")}
    assert [json.loads(body)["title"] for body in delivered] == ["مقال"]

"""A store of each released format opens whole, and goes on working.

Running this module writes the fixture of the current format. A released one is never rewritten.
"""

import lzma
import tempfile
from pathlib import Path

import pytest

from refreshd.daemon.api import open_store
from refreshd.daemon.store.database import DATABASE, writing
from refreshd.daemon.store.migrations import FORMAT
from tests.crawling import page
from tests.inside import Crawler
from tests.server import Reply, Server, redirect

FIXTURES = Path(__file__).parents[2] / "fixtures"
STORED = sorted(int(path.name.split(".")[0][7:]) for path in FIXTURES.glob("format-*.sqlite.xz"))
SITE = "http://news.example"
HARBOUR = (
    "افتتح الوزير الميناء الجديد صباح اليوم بحضور عدد من المسؤولين وممثلي الشركات العاملة فيه."
)
FEE = "تبلغ رسوم الاشتراك في المكتبة {} دينارا في السنة، وتشمل استعارة الكتب وحضور الندوات."


def serve(crawler, server, edition):
    """The server stands in as a proxy, so that the stored URLs have no port."""
    crawler.config.write_text(f'[[sites]]\nhost = "news.example"\nproxy = "{server.url()}"')
    harbour = Reply(page("الميناء", HARBOUR), headers={"ETag": '"1"'})
    server[f"{SITE}/"] = page("الرئيسية", links=["/harbour", "/library", "/brief", "/a.pdf"])
    server[f"{SITE}/library"] = page("المكتبة", FEE.format(50 + 10 * edition))
    server[f"{SITE}/harbour"] = redirect("/port", 301) if edition else harbour
    server[f"{SITE}/port"] = harbour
    server[f"{SITE}/brief"] = Reply(status=404) if edition else page("موجز")


def unpack(number, folder):
    folder.mkdir()
    packed = (FIXTURES / f"format-{number}.sqlite.xz").read_bytes()
    (folder / DATABASE).write_bytes(lzma.decompress(packed))


@pytest.mark.parametrize("number", STORED)
def test_a_store_of_each_format_opens_whole_and_goes_on(crawler, server, number):
    unpack(number, crawler.store)
    with open_store(crawler.store) as store:
        assert [each.url for each in store.pages()] == [
            f"{SITE}/{p}" for p in ("", "port", "library")
        ]
        library = store.page(f"{SITE}/library")
        assert library.version == 2 and FEE.format(60) in library.text
        assert store.page(f"{SITE}/harbour").url == f"{SITE}/port"
        kinds = sorted(change.kind for change in store.changes())
        assert kinds == ["added"] * 4 + ["changed", "gone", "moved"]
        assert [hit.id for hit in store.search("رسوم")] == [library.id]

    crawler.settings["retention.events"] = "30000d"
    serve(crawler, server, edition=2)
    counts = crawler.recrawl()
    assert (counts["changed"], counts["unchanged"]) == (1, 2)
    assert crawler.page(f"{SITE}/library").version == 3


def structure(folder):
    """Each table's columns, and the text of all else."""
    with writing(folder) as db:
        return {
            name: db.execute(f"PRAGMA table_xinfo({name})").fetchall()
            if kind == "table"
            else " ".join((sql or "").split())
            for kind, name, sql in db.execute(
                "SELECT type, name, sql FROM sqlite_master"
            ).fetchall()
        }


@pytest.mark.parametrize("number", STORED)
def test_an_upgraded_store_is_built_like_a_new_one(tmp_path, number):
    unpack(number, tmp_path / "old")
    assert structure(tmp_path / "old") == structure(tmp_path / "new")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server() as proxy:
        maker = Crawler(folder)
        serve(maker, proxy, edition=0)
        maker.crawl(f"{SITE}/")
        serve(maker, proxy, edition=1)
        maker.recrawl(), maker.recrawl()
        with writing(maker.store) as db:
            db.execute("VACUUM")
        whole = (maker.store / DATABASE).read_bytes()
        (FIXTURES / f"format-{FORMAT}.sqlite.xz").write_bytes(lzma.compress(whole))

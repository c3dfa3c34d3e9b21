"""Other tools load the Parquet export as it is. Each test skips unless its tool is installed."""

from datetime import datetime

import pytest

from refreshd.daemon.api import open_store
from refreshd.daemon.export.job import Export
from refreshd.daemon.export.snapshot import export
from tests import crawling
from tests.crawling import prose
from tests.inside import Crawler
from tests.server import Server, plain

pytest.importorskip("pyarrow")

RICH = crawling.page(
    "المكتبة",
    prose(1),
    '<a href="/rules.pdf">اللائحة</a> ' + prose(2),
    head='<meta name="keywords" content="كتب, ثقافة"><meta name="robots" content="noai">',
)


def exported(folder):
    """The file, of a group of rows for each page, and the pages."""
    crawler = Crawler(folder)
    with Server() as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr("refreshd.daemon.export.parquet_format._GROUP_ROWS", 1)
        server["/rich"], server["/bare"] = RICH, plain(prose(3))
        crawler.crawl(server.url("/bare"), server.url("/rich"), depth=0)
        export(crawler.store, Export("parquet", folder / "copy.parquet"))
    with open_store(crawler.store) as store:
        return str(folder / "copy.parquet"), list(store.pages())


def check(rows, pages):
    assert [bool(page.attachments and page.tags and page.opt_outs) for page in pages] == [
        False,
        True,
    ]
    for row, page in zip(rows, pages, strict=True):
        assert list(row) == list(page.__struct_fields__)
        assert (row["id"], row["text"], list(row["tags"])) == (page.id, page.text, page.tags)
        assert row["changed_at"] == datetime.fromisoformat(page.changed_at)
        assert [each["url"] for each in row["attachments"]] == [a.url for a in page.attachments]
        assert [block["type"] for block in row["blocks"]] == [block.type for block in page.blocks]


@pytest.mark.parametrize("streaming", [False, True])
def test_hugging_face_datasets(tmp_path, monkeypatch, streaming):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    datasets = pytest.importorskip("datasets")
    file, pages = exported(tmp_path)
    check(
        datasets.load_dataset("parquet", data_files=file, split="train", streaming=streaming), pages
    )


def test_pandas(tmp_path):
    pandas = pytest.importorskip("pandas")
    file, pages = exported(tmp_path)
    check(pandas.read_parquet(file).to_dict("records"), pages)


def test_duckdb(tmp_path):
    duckdb = pytest.importorskip("duckdb")
    file, pages = exported(tmp_path)
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        check(db.sql(f"SELECT * FROM '{file}'").to_arrow_table().to_pylist(), pages)

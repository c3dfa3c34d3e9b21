import openpyxl
import pytest

from refreshd.daemon.config import seed_workbook
from refreshd.daemon.config.seeds import SeedList, read_seeds
from refreshd.daemon.errors import UsageError

A, B, C = "https://a.example/", "https://b.example/0,7,1.html", "https://c.example/?a=1&copy=2"


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"ورقة{number}")
        for row in rows:
            sheet.append(row)
    return book


def read(book):
    book.save("seeds.xlsx")
    return read_seeds("seeds.xlsx")


@pytest.mark.parametrize(
    "sheets",
    [
        [[[A], [B], [C]]],
        [[[], [None, None, "الرابط"], *([None, None, url] for url in (A, B, C))]],
        [[["مصادرنا"], [], ["#", "الاسم", "الرابط"], [1, '"أ', A], [2, "ب\nب", B], [3.5, None, C]]],
        [[["Read me first"]], [["a.example"], [B]], [], [["name", "url"], ["c", f" {C}\n"]]],
    ],
    ids=["bare", "indented", "titled", "several sheets"],
)
def test_a_workbook_gives_its_columns_of_addresses(sheets):
    assert read(workbook(*sheets)) == SeedList((A, B, C), ())


def test_a_cell_that_shows_a_name_gives_its_link():
    book = workbook([["الموقع"], ["الأول"], [f'=HYPERLINK("{B}","الثاني")'], [C]])
    book.worksheets[0]["A2"].hyperlink = A
    book.worksheets[0]["A4"].hyperlink = "https://stale.example/"
    assert read(book) == SeedList((A, B, C), ())


def test_hidden_sheets_and_far_empty_cells_are_passed_over():
    book = workbook([[A]], [[B]])
    book.worksheets[0]["XFD1048576"].number_format = "0.0"
    book.worksheets[1].sheet_state = "hidden"
    assert read(book) == SeedList((A,), ())


def test_a_bad_row_is_named_with_its_sheet():
    found = read(workbook([["name", "url"], ["a", A], [], ["b", "soon"]]))
    assert found.seeds == (A,)
    assert found.problems == (
        "seeds.xlsx: sheet 'ورقة1', row 4: skipped 'soon': not a web address",
    )


def test_a_workbook_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(seed_workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(UsageError, match="unpacks to over"):
        read(workbook([[A]]))


OPML = f"""<?xml version="1.0"?>
<opml version="2.0"><head><title>اشتراكاتي</title><docs>https://spec.example/</docs></head>
<body><outline text="أخبار">
  <outline text="أ" type="rss" xmlUrl="feed://feeds.example/a?x=1&amp;y=2" htmlUrl="{A}"/>
  <!-- <outline xmlUrl="https://old.example/"/> -->
  <outline type="link" url='{B}'/><outline xmlurl="feed:{C}" htmlUrl=""/>
  <outline xmlUrl="ftp://d.example/"/>
</outline></body></opml>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1256"])
def test_opml_gives_each_site_and_feed(tmp_path, encoding):
    (tmp_path / "feeds.xml").write_text(OPML, encoding)
    found = read_seeds("feeds.xml")
    assert found.seeds == (A, "http://feeds.example/a?x=1&y=2", B, C)
    (problem,) = found.problems
    assert problem.startswith("feeds.xml: line 7: skipped 'ftp://d.example/'")

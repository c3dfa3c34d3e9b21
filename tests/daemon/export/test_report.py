import csv
import hashlib
import io
from zoneinfo import ZoneInfo

import pytest
from lxml import html

from refreshd.daemon.config.settings import DAY, Settings, WatchSettings
from refreshd.daemon.errors import UsageError
from refreshd.daemon.export.report import as_html
from refreshd.daemon.export.report.period import parse_period
from refreshd.daemon.store.content import versions
from refreshd.daemon.web.app import create_app
from tests.daemon.stocking import MARCH_15

OLD, NEW = (f"بلغت الميزانية {number} مليون دينار" for number in (50, 30))
SINCE = ("report", "--since", "2024-03-01")


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def table(page, number):
    found = page.findall(".//table")[number].findall("tbody/tr")
    return [[cell.text_content() for cell in row] for row in found]


@pytest.fixture(autouse=True)
def week(writer, commands):
    writer.put("budget", OLD, title="=خبر")
    writer.put("https://other.example/x", "<script>alert(1)</script>", title="<img src=x>")
    writer.now += 3 * DAY
    writer.put("budget", NEW, title="=خبر")
    writer.put("fresh", "خبر جديد", published="2024-03-18")
    writer.drop("https://other.example/x")
    watch = '[[watches]]\nname = "مال"\nquery = "ميزانية"\nlanguage = "ar"'
    (writer.folder.parent / "config.toml").write_text(watch)


def test_html_counts_by_site_and_watch_and_shows_the_edit_with_its_evidence(commands):
    page = html.fromstring(commands.output(*SINCE).decode())
    assert table(page, 0) == [["news.example", *"10110"], ["other.example", *"01010"]]
    assert table(page, 1) == [["مال", *"10000"]]
    edit = page.find(".//article")
    assert (edit.findtext(".//del"), edit.findtext(".//ins")) == ("50", "30")
    hashes = [sha256(text) for each in (OLD, NEW) for text in (each, f"<p>{each}</p>")]
    assert [code.text for code in edit.iter("code")] == hashes
    assert page.xpath("//script | //link | //*[@src]") == []


def test_csv_has_every_change_and_no_formula(commands, tmp_path):
    commands.output(*SINCE, "--output", tmp_path / "week.CSV")
    found = rows((tmp_path / "week.CSV").read_bytes())
    assert [(row["kind"], row["backlog"]) for row in found] == [
        *[("added", "true")] * 2,
        *[(kind, "false") for kind in ("changed", "added", "gone")],
    ]
    edit = found[2]
    assert [edit[name] for name in ("title", "removed", "added")] == ["'=خبر", OLD, NEW]
    assert (edit["watches"], edit["previous_captured_at"]) == ("مال", "2024-03-15T00:01:00.000Z")
    (shown,) = commands.json("show", edit["url"], "--version", edit["version"], "--json")
    assert edit["text_sha256"] == sha256(shown["text"])


def test_a_period_or_a_watch_narrows_it(commands):
    def cursors(*more):
        return [row["cursor"] for row in rows(commands.output("report", "--format=csv", *more))]

    assert cursors("--since=2024-03-17") == ["3", "4", "5"]
    assert cursors("--since=2024-03-01", "--until=2024-03-16") == ["1", "2"]
    assert cursors("--since=2024-03-01", "--watch=مال") == ["3"]
    assert cursors("--since=2024-01-01", "--until=2024-01-01") == []


def test_it_says_what_it_cannot_show(writer, commands, monkeypatch):
    monkeypatch.setattr(as_html, "MOST_LISTED", 1)
    page = writer.put("budget", "نص ثالث")
    versions.trim(writer.db, page.id, page.version, texts=2, bodies=1)
    writer.prune(1)
    report = commands.output(*SINCE).decode()
    for said in ("Version 1 is no longer kept", "Not listed here: 1.", "no longer has the changes"):
        assert said in report


def test_it_does_not_overwrite_the_store(writer, commands):
    assert "store itself" in commands.refusal(*SINCE, "-o", writer.folder / "store.sqlite")


def test_periods_as_typed():
    def period(since, until=None):
        found = parse_period(since, until, MARCH_15, ZoneInfo("Asia/Riyadh"))
        return [(moment - MARCH_15) / 3600 for moment in found]

    assert period("٧ أيام", "1d") == [-168, -24]
    assert period("2024-03-14", "2024-03-14") == [-27, -3]
    assert period("2024-03-14T12:00Z") == [-12, 0]
    for wrong in ("7", "soon", "2024-02-30", "2025-01-01"):
        with pytest.raises(UsageError, match=wrong):
            period(wrong)


def test_the_browser_gets_the_report_and_each_feed(writer):
    watches = (WatchSettings("مال/عام", query="ميزانية"),)
    app = create_app(Settings(store=str(writer.folder), watches=watches))

    def get(path):
        return app.test_client().get(path, buffered=True)

    report = get("/report?since=2024-03-01&lang=ar")
    assert 'dir="rtl"' in report.text and ">30</ins>" in report.text
    assert "style-src 'unsafe-inline'" in report.headers["Content-Security-Policy"]
    assert len(rows(get("/report?since=2024-03-01&format=csv").data)) == 5
    assert get("/watches/مال/عام.atom").text.count("<entry>") == 1
    assert [get(path).status_code for path in ("/report?since=x", "/watches/x.atom")] == [400, 404]

"""A ministry's site, through the real commands."""

import json

import docx
import openpyxl
import pytest

from tests.crawling import page
from tests.promises.newspaper import SITE
from tests.promises.user import upgraded_user
from tests.refresh.page.formats.files import PARAGRAPHS, flow, pdf, saved
from tests.server import Reply

LINKS = {
    "/files/decree.pdf": "قرار تنظيم الأسعار",
    "/download.php?id=7": "اللائحة التنفيذية",
    "/files/form.docx": "نموذج الترخيص",
    "/files/prices.xlsx": "قائمة الأسعار",
    "/files/offices.csv": "مكاتب الوزارة",
    "/files/broken.pdf": "التقرير السنوي",
    "/api/menu": "القائمة",
}
READ = list(LINKS)[:5]


def typed(body, label="application/octet-stream"):
    return Reply(body, headers={"Content-Type": label})


@pytest.fixture
def ministry(server):
    anchors = "".join(f'<p><a href="{url}">{text}</a></p>' for url, text in LINKS.items())
    server["/"] = page("وزارة التجارة").replace("</article>", f"{anchors}</article>")
    form, prices = docx.Document(), openpyxl.Workbook()
    form.add_paragraph(PARAGRAPHS[3])
    prices.active.append(["سكر", 12])
    server["/files/decree.pdf"] = typed(pdf([flow(PARAGRAPHS[:2])]), "application/pdf")
    server["/download.php?id=7"] = typed(pdf([flow(PARAGRAPHS[2:3])]), "text/html")
    server["/files/form.docx"] = typed(saved(form))
    server["/files/prices.xlsx"] = typed(saved(prices))
    server["/files/offices.csv"] = typed("المكتب;المدينة\nالرئيسي;عمان".encode("cp1256"))
    server["/files/broken.pdf"] = typed(pdf([flow(PARAGRAPHS)])[:5000], "application/pdf")
    server["/api/menu"] = typed(json.dumps(["الرئيسية"]), "application/json")
    server["/api/tenders"] = typed(json.dumps([{"name": "طريق الميناء"}]), "application/json")
    return server


def test_documents_are_stored_searched_and_watched_like_pages(refreshd, ministry):
    # A document has a limit of its own.
    refreshd.settings["fetch.max_bytes"] = 5000
    refreshd.crawl(ministry.url("/"), ministry.url("/api/tenders"))
    exported = refreshd.export()
    assert set(exported) == {ministry.url(path) for path in ("/", "/api/tenders", *READ)}
    assert [exported[ministry.url(path)]["title"] for path in READ] == list(LINKS.values())[:5]
    decree = ministry.url("/files/decree.pdf")
    assert exported[decree]["text"] == "\n".join(PARAGRAPHS[:2])
    assert refreshd.page(ministry.url("/files/broken.pdf")).reason == "the PDF is cut off"
    assert "only where it is a seed" in refreshd.page(ministry.url("/api/menu")).reason
    assert decree in refreshd.run("search", "غرامة").stdout

    def revisit(reply):
        ministry["/files/decree.pdf"] = reply
        return refreshd.recrawl(decree, status=None)["changed"]

    assert revisit(typed(pdf([flow(PARAGRAPHS[:2], width=300)], info={"Title": "نسخة"}))) == 0
    assert revisit(typed(pdf([flow(PARAGRAPHS[2:])])[:-200])) == 0
    assert revisit(page("مكتبة الوثائق")) == 0
    assert refreshd.export()[decree]["text"] == exported[decree]["text"]
    assert revisit(typed(pdf([flow([PARAGRAPHS[0], PARAGRAPHS[1].replace("25", "35")])]))) == 1
    assert [kind for kind, url in refreshd.events() if url == decree] == ["added", "changed"]


def test_documents_that_were_off_are_fetched_once_they_are_on(refreshd, ministry):
    refreshd.settings["crawl.documents"] = "false"
    refreshd.crawl(ministry.url("/"))
    assert not [target for target in ministry.targets() if target.startswith("/files/")]
    assert "crawl.documents is off" in refreshd.page(ministry.url(READ[0])).reason
    assert list(refreshd.export()) == [ministry.url("/")]

    refreshd.settings["crawl.documents"] = "true"
    refreshd.crawl(ministry.url("/"))
    titles = {url: line["title"] for url, line in refreshd.export().items()}
    assert [titles.get(ministry.url(path)) for path in READ] == list(LINKS.values())[:5]


def test_an_upgraded_store_fetches_no_documents_until_they_are_set(tmp_path):
    report = f"{SITE}/report.pdf"

    def notices(*flags):
        return [warning["kind"] for warning in user.read("status", *flags)[0]["warnings"]]

    with upgraded_user(tmp_path) as user:
        user.read("recrawl", "--all")
        assert "documents" in notices()
        assert not user.site.hits(report)

        on = ("--set", "crawl.documents=true")
        user.read("crawl", f"{SITE}/", *on)
        assert "documents" not in notices(*on)
        assert user.has(report)

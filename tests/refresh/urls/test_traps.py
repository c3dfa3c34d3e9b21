import pytest

from refreshd.refresh.urls.parsing import resolve
from refreshd.refresh.urls.traps import is_document_url, refusal

SITE = "https://news.example"


@pytest.mark.parametrize(
    ("reference", "reason"),
    [
        ("/" + "a" * 5000, "longer than"),
        ("/" + "/".join(f"f{n}" for n in range(30)), "folders deep"),
        ("/news/more/news/more/news/more", "path repeats"),
        ("/?" + "&".join(f"p{n}=1" for n in range(40)), "parameters"),
        ("/?lang=ar&lang=ar&lang=ar", "query repeats"),
        ("/photo.JPG?w=300", "an image"),
        ("/report.ppt;v=1", "a document"),
        ("/site.tar.gz", "an archive"),
    ],
    ids=range(8),
)
def test_a_url_that_cannot_be_a_page_is_refused_with_its_reason(reference, reason):
    assert reason in refusal(resolve(reference, SITE))


@pytest.mark.parametrize(
    "reference",
    [
        "/",
        "/2011/11/11/11",
        "/" + "عنوان-" * 60,
        "/sitemap.xml.gz",
        "/node.js/",
        "/view?file=a.pdf",
    ],
    ids=range(6),
)
def test_an_unusual_page_is_not_refused(reference):
    assert refusal(resolve(reference, SITE)) is None


@pytest.mark.parametrize(
    ("path", "readable"),
    [("/a/law.PDF?v=2", True), ("/fees.xlsx;x=1", True), ("/old.doc", False), ("/.pdf", False)],
)
def test_documents_that_can_be_read_are_known_and_not_refused(path, readable):
    url = f"https://ministry.example{path}"
    assert is_document_url(url) is readable
    assert (refusal(url) is None) is (path != "/old.doc")

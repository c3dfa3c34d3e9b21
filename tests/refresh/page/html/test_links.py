from html import escape

import pytest

from refreshd.refresh.page.findings import Forwarded
from tests.refresh.page.pages import article, first_visit


@pytest.mark.parametrize(
    ("content", "path"),
    [
        ("0; url=/l'eau", "/l'eau"),
        ("0; URL = '/a'b", "/a"),
        ('0;url="/l\'eau" and more', "/l'eau"),
        ("0, '/unclosed", "/unclosed"),
        ('0 /say"so', "/say%22so"),
    ],
)
def test_only_the_quote_that_opens_a_refresh_url_ends_it(content, path):
    page = f'<meta http-equiv="refresh" content="{escape(content)}">'
    assert first_visit(page) == Forwarded(f"http://news.example{path}")


def links_of(inside):
    found = first_visit(article(inside=inside)).links
    return {link.url.removeprefix("http://news.example"): link for link in found}


def test_a_url_is_nofollow_only_if_every_link_to_it_says_so():
    links = links_of(
        '<a rel="ugc NoFollow" href="/a">أ</a> <a rel="nofollow" href="/b">ب</a>'
        '<a href="http://news.example/b">ب</a> <a href="/c">ج</a>'
    )
    assert [links[path].nofollow for path in ("/a", "/b", "/c")] == [True, False, False]


def test_a_link_to_a_document_keeps_its_fullest_text():
    links = links_of(
        '<a href="/a.PDF?v=1">تحميل</a> <a href="/a.PDF?v=1">لائحة <b>المحلات</b></a>'
        '<a href="/get/7" download title="الجدول"><img src="i.png"></a> <a href="/pdf">صفحة</a>'
    )
    texts = [links[path].text for path in ("/a.PDF?v=1", "/get/7", "/pdf")]
    assert texts == ["لائحة المحلات", "الجدول", None]


def test_a_link_that_signs_out_keeps_its_label():
    links = links_of('<a href="/bye">تسجيل الخروج</a> <a href="/cup">خروج المنتخب من البطولة</a>')
    assert (links["/bye"].text, links["/cup"].text) == ("تسجيل الخروج", None)


def test_every_robots_tag_counts():
    for name in ("robots", "refreshd"):
        head = f'<meta name="{name}" content="follow"><meta name="{name}" content="noindex">'
        assert first_visit(article(head=head)).verdict == "noindex"


@pytest.mark.parametrize(
    ("element", "is_link"),
    [
        ('<iframe src="/x"></iframe>', True),
        ('<iframe src="about:blank" data-src="/x"></iframe>', True),
        ("<div onclick=\"window.location = '/x';\">خبر</div>", True),
        ("<div onclick=\"location.assign('/x')\">خبر</div>", True),
        ("<div onclick=\"window.open('/x', '_self')\">خبر</div>", True),
        ('<div data-href="/x">خبر</div>', True),
        ('<iframe src="/x" width="1" height="1"></iframe>', False),
        ('<iframe src="http://other.example/x"></iframe>', False),
        ("<div onclick=\"location.href = '/x' + id\">خبر</div>", False),
        ("<div onclick=\"if (confirm('?')) location.href = '/x'\">حذف</div>", False),
    ],
)
def test_frames_and_clicks_lead_within_the_site(element, is_link):
    assert any(url.endswith("/x") for url in links_of(element)) == is_link


@pytest.mark.parametrize(
    "page",
    [
        '<script>window.location.href = "/ar";</script>',
        "<script>// go\nlocation.replace('http://news.example/ar')</script><p>جار التحويل</p>",
        '<script>setTimeout(function () { top.location = "\\/ar" }, 2000)</script>',
        "<body onload=\"document.location='/ar'\">",
    ],
)
def test_a_bare_page_that_a_script_sends_on_is_forwarded(page):
    assert first_visit(page) == Forwarded("http://news.example/ar")


@pytest.mark.parametrize(
    "page",
    [
        '<script>if (screen.width < 600) location.href = "/ar";</script>',
        '<script>function leave() { location.href = "/ar"; }</script>',
        '<script>document.cookie = "a=1"; location.href = "/ar";</script>',
        '<script>/* location.href = "/ar"; */</script>',
        article(inside='<script>location.href = "/ar";</script>'),
    ],
)
def test_a_script_that_may_not_run_or_stands_in_an_article_forwards_nothing(page):
    assert not isinstance(first_visit(page), Forwarded)

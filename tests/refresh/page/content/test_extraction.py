import random

import pytest

from refreshd.refresh.page.findings import Kind, LinkKind, Rules
from refreshd.refresh.page.html.links import MAX_LINKS
from tests.refresh.page.pages import (
    HEADLINE,
    OTHER_HEADLINES,
    STORY,
    Watched,
    article,
    first_visit,
    front_page,
    link_list,
    paragraphs,
    read,
    site_page,
)

TEXT = f"<h1>{HEADLINE}</h1>{paragraphs(STORY)}"
LAYOUTS = {
    "article": article(),
    "nameless": site_page(f"<div>{TEXT}</div><div>{link_list(range(8))}</div>"),
    "bare menu": f"{link_list(range(3))}{TEXT}",
    "no markup but breaks": f"<h1>{HEADLINE}</h1>{'<br><br>'.join(STORY)}",
    "layout table": f"<table><tr><td>{link_list(range(8))}</td><td>{TEXT}</td></tr></table>",
    "all in a form": site_page(f"<form>{TEXT}</form>"),
    "misnamed": site_page(
        f'<div class="sidebar-right">{TEXT}<div>{link_list(range(8))}</div></div>'
    ),
    "misnamed under its headline": site_page(
        f'<main><h1>{HEADLINE}</h1><div class="social-enabled">{paragraphs(STORY)}</div></main>'
    ),
    "sticky column": site_page(
        f'<main><h1>{HEADLINE}</h1><div class="stickySidebar">'
        f'<div class="entry-content">{paragraphs(STORY)}</div></div></main>'
    ),
    "cut by adverts": site_page(
        f"<h1>{HEADLINE}</h1>"
        + '<div class="ad">اشترك</div>'.join(f"<div><p>{text}</p></div>" for text in STORY)
    ),
    "in widgets": site_page(f'<div class="widget Blog">{TEXT}</div>'),
    "headline in the header": (
        f"<title>{HEADLINE}</title><header><h1>{HEADLINE}</h1></header><div>{paragraphs(STORY)}</div>"
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_article_is_its_headline_and_text(layout):
    document = read(LAYOUTS[layout])
    assert document.passages == (HEADLINE, *STORY)
    assert (document.kind, document.title, document.language) == (Kind.ARTICLE, HEADLINE, "ar")


@pytest.mark.parametrize("url", ["http://news.example/", "http://news.example/local"])
def test_a_hub_is_its_headlines(url):
    document = read(front_page(range(5)), url)
    assert document.kind is Kind.HUB
    assert document.passages[::2] == OTHER_HEADLINES[:5]


def test_a_listing_is_a_hub_whatever_its_head_says():
    head = '<meta property="og:type" content="article"><meta property="og:title" content="{}">'
    html = front_page(range(4), head=head.format(OTHER_HEADLINES[2]), top=f"<p>{STORY[1] * 2}</p>")
    assert read(html).kind is Kind.HUB


def test_a_listing_of_one_keeps_its_headline():
    assert read(front_page([2])).passages[0] == OTHER_HEADLINES[2]


def test_a_page_of_nothing_but_a_menu_keeps_it():
    assert read(f"<nav>{link_list(range(5))}</nav>").passages == OTHER_HEADLINES[:5]


def test_the_page_of_the_most_read_keeps_them():
    html = site_page(f'<h1>الأكثر قراءة</h1><div class="most-read">{link_list(range(5))}</div>')
    assert read(html).passages[1:] == OTHER_HEADLINES[:5]


def test_a_row_is_a_passage():
    html = "<h1>الصرف</h1><table><tr><th>العملة<th>السعر<tr><td>يورو<td><b>3</b>.41</table>"
    assert read(html).passages == ("الصرف", "العملة | السعر", "يورو | 3.41")


def test_inline_markup_neither_splits_words_nor_joins_them():
    html = '<h1><span>ال</span><span>ميناء</span></h1><p><b class="a">سالم</b><b class="b">بحر</b>'
    assert read(f"{html}</p><p>{STORY[0]}</p>").passages[:2] == ("الميناء", "سالم بحر")


@pytest.mark.parametrize("content_type", ["text/plain", None])
def test_plain_text_keeps_its_lines(content_type):
    document = read(f"{HEADLINE}\r\n\r\n{STORY[0]}\r\n1 < 2", content_type=content_type)
    assert (document.kind, document.title) == (Kind.TEXT, HEADLINE)
    assert document.passages == (HEADLINE, STORY[0], "1 < 2")


@pytest.mark.parametrize("selector", [".absent", "p[["])
def test_a_useless_selector_is_reported_and_costs_no_text(selector):
    found = first_visit(article(), rules=Rules(content_selector=selector))
    assert found.document.passages == (HEADLINE, *STORY)
    assert selector in found.problems[0]


@pytest.mark.parametrize(
    ("html", "title"),
    [
        (f"<title>الساحل - {HEADLINE}</title><p>{STORY[0]}", HEADLINE),
        (f"<title>الساحل</title>{TEXT}", HEADLINE),
        (f'<title>{HEADLINE}</title><h1><a href="/">الساحل</a></h1><p>{STORY[0]}', HEADLINE),
        (
            f"<title>الأهلي - الزمالك</title><h1>الأهلي - الزمالك</h1><p>{STORY[0]}",
            "الأهلي - الزمالك",
        ),
        (f"<svg><title>رمز</title></svg><p>{STORY[0]}", None),
    ],
    ids=range(5),
)
def test_the_title_is_the_pages_own(html, title):
    assert read(html).title == title


LINKED_DATA = '<script type="application/ld+json">{"datePublished": "2023-05-02"}</script>'


@pytest.mark.parametrize(
    ("parts", "date"),
    [
        ({"head": '<meta property="article:published_time" content="2023-05-02T09:00+03:00">'}, 2),
        ({"head": LINKED_DATA, "byline": "<div>9 مايو 2023</div>"}, 2),
        ({"head": LINKED_DATA.replace("2023-05-02", "0001-01-01"), "byline": "3 أيار 2023"}, 3),
        ({"byline": '<time datetime="2023-05-04">أمس</time>'}, 4),
        ({"byline": "<div>آخر تحديث: 9 مايو 2023</div><div>نشر في ٥ ماي ٢٠٢٣</div>"}, 5),
        ({"inside": "<footer>نشر في 6 مايو 2023</footer>"}, 6),
        ({}, None),
        ({"top": "<div>الجمعة 25 ديسمبر 2026</div>"}, None),
        ({"after": '<aside><time datetime="2023-05-04">4 مايو 2023</time></aside>'}, None),
    ],
    ids=range(9),
)
def test_the_date_is_that_of_publication_or_unknown(parts, date):
    published = read(article(**parts)).published
    assert (published and published[:10]) == (date and f"2023-05-0{date}")


def test_the_day_is_the_publishers():
    head = '<meta property="article:published_time" content="2023-05-01T23:30:00Z">'
    head += LINKED_DATA.replace("2023-05-02", "2023-05-02T01:30:00+02:00")
    assert read(article(head=head)).published == "2023-05-02T01:30:00+02:00"


def test_a_date_in_the_url_is_the_last_resort():
    assert read(article(), "http://news.example/2023/5/7/harbour").published[:10] == "2023-05-07"


def test_links_are_resolved_and_told_apart():
    head = (
        '<base href="/ar/"><link rel="canonical" href="harbour">'
        '<link rel="alternate" type="application/rss+xml" href="feed">'
        '<link rel="alternate" hreflang="en-GB" href="//en.news.example/">'
    )
    inside = (
        '<p>انظر <a href="مصر#x">التقرير</a> أو <a href="mailto:a@news.example">راسلنا</a>.</p>'
    )
    found = first_visit(article(head=head, inside=inside))
    links = {link.url.removeprefix("http://news.example"): link for link in found.links}
    assert found.document.canonical == "http://news.example/ar/harbour"
    assert links.pop("/ar/feed").kind is LinkKind.FEED
    assert links.pop("http://en.news.example/").language == "en"
    assert not links.pop("/ar/%D9%85%D8%B5%D8%B1").template
    assert {url: link.template for url, link in links.items()} == {
        f"/section/{n}": True for n in range(6)
    }


def test_a_legacy_page_sends_its_queries_in_its_own_encoding():
    html = f'<meta charset="windows-1256">{TEXT}<a href="/مصر?q=مصر">بحث</a>'.encode("cp1256")
    assert first_visit(html).links[0].url == "http://news.example/%D9%85%D8%B5%D8%B1?q=%E3%D5%D1"


def test_frames_lead_to_their_pages():
    found = first_visit('<frameset><frame src="menu.htm"><frame src="main.htm"></frameset>')
    assert [link.url.rpartition("/")[2] for link in found.links] == ["menu.htm", "main.htm"]


def test_nofollow_leaves_no_links():
    assert first_visit(article(head='<meta name="robots" content="nofollow">')).links == ()
    assert first_visit(article(), robots_header="nofollow").links == ()


def test_links_are_capped_with_a_reason_and_the_contents_come_first():
    menu = "".join(f'<a href="/m{n}">م</a>' for n in range(MAX_LINKS + 1))
    found = first_visit(
        article(top=f"<nav>{menu}</nav>", inside='<p>انظر <a href="/x">هنا</a></p>')
    )
    assert len(found.links) == MAX_LINKS
    assert found.links[0].url == "http://news.example/x"
    assert "links" in found.problems[0]


def test_mangled_pages_crash_nothing_and_never_give_an_empty_copy():
    chance = random.Random(4)
    scraps = [
        "<",
        "</div>",
        "<table>",
        "<tr>",
        "<!--",
        "<a href=//[>",
        "\0",
        "<pre>",
        "<h1>",
        "&#0;",
    ]
    for _ in range(150):
        html = chance.choice([*LAYOUTS.values(), front_page(range(4))])
        page = Watched(html)
        for _ in range(3):
            start = chance.randrange(len(html))
            html = html[:start] + chance.choice(scraps) + html[start + chance.randrange(300) :]
            page.visit(html)
            assert page.document.passages


@pytest.mark.parametrize("path", ["/", "/en/", "/ar/index.php", "/?lang=ar"])
def test_every_address_of_a_front_page_makes_it_a_hub(path):
    html = site_page(f"<main>{paragraphs(STORY[:3])}{link_list(range(2))}</main>")
    assert read(html, f"http://news.example{path}").kind is Kind.HUB
    assert read(html, "http://news.example/?p=12").kind is Kind.ARTICLE

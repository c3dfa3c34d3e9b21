import json

import pytest

from refreshd.refresh.page.findings import Attachment
from refreshd.refresh.page.metadata.dates import is_stamp_line
from tests.refresh.page.pages import (
    HEADLINE,
    OTHER_HEADLINES,
    STORY,
    article,
    paragraphs,
    read,
    site_page,
)

BROKEN_DATA = '<script type="application/ld+json">{"a": ""b"", "dateCreated": "2024-03-03"</script>'


def meta(name, content):
    return f'<meta name="{name}" content="{content}">'


def linked(*entities):
    return f'<script type="application/ld+json">{json.dumps({"@graph": entities})}</script>'


def details(**parts):
    return read(article(**parts)).details


@pytest.mark.parametrize(
    ("byline", "author"),
    [
        ("<p>بقلم: سلمى حداد</p>", "سلمى حداد"),
        ("<div>كتب- ماجد النخلي و هدى الرملي:</div>", "ماجد النخلي; هدى الرملي"),
        ("<div>بقلم / د. سلمى حداد | منذ ساعتين | 121 مشاهدة</div>", "د. سلمى حداد"),
        ("<div>15 مارس 2024 - كتبت سلمى حداد في محليات</div>", "سلمى حداد"),
        ("<div><span>الكاتب:</span> <b>سلمى حداد</b></div>", "سلمى حداد"),
        ('<a href="/author/7">عبد الله وليد</a>', "عبد الله وليد"),
        ('<div class="post-author">سلمى حداد 15 مارس 2024</div>', "سلمى حداد"),
        ("<p>By Sam Lee and Ana de Luca, Staff Writer</p>", "Sam Lee; Ana de Luca"),
        ('<p><span class="authors">، بقلم <a href="/?a=1">سلمى حداد</a></span></p>', "سلمى حداد"),
        ("<dl><dd>كتب بواسطة: <span>سلمى حداد</span></dd></dl>", "سلمى حداد"),
        ('<p class="author">بواسطة <a href="/u">سلمى</a> » الجمعة مارس 15, 2024</p>', "سلمى"),
        ("<p>نُشر بواسطة <span>سلمى حداد</span> في الجمعة، 15/03/2024</p>", "سلمى حداد"),
        ("<p>كتب الفقه في المكتبة</p>", None),
        ("<h2>إعداد الرصيف للموسم</h2>", None),
        ("<p>By the old harbour wall</p>", None),
        ('<div class="author-row"><a href="/category/local/">محليات</a></div>', None),
    ],
)
def test_the_author_is_read_from_the_byline(byline, author):
    assert details(byline=byline).author == author


def test_a_declared_author_is_a_person_before_it_is_the_site():
    story = {"@type": "NewsArticle", "author": [{"@id": "#a"}, {"name": "Sam Lee"}]}
    head = linked(story, {"@id": "#a", "@type": "Person", "name": "سلمى حداد"})
    assert details(head=head).author == "سلمى حداد; Sam Lee"
    own = meta("author", "جريدة الساحل") + meta("og:site_name", "جريدة الساحل")
    assert details(head=own).author == "جريدة الساحل"
    assert details(head=own, byline='<a rel="author" href="/a">هدى</a>').author == "هدى"
    assert details(head=meta("author", "Developed By Sam Lee")).author is None


@pytest.mark.parametrize("box", ["comments", "related-posts"])
def test_the_authors_and_dates_of_other_texts_are_not_the_pages(box):
    other = (
        f'<div class="{box}"><a rel="author" href="/u">قارئ عابر</a>'
        f'<time datetime="2024-03-01">1 مارس 2024</time><p>{OTHER_HEADLINES[0]}</p></div>'
    )
    document = read(article(inside=other))
    assert (document.details.author, document.published) == (None, None)


@pytest.mark.parametrize(
    ("parts", "published", "modified"),
    [
        ({"byline": "<div>نشر في 3 آذار 2024 | آخر تحديث 5 آذار 2024</div>"}, 3, 5),
        ({"byline": "<div>آخر تحديث:</div><div>5 مارس 2024</div>"}, None, 5),
        (
            {"after": "<footer>آخر تعديل لهذه الصفحة كان يوم ٥ مارس ٢٠٢٤، الساعة ٠٩:٠٠.</footer>"},
            None,
            5,
        ),
        ({"byline": "<div>منذ ساعتين</div>"}, None, None),
        ({"byline": "<p>الأحد 3 آذار (مارس) 2024، بقلم سلمى حداد</p>"}, 3, None),
        ({"byline": "<div>3. März 2024</div>"}, 3, None),
        ({"story": (f"الرياض 3 مارس 2024 - {STORY[0]}", *STORY[1:])}, 3, None),
        ({"story": (f"أنشئ الميناء بتاريخ 3 مارس 2024 {STORY[0]}", *STORY[1:])}, None, None),
        (
            {"head": meta("pubdate", "2024-03-02T23:00:00Z"), "byline": "<p>3 مارس 2024</p>"},
            3,
            None,
        ),
        (
            {"head": BROKEN_DATA},
            3,
            None,
        ),
    ],
    ids=range(10),
)
def test_the_days_of_publication_and_of_the_last_edit_are_told_apart(parts, published, modified):
    document = read(article(**parts))
    days = [date and int(date[8:10]) for date in (document.published, document.details.modified)]
    assert days == [published, modified]


WIKI_LINE = "local/harbour.txt · آخر تعديل: 2024/03/05 09:00 بواسطة هدى الرملي"


def test_a_wikis_closing_line_gives_the_last_edit_and_its_maker():
    document = read(article(after=f"<div>{WIKI_LINE}</div>"))
    assert (document.published, document.details.modified) == (None, "2024-03-05")
    assert document.details.author == "هدى الرملي"


def test_the_date_in_the_pages_header_is_not_the_storys():
    top = '<div class="topbar">الثلاثاء 5 أبريل 2022</div>'
    assert read(site_page(f"{top}<h1>{HEADLINE}</h1>{paragraphs(STORY)}")).published is None


def test_a_stamp_line_says_nothing_but_when():
    assert is_stamp_line("This page was last edited on 5 March 2024, at 09:00.")
    assert not is_stamp_line("تحديث شبكة المياه يبدأ في 5 مارس 2024")
    assert is_stamp_line(WIKI_LINE)
    assert not is_stamp_line("5 مارس 2024")


@pytest.mark.parametrize(
    ("head", "top"),
    [
        (
            "<title>جريدة الساحل الغربي اليومية</title>",
            '<h1 class="site-name">جريدة الساحل الغربي اليومية</h1>',
        ),
        ("<title>الساحل</title>", '<h1><a href="/">الساحل</a></h1>'),
        ("<title>news.example</title>", ""),
        ("<title>/local/harbour</title>", ""),
        ("<title>local:harbour [الساحل]</title>", ""),
    ],
    ids=range(5),
)
def test_a_title_that_is_the_sites_name_or_the_path_gives_way_to_the_headline(head, top):
    assert read(f"{head}{top}<div><h2>{HEADLINE}</h2>{paragraphs(STORY)}</div>").title == HEADLINE


def test_a_title_keeps_its_subtitle_and_loses_its_kicker():
    title, head = f"{HEADLINE} - بالصور", meta("og:site_name", "جريدة الساحل")
    assert read(site_page(paragraphs(STORY), title=title, head=head)).title == title
    main = f"<article><h1><small>محليات</small> {HEADLINE}</h1>{paragraphs(STORY)}</article>"
    assert read(site_page(main)).title == HEADLINE


def test_topics_are_those_declared_or_linked():
    head = meta("article:section", "محليات") + meta("description", "رصيف &amp;amp; سوق")
    found = details(head=head + meta("article:tag", "صيد") + meta("article:tag", "موانئ"))
    assert (found.section, found.tags) == ("محليات", ("صيد", "موانئ"))
    assert (found.description, found.media_type) == ("رصيف & سوق", "text/html")
    links = '<p><a rel="category tag" href="/c">اقتصاد</a> <a rel="tag" href="/t">سمك</a></p>'
    found = details(inside=links, head=meta("keywords", "أخبار، عاجل"))
    assert (found.section, found.tags) == ("اقتصاد", ("سمك",))
    trail = '<div class="breadcrumb"><a href="/">الرئيسية</a><a href="/local">محليات</a></div>'
    assert details(top=trail).section == "محليات"


def test_the_image_is_the_storys_own():
    logo, shown = meta("og:image", "/share.png"), '<img src="/quay-640x360.jpg">'
    assert details(head=logo).image == "http://news.example/share.png"
    assert details(head=logo, byline=shown).image == "http://news.example/quay-640x360.jpg"
    assert details(head=meta("og:image", "/quay.jpg"), byline=shown).image.endswith("/quay.jpg")
    assert (
        details(byline='<img src="/a.jpg" width="40"><a href="/go"><img src="/b.jpg"></a>').image
        is None
    )


def test_attachments_are_the_documents_of_the_text():
    found = details(
        inside='<p><a href="/rules.pdf">اللائحة</a></p>',
        after='<aside><a href="/paper.pdf">النسخة الورقية</a></aside>',
    )
    assert found.attachments == (Attachment("http://news.example/rules.pdf", "اللائحة"),)


def test_a_licence_and_opt_outs_are_read_from_tags_and_headers():
    by = "https://creativecommons.org/licenses/by/4.0/"
    assert details(head=f'<link rel="license" href="{by}">').licence == by
    assert details(after=f'<footer><a rel="license" href="{by}">رخصة</a></footer>').licence == by
    assert details(byline=f'<p>الصورة: <a rel="license" href="{by}">رخصة</a></p>').licence is None
    head = meta("tdm-reservation", "1") + meta("robots", "index, noai")
    assert details(head=head).opt_outs == ("tdm-reservation", "noai")
    headers = (("tdm-reservation", "1"), ("link", f'</a>; rel=next, <{by}>; rel="license"'))
    found = read(article(), headers=headers, robots_header="noimageai").details
    assert (found.licence, found.opt_outs) == (by, ("tdm-reservation", "noimageai"))
    assert read(article(head=meta("tdm-reservation", "0")), headers=headers).details.opt_outs == ()


@pytest.mark.parametrize(
    "value", [None, 7, [[]], {"@id": []}, [{"name": {"a": 1}, "url": 3}], "\ud800"]
)
def test_linked_data_of_any_shape_is_borne(value):
    keys = "author publisher datePublished image keywords license headline itemListElement @id"
    entities = (
        {"@type": t, **dict.fromkeys(keys.split(), value)} for t in ("Article", "BreadcrumbList")
    )
    assert read(article(head=linked(*entities))).title == HEADLINE

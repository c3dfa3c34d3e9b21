"""What stands apart from the text and is content, and what stands in it and is not."""

import pytest

from refreshd.refresh.page.comparison import compare
from refreshd.refresh.page.findings import Verdict
from tests.refresh.page.pages import (
    HEADLINE,
    OTHER_HEADLINES,
    SAYINGS,
    STORY,
    Watched,
    article,
    capture,
    first_visit,
    link_list,
    paragraphs,
    read,
    site_page,
)

FEES = {
    "tab": (
        '<div class="tabs"><div role="tabpanel"><ul><li>سجل تجاري</li></ul></div>'
        '<div role="tabpanel" hidden><span>الإصدار</span> <span>{} ريال</span></div></div>'
    ),
    "accordion": '<div class="accordion"><div class="collapse" hidden>الإصدار: {} ريال</div></div>',
    "details": "<details><summary>الرسوم</summary><p>الإصدار: {} ريال</p></details>",
    "dialog": (
        '<button aria-controls="f">الرسوم</button><div class="modal" id="f" hidden>'
        '<div class="modal-body"><table><tr><td>الإصدار<td>{} ريال</table></div></div>'
    ),
    "card": "<aside><h2>الخدمة</h2><dl><dt>رسوم الخدمة<dd>{} ريال<dt>الفئة<dd>الأفراد</dl></aside>",
    "card above links": (
        '<div class="sidebar"><ul class="facts"><li>التكلفة: {} ريال<li>المدة: يومان<li>للكل</ul>'
        f"{link_list(range(6))}</div>"
    ),
}
# Enough of a template that the page is not a plain one.
FOOT = "<footer>" + "".join(f"<p>سطر {n} من ذيل الصفحة</p>" for n in range(30)) + "</footer>"


@pytest.mark.parametrize("foot", ["", FOOT], ids=["plain", "full"])
@pytest.mark.parametrize("kind", FEES)
def test_a_services_fees_are_stored_and_watched(kind, foot):
    def service(fee):
        text = f'<div class="description">{paragraphs(STORY[:3])}</div>'
        return site_page(f"<main><h1>{HEADLINE}</h1>{text}{FEES[kind].format(fee)}</main>{foot}")

    page = Watched(service(350))
    assert "350" in " ".join(page.document.passages)
    assert OTHER_HEADLINES[0] not in page.document.passages
    assert page.changes_to(service(475))


@pytest.mark.parametrize(
    "markup",
    [
        '<div class="modal" id="offer" hidden><p>اشترك في النسخة الورقية بسعر {} ريالا.</p></div>',
        "<aside><table><tr><td>الدولار<td>{}<tr><td>اليورو<td>52</table></aside>",
        '<div>أنت هنا: <a href="/">الرئيسية</a> » <a href="/local">محليات</a> » خبر {}</div>',
        '<div>شارك الخبر {}: <a href="//social.example/sharer.php?u=x">فيسبوك</a></div>',
        "<p>آخر تحديث: {} مارس 2024</p>",
        "<br><b>Warning</b>: Undefined key in <b>/srv/index.php</b> on line <b>{}</b><br>",
    ],
    ids=["offer", "rates", "trail", "share", "stamp", "warning"],
)
@pytest.mark.parametrize("place", ["top", "byline", "inside"])
def test_the_template_in_an_article_is_not_its_text(markup, place):
    page = Watched(article(**{place: markup.format(12)}))
    assert page.document.passages == (HEADLINE, *STORY)
    assert not page.changes_to(article(**{place: markup.format(13)}))


def test_a_generated_name_that_spells_ad_marks_nothing():
    box = f'<div class="element-5ad3-ff07"><p>{STORY[2]}</p></div>'
    assert STORY[2] in read(article(STORY[:2], inside=box + paragraphs(STORY[3:]))).passages


def promoted(line, story=STORY):
    box = f'<div class="entry-meta"><span class="author">{line}</span></div>'
    return article(story, byline=box)


def test_an_edit_to_the_text_brings_in_nothing_that_was_left_out():
    page = Watched(promoted("هيئة التحرير"))
    assert page.document.passages == (HEADLINE, *STORY)
    edited = ["نعم.", *STORY[1:], *SAYINGS]
    assert page.changes_to(promoted("هيئة التحرير", edited))
    assert page.document.passages == (HEADLINE, *edited)


def test_an_edit_to_a_skipped_block_shows_both_of_its_texts():
    old, new = (f"يتسع لنحو {count} قاربا" for count in (50, 70))
    assert old not in read(promoted(old)).passages
    found = compare(capture(promoted(old)), capture(promoted(new)))
    assert (found.removed, found.added) == ((old,), (new,))


@pytest.mark.parametrize("heading", ["", f"<h1>{HEADLINE}</h1>"], ids=["bare", "headed"])
@pytest.mark.parametrize(
    "media",
    ['<img src="/a.jpg">', '<video src="/a.mp4"></video>', '<iframe src="/embed/1"></iframe>'],
)
def test_a_photo_or_a_video_is_stored(media, heading):
    main = f'<main>{heading}{media}</main><div id="app"></div><script src="/a.js"></script>'
    assert read(site_page(main)).passages == (HEADLINE,)


@pytest.mark.parametrize("picture", ["", '<img src="/loading.gif">'])
def test_an_empty_app_under_a_menu_needs_javascript(picture):
    html = site_page(f'<div id="app">{picture}</div><script src="/a.js"></script>')
    assert first_visit(html).verdict is Verdict.NEEDS_JAVASCRIPT


def test_a_dated_post_about_maintenance_is_news():
    def post(byline):
        return article(STORY[:2], headline="صيانة مجدولة", byline=byline)

    assert read(post("<div>2 مايو 2024</div>")).title == "صيانة مجدولة"
    assert first_visit(post("")).verdict is Verdict.MAINTENANCE


def test_a_fields_first_value_is_no_change():
    signed = article(head='<meta name="author" content="هدى الرملي">')
    assert not compare(capture(article()), capture(signed)).changed


def test_a_list_of_references_is_kept():
    notes = [f"^ Harbour Review {n} (2019), p. {n}" for n in range(40)]
    items = "".join(f"<li>{note}" for note in notes)
    html = article(inside=f'<div class="reflist"><ol class="references">{items}</ol></div>')
    assert read(html).passages == (HEADLINE, *STORY, *notes)


def test_code_and_subheadings_within_the_text_are_kept_in_any_wrapper():
    boxes = '<div class="meta"><pre>port: 80</pre></div><div class="meta"><h4>الرسوم</h4></div>'
    text = [f"{line} ({n})" for n in range(6) for line in STORY]
    html = article(text[:15], inside=boxes + paragraphs(text[15:]))
    assert read(html).passages == (HEADLINE, *text[:15], "port: 80", "الرسوم", *text[15:])

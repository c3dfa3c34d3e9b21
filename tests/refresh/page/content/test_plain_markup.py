"""Small hand-written pages, whose elements have no names to go by."""

import pytest

from refreshd.refresh.arabic.garbled import repair
from refreshd.refresh.page.comparison import compare
from tests.refresh.page.pages import (
    HEADLINE,
    OTHER_HEADLINES,
    STORY,
    URL,
    capture,
    link_list,
    paragraphs,
)

FRONT, SECTION = "http://news.example/", "http://news.example/local"
INTRODUCTION = "<p>في هذا القسم أخبار المدينة وقراها، وما يجري في مدارسها وأسواقها وطرقها.</p>"
TEXT = f"<h1>{HEADLINE}</h1>{paragraphs(STORY)}"


def changes(old, new, url=URL):
    found = compare(capture(old, url), capture(new, url))
    assert found.refused is None
    return found.changed


@pytest.mark.parametrize("url", [FRONT, SECTION])
@pytest.mark.parametrize(
    "layout",
    [
        '<div class="latest-news">{}</div>',
        "<div><h2>آخر الأخبار</h2>{}</div>",
        INTRODUCTION + "<div><h2>آخر الأخبار</h2>{}</div>",
        INTRODUCTION + "<div>{}</div>",
        f"<p>{STORY[0]} {STORY[1]}</p><div>{{}}</div>",
    ],
)
def test_a_list_that_is_most_of_a_section_is_its_content(layout, url):
    def page(*numbers):
        return "<h1>محليات</h1>" + layout.format(link_list(numbers))

    assert changes(page(0, 1, 2), page(3, 0, 1), url)
    assert not changes(page(0, 1, 2), page(2, 0, 1), url)


def test_a_front_page_with_a_long_welcome_gains_a_headline():
    def page(*numbers):
        return f"{TEXT}<div><h2>آخر الأخبار</h2>{link_list(numbers)}</div>"

    assert changes(page(0, 1), page(2, 0, 1), FRONT)
    assert not changes(page(0, 1), page(2, 0, 1))


def test_a_brief_with_a_short_title_is_not_its_related_stories():
    def page(*numbers):
        related = f"<div><h2>اقرأ أيضا</h2>{link_list(numbers)}</div>"
        return f"<h1>الميناء</h1><p>{STORY[0]}</p>{related}"

    assert not changes(page(0, 1, 2, 3, 4, 5), page(2, 3, 4, 5, 6, 7))


def test_cards_that_are_one_link_each_make_a_listing():
    def page(*numbers):
        cards = (
            f'<div><a href="/{n}"><h3>{OTHER_HEADLINES[n]}</h3><p>{STORY[n]}</p></a></div>'
            for n in numbers
        )
        return f"<h1>أخبار المدينة وقراها</h1>{INTRODUCTION}{''.join(cards)}"

    assert changes(page(0, 1, 2), page(3, 0, 1), SECTION)


@pytest.mark.parametrize("url", [FRONT, SECTION])
@pytest.mark.parametrize("above", ["", paragraphs(STORY)])
def test_headlines_shorter_than_their_stamps_may_be_reordered(above, url):
    def page(*numbers):
        items = (f'<li><a href="/{n}">خبر {n}</a> <span>منذ 15 دقيقة</span></li>' for n in numbers)
        return f"<h1>محليات</h1>{above}<ul>{''.join(items)}</ul>"

    assert not changes(page(1, 2, 3), page(3, 1, 2), url)
    assert changes(page(1, 2, 3), page(4, 1, 2), url)


@pytest.mark.parametrize(
    "ending",
    [
        "<ul><li>الرسوم {} دنانير</li><li>صورتان</li></ul>",
        "<p>السعر: {}</p>",
        "<figure><figcaption>{} قوارب</figcaption></figure>",
        "<table><tr><td>الرسوم<td>{}<tr><td>التأمين<td>9</table>",
    ],
)
def test_an_edit_after_the_last_box_of_text_is_a_change(ending):
    posts = "".join(
        f'<div class="post"><div>{text} {n}</div></div>' for n in range(4) for text in STORY
    )
    page = f"<h1>{HEADLINE}</h1>{posts}{ending}"
    assert changes(page.format(5), page.format(7))


@pytest.mark.parametrize(
    "page",
    [
        TEXT + "<p>نشر منذ ساعتين، وشوهد {} مرة</p>",
        TEXT + "<p>{} مشاهدة و3 تعليقات</p>",
        TEXT + "<p>نشر في قسم الاقتصاد منذ {} دقيقة</p>",
        TEXT + "<p>قرأه {} شخصا</p>",
        TEXT + "<p><span>سالم</span><span>منذ ساعة</span><span>{}</span><span>مشاهدة</span></p>",
        TEXT + "<p>Generated in 0.{} s</p>",
        TEXT + "<p>استغرق تحميل الصفحة 0.{} ثانية</p>",
        TEXT + "<p>جميع الأوقات بتوقيت GMT +3. الساعة الآن 10:{} AM.</p>",
        "<p>الوقت: 10:{}</p>" + TEXT,
        "<div>عاجل: إغلاق {} طريقا</div>" + TEXT.replace("h1", "h2"),
    ],
)
def test_noise_in_an_unnamed_element_is_no_change(page):
    assert not changes(page.format(12), page.format(35))


@pytest.mark.parametrize(
    "line",
    [
        "الوقت: 10:{}",
        "نشر في الجريدة الرسمية يوم {} مارس 2024",
        "وفاز العداء بفارق 0.{} ثانية",
        "نشر الجيش قواته منذ {} ساعة",
    ],
)
def test_the_like_words_as_content_are_a_change(line):
    page = f"{TEXT}<p>{line}</p>"
    assert changes(page.format(12), page.format(25))


@pytest.mark.parametrize("text", ["نعمَة،", "«نعمَة،»", "حفظَ شرطُ حظٍّ، ثم خطَّ؛"])
def test_vowelled_text_is_not_taken_for_garbled(text):
    assert repair(text) == text


@pytest.mark.parametrize(
    "heading",
    [
        "نقوم حاليا بتحديث الموقع",
        "جارٍ التحقق من اتصالك",
        "يرجى إثبات أنك لست برنامجا آليا",
        "لحظة من فضلك",
        "تم حظر طلبك",
    ],
)
def test_a_wordy_notice_does_not_replace_a_copy(heading):
    notice = f"<h1>{heading}</h1><p>{'نشكر لكم صبركم، ويمكنكم مراسلتنا إن طال الأمر. ' * 4}</p>"
    assert compare(capture(TEXT), capture(notice)).refused
    assert changes(TEXT, f"<h1>{heading}</h1>{paragraphs(STORY * 2)}")

import pytest

from refreshd.refresh.page.comparison import compare
from refreshd.refresh.page.findings import Refused, Rules, Unchanged, Verdict
from tests.refresh.page.pages import (
    HEADLINE,
    OTHER_HEADLINES,
    SAYINGS,
    STORY,
    Watched,
    article,
    capture,
    front_page,
    link_list,
    paragraphs,
    site_page,
)

FRONT = "http://news.example/"
POSTSCRIPT = "تصحيح: ورد في نسخة سابقة أن الأعمال دامت ثلاثة أعوام، والصواب أنها دامت عامين."
TINY = "<title>الطقس</title><h1>الطقس</h1><p>الجو معتدل اليوم.</p>{}"

# Markup with a hole, and two things to put in it.
NOISE = {
    "relative time": ("<div>{}</div>", "منذ 5 دقائق", "منذ ساعتين"),
    "views": ("<p>{} مشاهدة</p>", "١٢٠", "١٢١"),
    "byline": ("<p><span>سالم</span><span>منذ {0} دقائق</span><span>{0} مشاهدة</span></p>", 5, 7),
    "named counter": ('<div><span class="post-views">{}</span></div>', 120, 121),
    "counter by its icon": ('<div><i class="fa fa-eye"></i> {}</div>', 120, 121),
    "counter by its label": ("<div><div>{}</div><div>مشاهدة</div></div>", 120, 121),
    "date": ("<div>{} ديسمبر 2026</div>", "الجمعة 25", "السبت 26"),
    "clock": ("<div>{}</div>", "10:15:02", "10:47:40"),
    "script": ("<script>var token = '{}'</script>", "a1", "b2"),
    "form token": ('<form><input type="hidden" value="{}"></form>', "a1", "b2"),
    "hidden token": ('<div style="display:none">{}</div>', "a1f3", "b2e4"),
    "hidden inline token": ("<span hidden>{}</span>", "a1f3", "b2e4"),
    "advert": ('<div class="ad-slot">{}</div>', *SAYINGS[:2]),
    "bare token": ("<div>{}</div>", "a8f3c9d01b2e4f56", "99f3c9d71b2e4aaa"),
    "banner": ('<div class="banner">{}</div>', *SAYINGS[:2]),
    "labelled line": ("<p>الأكثر قراءة: {}</p>", *OTHER_HEADLINES[:2]),
    "labelled advert": ("<div><h4>مساحة إعلانية</h4><p>{}</p></div>", *SAYINGS[:2]),
    "aside": ("<aside>{}</aside>", link_list([0, 1, 2]), link_list([3, 4, 5])),
    "most read": ("<div><h3>الأكثر قراءة</h3>{}</div>", link_list([0, 1]), link_list([3, 4])),
    "ticker": ('<div class="newsTicker">{}</div>', *OTHER_HEADLINES[:2]),
    "marquee": ("<marquee>{}</marquee>", *OTHER_HEADLINES[:2]),
}
TEASERS = {
    "widget": ('<div class="widget"><p>{}</p></div>', *SAYINGS[:2]),
    "related": ('<div class="related-posts">{}</div>', link_list([0, 1, 2]), link_list([3, 4])),
    "nameless list": ("<div>{}</div>", link_list([0, 1, 2]), link_list([5, 4, 3])),
    "read also": ('<p>اقرأ أيضا: <a href="/x">{}</a></p>', *OTHER_HEADLINES[:2]),
    "breaking": ('<div><b>عاجل:</b> <a href="/x">{}</a></div>', *OTHER_HEADLINES[:2]),
    "nameless link": ('<div><a href="/x">{}</a></div>', *OTHER_HEADLINES[:2]),
}


@pytest.mark.parametrize("place", ["top", "byline", "inside", "after"])
@pytest.mark.parametrize("kind", [*NOISE, *TEASERS])
def test_noise_around_an_article_is_no_change(kind, place):
    markup, old, new = (NOISE | TEASERS)[kind]
    page = Watched(article(**{place: markup.format(old)}))
    assert isinstance(page.visit(article(**{place: markup.format(new)})), Unchanged)


@pytest.mark.parametrize("kind", NOISE)
def test_noise_is_no_change_on_a_front_page_or_a_tiny_page(kind):
    markup, old, new = NOISE[kind]
    hub = Watched(front_page(range(4), top=markup.format(old)), FRONT)
    assert isinstance(hub.visit(front_page(range(4), top=markup.format(new))), Unchanged)
    tiny = Watched(TINY.format(markup.format(old)))
    assert isinstance(tiny.visit(TINY.format(markup.format(new))), Unchanged)


@pytest.mark.parametrize("kind", ["aside", "most read", "advert", "relative time", "related"])
@pytest.mark.parametrize("place", ["inside", "after"])
def test_a_box_that_comes_and_goes_is_no_change(kind, place):
    markup, content, _ = (NOISE | TEASERS)[kind]
    page = Watched(article())
    assert not page.changes_to(article(**{place: markup.format(content)}))
    assert not page.changes_to(article())


def test_new_links_in_a_side_box_are_reported():
    page = Watched(article(after=f"<aside>{link_list(range(4))}</aside>"))
    found = page.visit(article(after=f"<aside>{link_list(range(1, 5))}</aside>"))
    assert isinstance(found, Unchanged)
    assert any(link.url.endswith("/story/4") and link.template for link in found.links)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("50 قاربا", "500 قاربا"),
        ("الصيادين يدفعون", "الصيادين لا يدفعون"),
        ("سالم", "سليم"),
        ("Marina", "Marine"),
        ("15 مارس", "16 مارس"),
        ("منذ 5 سنوات", "منذ 7 سنوات"),
        ("على أن", "علي أن"),
    ],
)
@pytest.mark.parametrize("wrapper", ["{}", "<b>{}</b>", '<span class="date">{}</span>'])
def test_the_least_edit_is_a_change_of_just_its_passage(old, new, wrapper):
    before = article().replace(old, wrapper.format(old))
    after = article().replace(old, wrapper.format(new))
    assert Watched(before).changes_to(after)
    edited = next(text for text in STORY if old in text)
    found = compare(capture(before), capture(after))
    assert (found.removed, found.added) == ((edited,), (edited.replace(old, new),))


EDITS = {
    "price": ('<div class="price">{} دينار</div>', 12, 13),
    "bare price": ('<div><span class="price">{}</span></div>', 12, 13),
    "table": ("<table><tr><td>سردين</td><td>{}</td></tr><tr><td>تونة</td><td>9</td></table>", 4, 5),
    "shares": ('<table><tr><td class="ticker">ABC</td><td class="shares">{}</td></table>', 40, 50),
    "dated row": (
        "<table><tr><td>القرعة</td><td>{} مارس 2024</td></tr><tr><td>الرسم</td><td>9</td></table>",
        15,
        16,
    ),
    "timetable": (
        "<table><tr><td>الفجر</td><td>04:{}</td></tr><tr><td>الظهر</td><td>12:05</td></table>",
        30,
        31,
    ),
    "paragraph": ("<p>{}</p>", POSTSCRIPT, POSTSCRIPT.replace("ثلاثة", "أربعة")),
}


@pytest.mark.parametrize("place", ["byline", "inside", "after"])
@pytest.mark.parametrize("kind", EDITS)
def test_figures_and_notes_count_in_and_beside_the_article(kind, place):
    markup, old, new = EDITS[kind]
    assert Watched(article(**{place: markup.format(old)})).changes_to(
        article(**{place: markup.format(new)})
    )


@pytest.mark.parametrize(
    ("markup", "old", "new"),
    [
        ("<ul><li>08:00</li><li>{}</li><li>17:15</li></ul>", "12:30", "12:45"),
        ("<dl><dt>آخر موعد</dt><dd>{} مارس 2024</dd></dl>", 15, 20),
        ("<ul><li><span>الامتحان</span> <span>{} مارس 2024</span></li></ul>", 15, 20),
        ('<aside class="correction">{}</aside>', POSTSCRIPT, POSTSCRIPT.replace("ثلاثة", "ستة")),
        ('<p><a href="/form.pdf">استمارة التسجيل لعام {}</a></p>', 2024, 2025),
        ("<h2>الأعطال الأكثر شيوعا</h2><ul><li>تلف {} محركات</li><li>الصدأ</li></ul>", 3, 4),
        ('<div class="recommendations"><p>نوصي بفحص {} قوارب.</p></div>', 3, 4),
        ('<ul class="menu"><li>سمك مشوي {}</li><li>أرز 2</li></ul>', 7, 8),
        ('<div class="share-price">{}</div>', 7.5, 7.6),
        ("<div hidden><p>{}</p></div>", POSTSCRIPT, POSTSCRIPT.replace("ثلاثة", "ستة")),
        ("<pre>date: 2019-10-{}</pre>", 28, 29),
        (
            "<p>جميع الحقوق محفوظة للبلدية، ولا يجوز نقل أكثر من {} كلمة دون إذن مكتوب منها.</p>",
            5,
            9,
        ),
        ('<form><span class="price">{} ريال</span><button>اشتر</button></form>', 48, 49),
        (f'<div><table><tr><td><a href="/s">{HEADLINE}</a></td><td>{{}}</td></table></div>', 4, 5),
        ('<h2>المصادر</h2><div><a href="/a">تقرير {}</a><br><a href="/b">الملحق</a></div>', 1, 2),
        ("<figure><figcaption>الرصيف رقم {}</figcaption></figure>", 1, 2),
    ],
)
def test_short_parts_of_an_article_count(markup, old, new):
    assert Watched(article(inside=markup.format(old))).changes_to(
        article(inside=markup.format(new))
    )


@pytest.mark.parametrize("markup", ["<p>{}</p>", "<div>{}</div>", "<section><p>{}</p></section>"])
def test_a_paragraph_added_outside_the_known_region_is_a_change(markup):
    page = Watched(article())
    assert page.changes_to(article(after=markup.format(POSTSCRIPT)))
    assert page.document.passages == (HEADLINE, *STORY, POSTSCRIPT)
    assert page.changes_to(article(after=markup.format(POSTSCRIPT.replace("ثلاثة", "ستة"))))


def test_a_lead_in_the_articles_header_counts():
    def page(lead):
        return site_page(f"<header><h1>{HEADLINE}</h1><p>{lead}</p></header>{paragraphs(STORY)}")

    assert Watched(page(POSTSCRIPT)).changes_to(page(POSTSCRIPT.replace("ثلاثة", "ستة")))


def test_a_byline_that_its_stamp_turns_into_a_list_of_links_is_no_change():
    def page(stamp):
        byline = f'<div><a href="/a">{OTHER_HEADLINES[0]}</a> <span>{stamp}</span></div>'
        return article(byline=f'<div>{byline}<div><a href="/b">محليات</a></div></div>')

    assert not Watched(page("منذ خمس وعشرين دقيقة")).changes_to(page("منذ ساعة"))


@pytest.mark.parametrize(
    "before",
    [
        "<!-->",
        "<!-- a > b --!>",
        '<img alt="<!--">',
        '<img alt="a > <script>">',
        "<script>a = '<!--'</SCRIPT >",
        "<svg><style /></svg>",
        '<a title="<!--" href="/x">.</a>',
        "<img alt=it's>",
        "<textarea><!--</textarea>",
        "<title><script></title>",
        "<script-tag>",
        "1 <2",
    ],
)
def test_odd_markup_hides_no_edit_from_the_quick_digest(before):
    page = article(top=before, after="<!-- --><script></script><style></style>")
    assert Watched(page).changes_to(page.replace("50", "51"))


def test_an_edit_beside_links_that_rotate_is_just_the_edit():
    old, new = (
        capture(article(inside=f'<div><a href="/x">{text}</a></div>').replace("50", figure))
        for text, figure in zip(OTHER_HEADLINES, ("50", "51"), strict=False)
    )
    assert compare(old, new).added == (STORY[0].replace("50", "51"),)


def test_dated_rows_above_the_first_sentence_count():
    rows = "<tr><td>14 مارس 2024</td><td>48.1</td></tr><tr><td>15 مارس 2024</td><td>48.5</td></tr>"
    page = f"<table>{rows}</table><p>{STORY[0]}</p>"
    assert Watched(page).changes_to(page.replace("48.5", "48.6"))


@pytest.mark.parametrize(
    "markup",
    ['<div class="widget"><p>{0}</p></div>', "<p>Page generated in 0.{1} seconds</p>"],
)
def test_what_follows_a_tiny_page_is_not_taken_for_want_of_other_text(markup):
    old, new = (TINY.format(markup.format(SAYINGS[n], n)) for n in (1, 2))
    assert not Watched(old).changes_to(new)


def test_a_page_of_rates_changes_with_its_widget():
    rates = '<div class="widget"><table><tr><td>دولار<td>48.5<tr><td>يورو<td>52.1</table></div>'
    page = site_page(f"<h1>أسعار الصرف</h1><p>{STORY[0]}</p>{rates}")
    assert Watched(page).changes_to(page.replace("48.5", "48.6"))


def test_digits_that_move_between_cells_are_a_change():
    table = "<table><tr><td>{}</td><td>{}</td></tr></table>"
    assert Watched(table.format(1, 23)).changes_to(table.format(12, 3))


def test_a_new_headline_a_removed_paragraph_and_a_new_order_are_changes():
    assert Watched(article()).changes_to(article(headline=HEADLINE.replace("افتتاح", "إغلاق")))
    assert Watched(article()).changes_to(article(STORY[:-1]))
    assert Watched(article()).changes_to(article(STORY[::-1]))


def test_a_tiny_page_changes_with_a_word():
    page = Watched(TINY.format("<p>والرياح خفيفة.</p>"))
    assert page.changes_to(TINY.format("<p>والرياح قوية.</p>"))
    assert page.changes_to(TINY.format(""))
    assert page.changes_to(TINY.format("").replace("الجو معتدل اليوم.", "مطر"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("البلدية", "البَلَدِيّة"),
        ("البلدية", "البلـــدية"),
        ("الأحد", "الاحد"),
        ("50", "٥٠"),
        ("قاربا،", "قاربا ،"),
        ("سالم", "\N{ARABIC LETTER SEEN INITIAL FORM}الم"),
        ("سالم", "سالم\N{RIGHT-TO-LEFT MARK}"),
    ],
)
def test_spelling_is_no_change_unless_the_site_is_exact(old, new):
    respelt = article().replace(old, new)
    assert not Watched(article()).changes_to(respelt)
    assert Watched(article(), rules=Rules(exact=True)).changes_to(respelt)


def test_moving_to_another_encoding_or_spacing_is_no_change():
    page = Watched(article().replace("utf-8", "windows-1256").encode("windows-1256"))
    assert not page.changes_to(article())
    assert not page.changes_to(article().replace(" في ", "\n &nbsp;في  "))


def test_a_front_page_changes_with_a_headline_but_not_with_its_order_or_stamps():
    page = Watched(front_page([0, 1, 2, 3], "<span>منذ 5 دقائق</span>"), FRONT)
    assert not page.changes_to(front_page([2, 0, 3, 1], "<span>منذ ساعة</span>"))
    found = page.visit(front_page([4, 0, 1, 2, 3]))
    assert OTHER_HEADLINES[4] in found.document.passages
    assert any(link.url.endswith("/story/4") and not link.template for link in found.links)


@pytest.mark.parametrize("url", [FRONT, "http://news.example/section/1"])
@pytest.mark.parametrize("lead", ["", "<p>أخبار المدينة وضواحيها.</p>"])
def test_a_listing_that_starts_short_changes_with_each_headline(url, lead):
    def listing(count):
        return f"<h1>محليات</h1>{lead}{link_list(range(count))}"

    page = Watched(listing(1), url)
    assert [page.changes_to(listing(count)) for count in range(2, 6)] == [True] * 4


def test_a_placeholder_gives_way_to_headlines_or_to_an_article_at_once():
    placeholder = site_page("<h1>محليات</h1><p>لا أخبار في هذا القسم بعد.</p>", title="محليات")
    listing = site_page(f"<h1>محليات</h1>{link_list(range(4))}", title="محليات")
    assert Watched(placeholder).changes_to(listing)
    assert Watched(placeholder).changes_to(article())


def test_prices_that_swap_on_a_hub_are_a_change():
    def shop(first, second):
        prices = f"<div><div>ذهب</div><div>{first}</div><div>فضة</div><div>{second}</div></div>"
        return front_page(range(4), after=prices)

    assert Watched(shop("210.5", "198.0"), FRONT).changes_to(shop("198.0", "210.5"))


def test_a_reply_changes_a_thread_and_a_members_post_count_does_not():
    def thread(texts, count):
        posts = "".join(
            f'<div class="post"><div class="userinfo">عضو نشيط، رصيده {count}</div>'
            f'<div class="post-body">{text}</div></div>'
            for text in texts
        )
        return site_page(f"<h1>{HEADLINE}</h1>{posts}")

    page = Watched(thread(STORY[:3], 10))
    assert not page.changes_to(thread(STORY[:3], 11))
    assert page.changes_to(thread([*STORY[:3], "شكرا"], 11))


def test_selectors_choose_and_ignore():
    def page(box, note):
        return article(inside=f'<p class="x">{box}</p>', after=f'<aside id="y">{note}</aside>')

    ignoring = Watched(page(SAYINGS[0], 1), rules=Rules(ignore_selectors=(".x",)))
    assert not ignoring.changes_to(page(SAYINGS[1], 1))
    choosing = Watched(page(SAYINGS[0], 1), rules=Rules(content_selector="#y"))
    assert not choosing.changes_to(page(SAYINGS[1], 1))
    assert choosing.changes_to(page(SAYINGS[1], 2))
    assert choosing.document.passages == ("2",)


def in_container(story):
    body = f'<div class="entry-content">{paragraphs(story)}</div>' if story is not None else ""
    rest = f"<div>بقلم سالم</div>{body}<div>{link_list(range(4))}</div>"
    return site_page(f"<h1>{HEADLINE}</h1>{rest}")


@pytest.mark.parametrize(
    ("whole", "broken"),
    [
        (article(), article(())),
        (article(), article(["تعذر التحميل"])),
        (article(), site_page("")),
        (article(STORY[:1]), article(())),
        (in_container(STORY), in_container(())),
        (in_container(STORY), in_container(None)),
        (article(), front_page(range(6))),
        (front_page(range(6)), front_page(())),
        (TINY.format(""), "<title>الطقس</title><h1>الطقس</h1>"),
    ],
    ids=range(9),
)
def test_a_body_that_is_missing_once_makes_no_version(whole, broken):
    page = Watched(whole)
    for _ in range(5):
        assert isinstance(page.visit(broken), Refused)
        assert isinstance(page.visit(whole), Unchanged)


def test_a_lasting_shortening_is_accepted_and_so_is_its_revert():
    page = Watched(article())
    assert page.visit(article(STORY[:1])).verdict is Verdict.SHRUNK
    assert page.changes_to(article(STORY[:1]))
    assert page.changes_to(article())


def test_a_bare_headline_never_replaces_a_copy():
    page = Watched(article())
    assert not any(page.changes_to(article(())) for _ in range(8))


def test_a_shorter_rewrite_is_a_change_at_once():
    assert Watched(article(STORY * 3)).changes_to(article([POSTSCRIPT, " ".join(SAYINGS)]))


def test_plain_text_changes_by_the_line():
    page = Watched("\n".join([*STORY, "منذ 5 دقائق"]), content_type="text/plain")
    assert not page.changes_to("\r\n".join([*STORY, "منذ 9 دقائق"]))
    assert page.changes_to("\n".join(STORY).replace("50", "51"))


def test_a_feed_changes_with_its_entries_and_not_with_their_dates():
    def feed(numbers, hour):
        items = "".join(
            f"<item><title>{OTHER_HEADLINES[n]}</title><link>{FRONT}story/{n}</link>"
            f"<pubDate>Fri, 15 Mar 2024 {hour}:00:00 GMT</pubDate></item>"
            for n in numbers
        )
        return f'<?xml version="1.0"?><rss><channel><title>الساحل</title>{items}</channel></rss>'

    page = Watched(feed([0, 1], 10), content_type="application/rss+xml")
    found = page.visit(feed([1, 0], 11))
    assert isinstance(found, Unchanged)
    assert {link.date for link in found.links} == {1710500400}
    assert page.changes_to(feed([2, 0, 1], 11))


@pytest.mark.parametrize("tag", ["p", "section"])
@pytest.mark.parametrize(
    "hiding", ["hidden", 'style="display:none"', "class=a style='VISIBILITY: hidden'"]
)
def test_a_paragraph_that_is_no_longer_hidden_is_a_change(tag, hiding):
    page = Watched(article(inside=f"<{tag} {hiding}>وتأجل الافتتاح إلى الخميس.</{tag}>"))
    assert page.changes_to(article(inside=f"<{tag}>وتأجل الافتتاح إلى الخميس.</{tag}>"))


@pytest.mark.parametrize(
    ("part", "markup", "old", "new"),
    [
        ("head", '<meta property="article:published_time" content="2024-03-{}">', "03", "10"),
        ("head", '<meta name="author" content="{}">', "هدى الرملي", "ماجد النخلي"),
        ("byline", '<figure><img src="/media/{}.jpg" width="960"></figure>', "drawing", "crowd"),
        ("inside", '<p>الاشتراطات كاملة: <a href="/files/{}.pdf">اللائحة</a></p>', "old", "new"),
    ],
    ids=["date", "author", "image", "attachment"],
)
def test_a_field_alone_is_a_change_once(part, markup, old, new):
    page = Watched(article(**{part: markup.format(old)}))
    assert page.changes_to(article(**{part: markup.format(new)}))
    assert not page.changes_to(article(**{part: markup.format(new)}, top="<nav>قائمة</nav>"))

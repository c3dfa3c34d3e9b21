import pytest

from refreshd.refresh.site.events.differences import Standing, differences

from .reading import STORY, html, read

PAGES = [("سلمى النجار", 3, 2), ("خالد بن عمر العمري", 14, 5), ("هدى مراد", 25, 11)]
BYLINES = {
    "plain": "<p>بقلم {name} - {day} مارس 2024</p>",
    "two lines": '<div class="author">الكاتب: {name}</div><div class="date">2024-03-{day:02}</div>',
    "a clock and a reading time": (
        "<p>كتب {name} | {day}/3/2024 09:{day:02} | وقت القراءة {minutes} دقائق</p>"
    ),
    "Levantine": "<p>{name} – أخبار الواحة، {day} آذار 2024</p>",
    "a sentence": "<p>أعد هذا التقرير {name} ونشر بتاريخ {day} مارس 2024.</p>",
    "no date": "<p>بقلم: {name}</p>",
    "a bare name": '<p class="byline">{name}</p>',
    "none": "",
}


def story(before="", after="", text=STORY, head=""):
    return read(html(before + "".join(f"<p>{each}</p>" for each in text) + after, head=head))[0]


@pytest.mark.parametrize("name", list(BYLINES)[1:])
@pytest.mark.parametrize("backwards", [False, True])
def test_a_bylines_format_is_one_edit_whoever_wrote_the_page_and_when(name, backwards):
    keys = []
    for author, day, minutes in PAGES:
        forms = (
            BYLINES[each].format(name=author, day=day, minutes=minutes) for each in ("plain", name)
        )
        old, new = map(story, forms)
        found = differences(new, old) if backwards else differences(old, new)
        assert not found.news
        keys.append([set(edit.keys) for edit in found.edits])
    assert all(set.intersection(*same) for same in zip(*keys, strict=True))


@pytest.mark.parametrize(
    "line",
    [
        "حمل تطبيق الواحة الآن واقرأ الأخبار دون إنترنت.",
        "لا تفوت أي خبر! فعل الإشعارات.",
        "عرض رمضان: 3 أشهر مجانا للقراء الجدد.",
        "للإعلان في الصحيفة اتصل على 920001234",
        "احصل على خصم 20% عند الاشتراك السنوي.",
        "وللمزيد من الأخبار تابع صفحة الواحة على فيسبوك.",
        "هل أعجبك المقال؟ شاركه مع من تحب.",
        "معرض الواحة للكتاب يعود في 12 نوفمبر، والتذاكر متاحة على الموقع.",
    ],
)
@pytest.mark.parametrize("where", ["before", "after", "inside"])
def test_a_promotion_may_be_the_templates_wherever_it_stands(line, where):
    new = story(text=(*STORY[:-1], f"{STORY[-1]} {line}"))
    found = differences(story(), new if where == "inside" else story(**{where: f"<p>{line}</p>"}))
    assert not found.news and all(edit.standing is not Standing.IF_UNDONE for edit in found.edits)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("آخر موعد: 12 مارس 2024", "آخر موعد: 13 مارس 2024"),
        ("الرسوم 50 ريالا - 12 مارس 2024", "الرسوم 60 ريالا - 2024/03/12"),
        ("", "الوزارة لم تؤكد صحة هذه الأنباء."),
        ("السعر: 50 ريالا", "السعر: 60 ريالا"),
        ("الخدمة متاحة", "الخدمة غير متاحة"),
        ("زار الوزير خالد العمري المبنى", "زار الوزير المبنى"),
        ("وقع الحادث في 12 مارس 2024 وأصيب فيه 40 عاملا", "وقع الحادث في 12 مارس 2024"),
        ("كتب خالد العمري رسالة الاستقالة بنفسه.", "كتب رسالة الاستقالة بنفسه."),
        ("ذهب ضحية الحادث 40 عاملا.", ""),
        (
            "وذكر مراسلنا خالد العمري على موقعنا أن العدد كبير.",
            "وذكر مراسلنا على موقعنا أن العدد كبير.",
        ),
        ("زار خالد العمري موقعنا في الميناء صباحا.", "زار أحدهم موقعنا في الميناء صباحا."),
        ("", "تصحيح: ورد في نسخة سابقة اسم غير صحيح للمبنى."),
        ("", "وبلغ عدد الضحايا 40 قتيلا."),
        ("<table><tr><td>الرسم</td><td>خمسون</td></tr></table>", ""),
    ],
)
def test_what_bears_meaning_is_never_the_templates_on_its_own_word(old, new):
    pages = (story(text=(*STORY[:2], line, *STORY[2:])) for line in (old, new))
    found = differences(*pages)
    assert found.news or any(edit.standing is Standing.IF_UNDONE for edit in found.edits)


def test_dates_whose_day_and_month_are_now_read_the_other_way_are_one_edit():
    def dated(month, day):
        return story(
            head=f'<meta property="article:published_time" content="2024-{month:02}-{day:02}">'
        )

    one, other = (differences(dated(3, day), dated(day, 3)).edits[0] for day in (5, 9))
    assert set(one.keys) & set(other.keys)

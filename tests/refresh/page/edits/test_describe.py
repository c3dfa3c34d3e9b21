import pytest
from msgspec import to_builtins

from refreshd.refresh.page.edits.describe import Reading, describe_edit
from refreshd.refresh.page.findings import Attachment, Block, BlockType, Details, Kind
from tests.refresh.page.pages import HEADLINE, STORY

ARABIC = (
    "وقال المهندس أحمد إن الرصيف يتسع لنحو 50 قاربا في ثلاثة صفوف، "
    "وأضاف: «العمل انتهى في موعده» بحضور المسؤولين."
)
ENGLISH = (
    "The mayor said the plan is legal and will cost 1,200 dinars. "
    '"We are ready now," she told the committee.'
)


def version(*passages, title=HEADLINE, published=None, **details):
    return Reading(title, published, (title, *STORY, *passages), Details(**details))


def edit(old, new, kind=Kind.ARTICLE):
    return describe_edit(old, new, kind)


@pytest.mark.parametrize(
    ("text", "old", "new", "kinds"),
    [
        (ARABIC, "50", "500", "figures"),
        (ARABIC, "ثلاثة", "أربعة", "figures"),
        (ARABIC, "يتسع", "لا يتسع", "negation"),
        (ARABIC, "وقال", "ولم يقل", "negation"),
        (ARABIC, "انتهى", "تعثر", "quotation"),
        (ARABIC, "«العمل", "«الحفر", "quotation"),
        (ARABIC, "انتهى", "لم ينته", "negation quotation"),
        (ARABIC, "أحمد", "محمد", "wording"),
        (ARABIC, "بحضور", "بغياب", "wording"),
        (ARABIC, "بحضور", "بحظور", "spelling"),
        (ARABIC, "الرصيف", "الرصفي", "spelling"),
        (ARABIC, "انتهى", "انتهي", "spelling"),
        (ARABIC, "صفوف،", "صفوف؛", "spelling"),
        (ARABIC, "المسؤولين.", "المسؤولين. ولم يحضر 3 من أعضاء المجلس البلدي.", "addition"),
        (ARABIC, " لنحو 50 قاربا في ثلاثة صفوف،", "", "deletion"),
        (ENGLISH, "1,200", "12,000", "figures"),
        (ENGLISH, "1,200", "1.200", "figures"),
        (ENGLISH, "1,200", "1200", "spelling"),
        (ENGLISH, " is ", " isn't ", "negation"),
        (ENGLISH, "legal", "illegal", "negation"),
        (ENGLISH, "ready", "worried", "quotation"),
        (ENGLISH, "told", "warned", "wording"),
        (ENGLISH, "committee", "commitee", "spelling"),
        ("50 ريالا", "50 ريالا", "60 درهما", "figures"),
        ("الحرارة 5 درجات", "5", "-5", "figures"),
    ],
)
def test_an_edit_is_named_for_what_it_does(text, old, new, kinds):
    found = edit(version(text), version(text.replace(old, new)))
    assert " ".join(found.edits) == kinds
    assert (found.fields, found.silent) == ({}, kinds != "spelling")


def test_whole_passages_come_go_move_and_split():
    assert edit(version(), version(ARABIC)).edits == ("addition",)
    assert edit(version(ARABIC), version()).edits == ("deletion",)
    assert edit(version(ARABIC, ENGLISH), version(ENGLISH, ARABIC)).edits == ("wording",)
    assert edit(version(ARABIC), version(*ARABIC.split("، "))).edits == ("spelling",)
    assert edit(version(), version()).is_empty


def test_a_block_quote_needs_no_marks():
    blocks = (Block(BlockType.PARAGRAPH),) * 6 + (Block(BlockType.QUOTE),)
    old, new = (
        version(f"سنفتح الطريق أمام الناس {when}", blocks=blocks) for when in ("غدا", "لاحقا")
    )
    assert edit(old, new).edits == ("quotation",)


def test_a_new_headline_is_a_field_and_no_rewording():
    found = edit(version(title="إصابة 3 عمال في الميناء"), version(title="إصابة 5 عمال في الميناء"))
    assert to_builtins(found) == {
        "fields": {"title": {"old": "إصابة 3 عمال في الميناء", "new": "إصابة 5 عمال في الميناء"}},
        "edits": ("headline", "figures"),
        "silent": True,
    }


@pytest.mark.parametrize(
    ("line", "is_note"),
    [
        ("تصحيح: العدد الصحيح للقوارب خمسمئة.", True),
        ("تحديث (12 مارس): أضيف رد البلدية على الشكوى.", True),
        ("ورد في نسخة سابقة من الخبر رقم آخر.", True),
        ("تم تعديل هذا المقال لإضافة رد البلدية.", True),
        ("Editor's note: the figure was wrong at first.", True),
        ("This story has been updated with the city's reply.", True),
        ("تحديث: 12 مارس 2024 10:30", False),
        ("تحديث شبكة المياه يبدأ في الخريف المقبل.", False),
        ("تصحيح أوراق الامتحانات النهائية: الوزارة تعلن موعد النتائج", False),
        ("Update your address before the end of the month.", False),
    ],
)
def test_only_a_new_note_to_readers_ends_the_silence(line, is_note):
    corrected = ARABIC.replace("50", "500")
    assert edit(version(ARABIC), version(corrected, line)).silent != is_note
    assert edit(version(ARABIC), version(f"{corrected} {line}")).silent != is_note
    assert edit(version(ARABIC, line), version(corrected, line)).silent


def test_only_an_article_is_edited_silently():
    assert not edit(version(), version(ARABIC), Kind.HUB).silent


def files(*urls):
    return {"attachments": tuple(Attachment(f"http://a.example{url}", "ملف") for url in urls)}


def test_a_corrected_byline_is_metadata_alone():
    old = version("بقلم هدى الرملي", author="هدى الرملي", published="2024-03-03", **files("/a.pdf"))
    new = version(
        "بقلم ماجد النخلي", author="ماجد النخلي", published="2024-03-04", **files("/b.pdf")
    )
    found = edit(old, new)
    assert (list(found.fields), found.edits) == (
        ["published", "author", "attachments"],
        ("metadata",),
    )
    assert not found.silent


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("a.example/up/quay.jpg", "cdn.example/2024/quay-768x432.jpg.webp?v=7", False),
        ("a.example/up/quay.jpg", "a.example/_img?url=%2Fup%2Fquay.jpg&w=640", False),
        ("a.example/i/771/large.jpg", "a.example/i/771/640x360.jpg", False),
        ("a.example/img.php?id=7&w=100&t=1", "b.example/img.php?id=7&w=900&t=2", False),
        ("a.example/up/quay.jpg", "a.example/up/crowd.jpg", True),
        ("a.example/up/quay-1.jpg", "a.example/up/quay-2.jpg", True),
        ("a.example/i/771/large.jpg", "a.example/i/772/large.jpg", True),
        ("a.example/img.php?id=7", "a.example/img.php?id=8", True),
    ],
)
def test_an_image_is_the_same_from_any_host_and_in_any_size(old, new, differs):
    found = edit(version(image=f"http://{old}"), version(image=f"https://{new}"))
    assert ("image" in found.fields) == differs


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"published": "2024-03-10"}, {"published": "2024-03-10T09:00:00+03:00"}),
        ({"published": "2024-03-10T23:00:00Z"}, {"published": "2024-03-11T02:00:00+03:00"}),
        ({"published": "2024-03-11"}, {"published": "2024-03-10T23:00:00Z"}),
        ({"author": "أحمد علي; Sam Lee"}, {"author": "SAM LEE; احمد علي"}),
        (files("/a.pdf?_=1", "/get?id=2&token=a"), files("/get?id=2&token=b", "/a.pdf?_=2")),
        (
            {},
            {"published": "2024-03-10", "author": "هدى", "image": "http://a/b", **files("/a.pdf")},
        ),
    ],
)
def test_another_form_or_a_first_reading_is_no_change(old, new):
    assert edit(version(**old), version(**new)).is_empty


def test_a_version_stored_without_details_differs_in_none():
    old = Reading(HEADLINE, None, (HEADLINE, *STORY), None)
    assert edit(old, version(author="هدى")).is_empty

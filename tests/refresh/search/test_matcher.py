import pytest

from refreshd.daemon.reading.matching import keyword_matcher, query_matcher

HALF_SPACE = "\N{ZERO WIDTH NON-JOINER}"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("قرار", "قراراً"),
        ("قرار", "وبقراراتهم"),
        ("لجنة", "للجنة"),
        ("ليلة", "وللّيلة"),
        ("عضو", "أعضائها"),
        ("عضو", "الاعضاء"),
        ("مكتبة", "مكتبتهم"),
        ("مدرسة", "المدارس"),
        ("مدرسة", "المدرسه"),
        ("مستشفى", "المستشفيات"),
        ("مستوى", "مستواه"),
        ("مهندس", "مهندسو"),
        ("القاضي", "القضاة"),
        ("صاروخ", "بالصواريخ"),
        ("أخ", "أخوه"),
        ("الوزراء", "الوزرا"),
        ("هيئة", "الهيأة"),
        ("مسؤول", "المسئولين"),
        ("شؤون", "شئون"),
        ("يقول", "قالت"),
        ("أعلن", "سيعلنون"),
        ("الصلاة", "ٱلصَّلَوٰةَ"),
        ("الكتاب", "ٱلْكِتَٰبُ"),
        ("عبدالرحمن", "عبد الرحمن"),
        ("أبوظبي", "أبو ظبي"),
        (f"می{HALF_SPACE}شود", "می شود"),
        ("تيكتوك", "وتيكتوك"),
    ],
)
def test_forms_of_one_word_find_each_other(one, other):
    assert query_matcher(one).matches([f"ثم {other} هنا"])
    assert query_matcher(other).matches([f"ثم {one} هنا"])
    assert keyword_matcher([one]).matches([other]) and keyword_matcher([other]).matches([one])


@pytest.mark.parametrize(
    ("asked", "text"),
    [("لبنان", "الحكومة اللبنانية"), ("زيلينسكي", "قال لزيلينسكي"), ("غزة", "بغزة")],
)
def test_a_name_is_found_behind_a_particle_and_in_its_adjective(asked, text):
    assert query_matcher(asked).matches([text])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("قطر", "قطرة"),
        ("جامع", "الجامعة"),
        ("مكتب", "المكتبة"),
        ("طاقة", "البطاقة"),
        ("حر", "البحر"),
        ("الذهب", "يذهب"),
        ("ماء", "مائة"),
        ("سأل", "السيول"),
    ],
)
def test_words_that_look_alike_stay_apart(one, other):
    assert not query_matcher(one).matches([other])
    assert not query_matcher(other).matches([one])


def test_an_ambiguous_word_is_found_by_each_likely_reading_but_makes_no_false_phrase():
    assert query_matcher("كتاب").matches(["كتب"]) and query_matcher("يكتب").matches(["كتب"])
    assert not query_matcher('"الشاعر يكتب"').matches(["كتب الشاعر"])


def test_a_keyword_is_a_phrase_within_one_passage_and_may_be_exact():
    matcher = keyword_matcher(["سعر الذهب", "=قرار"])
    assert matcher.matches(["أسعار الذهب"]) and matcher.matches(["قرار"])
    assert not matcher.matches(["سعر", "الذهب", "القرار"])

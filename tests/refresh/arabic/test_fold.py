import sys
from random import Random

import pytest

from refreshd.refresh.arabic.fold import (
    fold_broadly,
    fold_for_comparison,
    single_spaced,
    tidy,
    unspaced,
)
from tests.refresh.arabic.variants import awkward_text, respell, sentence

TEXT = "قال الوزير، في ١٥ آذار، إن «الخطة» جاهزة؟"


def digested(text):
    return unspaced(fold_for_comparison(tidy(text)))


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("  كتاب\n\t أحمد\xa0", "كتاب أحمد"),
        ("\ufee3\ufebc\ufeae \ufefb \ufdf2", "مصر لا الله"),
        ("\u202bم\u200fص\xadر\u200b\u202c\x1b\x00", "مصر"),
        ("ب\ufe76", "بَ"),
        ("&#1605;&#x635;&#1585; &#60;", "مصر &#60;"),
        ("a\ud800", "a\ufffd"),
    ],
)
def test_the_stored_form_has_plain_shapes_and_spaces(written, stored):
    assert tidy(written) == stored


@pytest.mark.parametrize(
    "text", ["كِتَابٌ مـــفيد ١٢", "مَدَّ", "می\u200cشود", "محمد ﷺ ﴿آية﴾", "m² ½", "Ø°", "&#1605;"]
)
def test_the_stored_form_keeps_the_published_spelling(text):
    assert tidy(text) == text


@pytest.mark.parametrize(
    "garbled",
    [
        TEXT.encode().decode("latin-1"),
        TEXT.encode().decode("cp1252", "replace"),
        TEXT.encode().decode("cp1256"),
        TEXT.encode().decode("latin-1").encode().decode("latin-1"),
    ],
    ids=["latin-1", "1252", "1256", "twice"],
)
def test_garbled_utf8_is_read_as_the_arabic_that_it_is(garbled):
    assert tidy(f"café {garbled} سليم") == f"café {TEXT} سليم"


def test_sound_arabic_beside_garbled_arabic_is_left_alone():
    sound = "نعمَة، بَسَط، د.ط، (ع) ة، خطَّط…"
    assert tidy(f"{sound} {TEXT.encode().decode('cp1256')}") == f"{sound} {TEXT}"


def test_garbled_windows_1256_is_read_as_arabic():
    assert tidy("café " + "افتتاح الجسر الجديد".encode("cp1256").decode("cp1252")) == (
        "café افتتاح الجسر الجديد"
    )


@pytest.mark.parametrize("text", ["Ørsted på Øen", "Ça a été là", "عکس غلط، طپش", "خط… حفظ»"])
def test_sound_text_is_not_taken_for_garbled(text):
    assert tidy(text) == text


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("كِتَابُ أَحْمَدَ", "كتاب احمد"),
        ("هٰذا ٱلكتـــاب", "هذا الكتاب"),
        ("١٢٬٣٤٥٫٦٪ ۷", "12,345.6% 7"),
        ("مو\u0654تمر ا\u0655سلام", "مؤتمر إسلام"),
        ("عبد الله قال : نعم ، و ذهب", "عبدالله قال:نعم، وذهب"),
        ("می\u200cشود", "می شود"),
        ("محمد ﷺ", "محمد صلى الله عليه وسلم"),
        ("cafe\u0301", "café"),
    ],
)
def test_spellings_of_one_text_compare_equal(one, other):
    assert digested(one) == digested(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("على", "علي"),
        ("كتابة", "كتابه"),
        ("سئل", "سيل"),
        ("ماء", "ما"),
        ("1 2", "12"),
        ("1, 5", "1,5"),
        ("1.5", "15"),
        ("-5", "5"),
        ("10²", "102"),
        ("US", "us"),
    ],
)
def test_different_words_and_figures_stay_apart(one, other):
    assert digested(one) != digested(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("مستشفى الجامعة", "مستشفي الجامعه"),
        ("مسؤول الشؤون رؤوس", "مسئول الشئون رءوس"),
        ("کتاب عربی", "كتاب عربي"),
        ("Café İzmir ＡＢ", "cafe izmir ab"),
    ],
)
def test_broad_folding_joins_what_people_mix_up(one, other):
    assert fold_broadly(one) == fold_broadly(other)


@pytest.mark.parametrize("fold", [tidy, fold_for_comparison, fold_broadly])
def test_folding_twice_changes_nothing(fold):
    random = Random(1)
    singles = map(chr, [*range(0x2200), *range(0xFB00, 0x10000)])
    for text in [*singles, *(awkward_text(random) for _ in range(4000))]:
        assert fold(fold(text)) == fold(text), ascii(text)


def test_any_respelling_compares_equal():
    random = Random(2)
    for _ in range(1000):
        text = sentence(random)
        variant = respell(text, random)
        assert digested(variant) == digested(text), variant
        assert fold_broadly(variant) == fold_broadly(text), variant


@pytest.mark.parametrize(
    ("start", "unit", "end"),
    [
        ("", "اتح".encode().decode("cp1256"), "ب"),
        ("ÇáÓá", "á", "x"),
        ("", "ء", ""),
        ("ب", "\u0301\u0316", ""),
    ],
    ids=range(4),
)
def test_an_endless_word_does_not_hang_folding(start, unit, end):
    assert fold_broadly(tidy(start + unit * 100_000 + end))


def test_every_kind_of_white_space_becomes_one_space():
    for space in filter(str.isspace, map(chr, range(sys.maxunicode + 1))):
        assert single_spaced(f"{space}a{space}b{space * 2}c{space}") == "a b c"
        assert single_spaced(f"a{space}b") == "a b"

from random import Random

import pytest

from refreshd.refresh.arabic.fold import fold_broadly
from refreshd.refresh.arabic.reduction import REDUCTIONS, reduce, shingles
from refreshd.refresh.arabic.stems import light_stem, words
from tests.refresh.arabic.variants import respell, sentence

PAGE = [
    "أعلنت الحكومة في بيان أن الحكومة لن ترفع سعر iPhone إلى ٥٠٠ دينار.",
    "Subscribe to our newsletter",
    "USD 3.75",
    "أعلنت الحكومة في بيان أن الحكومة لن ترفع سعر iPhone إلى ٥٠٠ دينار.",
]
KEPT = "لا لم لن ليس ولا ما غير دون قبل بعد ضد وفاة أمن علي آلية ولي وهم"


def stems(text):
    return {light_stem(word) for word in words(fold_broadly(text))}


@pytest.mark.parametrize(
    "forms",
    [
        "حكومة الحكومة والحكومة بالحكومة للحكومة الحكومات",
        "كِتَاب الكتاب وبالكتاب كتابها كتابان",
        "معلم المعلمون والمعلمين معلمات",
        "وزير الوزير والوزير ووزير للوزير",
        "فلسطين وفلسطين الفلسطيني الفلسطينية",
        "التزام الالتزام والتزامات",
        "قرية القرية القرى",
        "الله والله",
    ],
)
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(stems(forms)) == 1


def test_short_words_and_foreign_ones_are_left_whole():
    assert stems("ولد الم دين covid 2024") == {"ولد", "الم", "دين", "covid", "2024"}


def test_a_word_is_not_split_at_its_marks():
    assert words("كِتَابٌ، می\u200cشود a_b ١٢") == ["كِتَابٌ", "می\u200cشود", "a", "b", "١٢"]


def test_a_keeps_arabic_passages_with_their_foreign_words_and_all_numbers():
    first = "اعلنت الحكومه في بيان ان الحكومه لن ترفع سعر iphone الي 500 دينار"
    assert reduce(PAGE, "a") == [first, "3 75", first]


def test_s_drops_stop_words_and_stems_the_rest():
    assert reduce(PAGE, "as")[0] == "اعلنت حكوم بيان حكوم لن ترفع سعر iphone 500 دينار"


def test_r_drops_repeats_but_not_those_of_figures():
    assert reduce(PAGE, "asr") == ["اعلنت حكوم بيان لن ترفع سعر iphone 500 دينار", "3 75"]
    assert shingles(["الذهب 5 5 7"]) != shingles(["الذهب 5 7 7"])


@pytest.mark.parametrize("word", KEPT.split())
def test_negations_and_content_words_are_no_stop_words(word):
    assert len(reduce([f"الوزير {word} يوافق"])[0].split()) == 3


@pytest.mark.parametrize("language", ["en", "fa", None])
def test_a_page_in_another_language_keeps_all_its_words(language):
    assert reduce(["The cat and the dog", "من در خانه"], "asr", language) == [
        "the cat and the dog",
        "من در خانه",
    ]


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_shingles_of_the_pieces_add_up_to_those_of_the_page_in_any_order_or_spelling(reduction):
    random = Random(1)
    page = [sentence(random, random.randint(1, 20)) for _ in range(60)] + PAGE
    whole = shingles(page, reduction)
    assert whole == shingles(page[:25], reduction) | shingles(page[25:], reduction)
    assert whole == shingles([respell(passage, random) for passage in page[::-1]], reduction)
    assert all(0 <= shingle < 2**64 for shingle in whole)


def test_a_passage_gives_a_shingle_for_each_three_words_and_a_short_one_gives_one():
    counts = [len(shingles([" ".join("abcdef"[:n])], "none")) for n in range(7)]
    assert counts == [0, 1, 1, 1, 2, 3, 4]


def test_one_string_is_read_as_a_passage_a_line():
    assert shingles("\n".join(PAGE)) == shingles(PAGE)


def test_an_unknown_reduction_is_refused():
    with pytest.raises(ValueError, match="none, a, as, asr"):
        reduce(PAGE, "sr")

import tomllib
from pathlib import Path
from random import Random

import pytest

from refreshd.refresh.arabic.fold import fold_for_comparison, tidy, unspaced
from refreshd.refresh.arabic.noise import mask_noise
from tests.refresh.arabic.variants import LETTERS, awkward_text, respell, sentence
from tests.shared import SHARED, needs_shared

CASES = {
    name: lines.strip().splitlines()
    for name, lines in tomllib.loads(
        Path(__file__).with_name("noise_cases.toml").read_text("utf-8")
    ).items()
}
PARTLY = [line.split(" => ") for line in CASES["partly_noise"]]
LONG_LABEL = "تستقبل الجامعة طلبات الالتحاق لهذا العام حتى يوم:"


def compared(text):
    return unspaced(fold_for_comparison(mask_noise(tidy(text))))


@pytest.mark.parametrize("passage", CASES["all_noise"])
def test_a_counter_or_time_standing_alone_is_masked(passage):
    assert mask_noise(passage) == ""


@pytest.mark.parametrize(("passage", "left"), PARTLY)
def test_noise_in_a_byline_or_set_off_goes_and_the_rest_stays(passage, left):
    assert mask_noise(passage) == left


@pytest.mark.parametrize("passage", CASES["content"])
def test_the_same_words_count_in_a_sentence_a_table_or_a_deadline(passage):
    assert mask_noise(passage) == passage


@pytest.mark.parametrize(
    "label", ["آخر موعد للتقديم", "تاريخ المقابلة:", "Deadline", "الفجر", LONG_LABEL]
)
@pytest.mark.parametrize("value", ["15 مارس 2024", "04:32", "قبل 3 أيام"])
def test_a_lone_date_or_clock_counts_under_its_label(label, value):
    assert mask_noise(value, after=label) == value


@pytest.mark.parametrize(
    "before", ["آخر تحديث:", "سلمى حداد", "افتتاح جسر جديد يصل بين ضفتي النهر"]
)
def test_a_lone_date_is_masked_under_anything_else(before):
    assert mask_noise("15 مارس 2024", after=before) == ""


def test_a_ticking_time_is_masked_whatever_is_before_it():
    assert mask_noise("منذ 5 دقائق", after="موعد المباراة") == ""


def test_spelling_does_not_affect_what_is_masked():
    random = Random(1)
    for passage in [*CASES["all_noise"], *CASES["content"], *(case[0] for case in PARTLY)]:
        for _ in range(5):
            variant = respell(passage, random)
            assert compared(variant) == compared(passage), variant


def test_noise_inside_any_sentence_counts():
    random = Random(2)
    for noise in CASES["all_noise"]:
        if "|" not in noise:
            passage = f"{sentence(random, 4)[:-1]} {noise} {sentence(random, 4)}"
            assert mask_noise(passage) == passage


def edit(text, random):
    """The text with one letter or digit replaced, dropped or added."""
    at = random.choice([i for i, c in enumerate(text) if c in LETTERS or c in "0123456789"])
    others = ("0123456789" if text[at].isdecimal() else LETTERS).replace(text[at], "")
    new = random.choice([random.choice(others), "", text[at] + random.choice(others)])
    return text[:at] + new + text[at + 1 :]


def test_any_other_change_of_a_letter_or_digit_counts():
    random = Random(3)
    for _ in range(2000):
        passage = sentence(random, random.randint(2, 30))
        assert compared(edit(passage, random)) != compared(passage), passage


@needs_shared
def test_real_sentences_are_not_masked():
    lines = (SHARED / "corpus/text/ntrex_news.txt").read_text("utf-8").splitlines()
    sentences = [line for line in map(tidy, lines) if line.endswith(".")]
    assert len(sentences) > 1000
    assert [line for line in sentences if mask_noise(line) != line] == []


def test_masking_only_ever_takes_away():
    random = Random(4)
    pieces = [word for lines in CASES.values() for line in lines for word in line.split()]
    for _ in range(3000):
        passage = " ".join([*random.choices(pieces, k=random.randrange(8)), awkward_text(random)])
        letters = iter(passage)
        assert all(each in letters for each in mask_noise(passage).replace(" ", "")), passage

from hypothesis import given, settings
from hypothesis import strategies as st

from refreshd.refresh.word_diff import Span, diff_passages, diff_words

TEXTS = st.lists(st.lists(st.sampled_from("ابجده"), min_size=1, max_size=6).map(" ".join))


def side(lines, without):
    texts = (" ".join(span.text for span in line if span.kind != without) for line in lines)
    return [text for text in texts if text]


def differences(spans):
    return [(span.kind, span.text) for span in spans if span.kind != "same"]


@given(TEXTS, TEXTS)
@settings(max_examples=60, deadline=None, database=None, derandomize=True)
def test_both_texts_can_be_read_out_of_a_diff(old, new):
    lines = diff_passages(old, new)
    assert (side(lines, "added"), side(lines, "removed")) == (old, new)


def test_an_inserted_word_is_all_that_is_marked():
    assert diff_words("الوزير يوافق على الخطة", "الوزير لا يوافق على الخطة") == [
        Span("same", "الوزير"),
        Span("added", "لا"),
        Span("same", "يوافق على الخطة"),
    ]


def test_an_edited_passage_is_paired_with_its_like_and_unrelated_ones_stay_whole():
    old = ["زلزال في البحر صباح اليوم", "بلغ عدد الجرحى خمسة أشخاص"]
    new = ["فوز المنتخب في المباراة الودية", "خبر آخر", "بلغ عدد الجرحى تسعة أشخاص"]
    assert [differences(line) for line in diff_passages(old, new)] == [
        [("removed", old[0])],
        [("added", new[0])],
        [("added", new[1])],
        [("removed", "خمسة"), ("added", "تسعة")],
    ]


def test_edits_far_apart_in_a_huge_passage_are_found():
    for vocabulary in (10**9, 7):
        old = [f"w{n % vocabulary}" for n in range(30_000)]
        new = [*old[:7], "first", *old[8:29_990], "last", *old[29_990:]]
        assert differences(diff_words(" ".join(old), " ".join(new))) == [
            ("removed", old[7]),
            ("added", "first"),
            ("added", "last"),
        ]


def test_a_long_table_whose_every_row_changed_is_compared_row_by_row():
    old, new = ([f"عملة{n} سعر{n} {n + step}.5" for n in range(400)] for step in (0, 1000))
    assert [differences(line) for line in diff_passages(old, new)] == [
        [("removed", f"{n}.5"), ("added", f"{n + 1000}.5")] for n in range(400)
    ]

from refreshd.refresh.page.text.passages import passage_ids, passage_keys, revise


def test_an_untouched_passage_keeps_its_id_and_repeats_have_their_own():
    first, second, repeat = passage_ids(1, ["أ", "ب", "أ"])
    assert len({first, second, repeat}) == 3
    assert passage_ids(1, ["ج", "ب", "أ"])[1:] == [second, first]
    assert passage_ids(2, ["أ"]) != [first]


def test_a_revision_keeps_the_spelling_of_passages_that_did_not_change():
    old, new = ["عبد الله", "منذ دقيقة", "50"], ["منذ ساعة", "عبداللّه", "51"]
    old_keys = passage_keys(["عبد الله", "", "50"], old)
    new_keys = passage_keys(["", "عبدالله", "51"], new)
    assert revise(old, old_keys, new, new_keys) == ["منذ دقيقة", "عبد الله", "51"]

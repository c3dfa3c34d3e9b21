from refreshd.daemon.reading.matching import query_matcher
from refreshd.refresh.search import snippets


def snip(query, *passages):
    matcher = query_matcher(query)
    terms = list(map(matcher.analyzer.terms, passages))
    best = snippets.best_passage(matcher, terms)
    text, highlights = snippets.snip(matcher, passages[best], terms[best])
    return text, [text[start:end] for start, end in highlights]


def test_the_passage_with_most_of_the_query_is_chosen():
    passages = ("القمح", "***", "", "القمح والشعير.", "الشعير")
    assert snip("قمح شعير", *passages) == ("القمح والشعير.", ["القمح", "والشعير"])


def test_a_long_passage_is_cut_round_the_place_where_the_words_meet():
    filler = " كلمة" * 100
    text, marked = snip("قمح شعير", f"قمح{filler} قمحٌ،شعير{filler}")
    assert marked == ["قمحٌ", "شعير"]
    assert (text[:6], text[-6:], len(text.split())) == ("… كلمة", "كلمة …", 37)


def test_a_page_that_matched_by_its_title_shows_its_opening_prose():
    prose = "هذه جملة طويلة تصلح أن تكون أول ما يراه القارئ من الصفحة"
    assert snip("قمح", "رأس", prose, prose + " أيضا") == (prose, [])
    assert snip("قمح", "") == ("", [])


def test_a_ligature_of_several_words_is_marked_whole():
    assert snip('"عليه وسلم"', "قال \ufdfa كذا")[1] == ["\ufdfa"]


def test_text_without_spaces_is_cut_and_still_shows_the_match():
    text, marked = snip("قمح", "x" * 5000 + " قمح " + "y" * 5000)
    assert (len(text) < 700, marked) == (True, ["قمح"])


def test_matches_that_overlap_are_one_slice_of_the_whole_passage():
    matcher, passage = query_matcher('"سعر القمح" قمح'), "أسعار القمح" + " كلمة" * 99 + " قمح"
    slices = snippets.matching_slices(matcher, passage, matcher.analyzer.terms(passage))
    assert [passage[start:end] for start, end in slices] == ["أسعار القمح", "قمح"]

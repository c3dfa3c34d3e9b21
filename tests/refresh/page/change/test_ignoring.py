import pytest

from refreshd.refresh.page.change.ignoring import StoredPage
from refreshd.refresh.page.content.site_model import SiteModel
from refreshd.refresh.page.findings import Capture, Rules
from refreshd.refresh.word_diff import diff_words
from tests.crawling import prose

RATE = "بلغ سعر الدولار في تعاملات البنوك اليوم {} جنيها للشراء في القاهرة."
SAYINGS = (prose("one saying", 14), prose("another", 14), prose("a third", 14))


def stored(part, title='قرار "اللجنة" \\ اليوم'):
    first, *rest = (f'<p class="text">{prose((title, n))}</p>' for n in range(4))
    html = f"<title>{title}</title><article><h1>{title}</h1>{first}{part}{''.join(rest)}</article>"
    capture = Capture("http://a.example/1", html.encode(), "text/html; charset=utf-8")
    return StoredPage(capture, Rules(), SiteModel())


@pytest.mark.parametrize(
    ("markup", "basis"),
    [
        ('<div class="fx post-48213"><p>{}</p></div>', "name"),
        ('<p id="rates-48213">{}</p>', "name"),
        ('<div data-component="rates"><p>{}</p></div>', "name"),
        ('<p class="text">{}</p>', "wording"),
        ("<p>{}</p>", "wording"),
    ],
)
def test_the_best_choice_drops_the_part_from_later_versions_and_siblings_and_no_more(markup, basis):
    old, new, later = (RATE.format(number) for number in (48, 49, 53))
    best = stored(markup.format(new)).choices(diff_words(old, new))[0]
    assert (best.basis, best.passages) == (basis, 1)
    sibling = stored(markup.format(later).replace("48213", "50000"), title="خبر آخر")
    assert sibling.effect(best.selector).dropped == [later]


def test_a_nameless_part_that_is_new_each_time_is_ignored_on_its_own_page_alone():
    best = stored(f"<p>{SAYINGS[1]}</p>").choices(diff_words("", SAYINGS[1]))[0]
    assert best.basis == "place"
    assert stored(f"<p>{SAYINGS[2]}</p>").effect(best.selector).dropped == [SAYINGS[2]]
    assert stored(f"<p>{SAYINGS[2]}</p>", title="خبر آخر").effect(best.selector).dropped == []


def test_a_place_is_one_place_though_the_page_has_many_like_it():
    page = stored("".join(f'<div class="item"><p>{each}</p></div>' for each in SAYINGS))
    best = page.choices(diff_words("", SAYINGS[1]))[0]
    assert page.effect(best.selector).dropped == [SAYINGS[1]]


def test_a_large_section_is_offered_but_is_not_the_first_choice():
    old, new = RATE.format(48), RATE.format(49)
    inner = "".join(f"<p>{each}</p>" for each in (*SAYINGS, new))
    choices = stored(f'<section id="markets">{inner}</section>').choices(diff_words(old, new))
    assert choices[0].passages == 1
    assert ("section#markets", 4) in [(each.selector, each.passages) for each in choices]


def test_a_named_figure_within_a_sentence_can_go_without_the_sentence():
    page = stored(f"<p>{RATE.format('<b class=rate>49</b>')}</p>")
    best = page.choices(diff_words(RATE.format(48), RATE.format(49)))[0]
    assert page.effect(best.selector).gained == [" ".join(RATE.format("").split())]


def test_a_headline_or_a_passage_that_is_not_there_gives_no_choice():
    page = stored("", title="إغلاق الميناء اليوم")
    assert page.choices(diff_words("فتح الميناء اليوم", "إغلاق الميناء اليوم")) == []
    assert page.choices(diff_words(RATE.format(1), "")) == []

from collections import defaultdict

import pytest

from refreshd.refresh.site.patterns import Record, after_visit, next_trial, passing, verdict
from refreshd.refresh.site.shapes import Via, shape_of
from refreshd.refresh.site.yields import Yield, gist, repetition, with_gist
from tests.crawling import prose


def fetched(visits, via=Via.LINK):
    """Of these targets and what each would give, those that the model lets through."""
    records, made = defaultdict(Record), []
    for target, found in visits:
        shape = shape_of(f"https://news.example{target}", via)
        if verdict(shape, records.__getitem__) is None:
            made.append(target)
            for pattern in shape.patterns:
                records[pattern] = after_visit(records[pattern], shape, found, 0.0)
    return made


def many(template, found, count=600):
    return [(template.format(number), found) for number in range(2, count + 2)]


@pytest.mark.parametrize(
    ("via", "found", "probes"),
    [
        (Via.ASIDE, Yield.NOINDEX, 2),
        (Via.LINK, Yield.NOINDEX, 12),
        (Via.LINK, Yield.REPEAT, 24),
        (Via.LINK, Yield.FIGURES, 500),
        (Via.LINK, Yield.FORM, 24),
    ],
)
def test_weaker_signs_take_more_probes(via, found, probes):
    assert len(fetched(many("/item?id={}", found), via)) == probes


def test_an_archive_with_many_empty_days_is_never_given_up():
    days = [(f"/2024/{n}", Yield.REPEAT if n % 20 else Yield.TEXT) for n in range(600)]
    assert len(fetched(days)) == 600


def test_a_pattern_that_has_given_text_outlasts_a_run_of_junk():
    visits = many("/n/{}", Yield.TEXT, 4) + many("/n/9{}", Yield.NOINDEX, 40)
    assert "/n/7777" in fetched([*visits, ("/n/7777", Yield.TEXT)])


def test_one_scripts_worthless_routes_do_not_hide_its_articles():
    junk = many("/i.php?do=mail&id={}", Yield.NOINDEX) + many("/i.php?do=vote&id={}", Yield.NOINDEX)
    made = fetched(junk + many("/i.php?do=read&id={}", Yield.TEXT) + junk)
    assert sum("read" in target for target in made) == 600 and len(made) < 630


def test_first_pages_that_are_copies_do_not_hide_second_pages():
    visits = many("/t.php?t={}&page=1", Yield.COPY) + many("/t.php?t={}&page=2", Yield.TEXT, 5)
    assert len(fetched(visits)) == 6 + 5


def test_ever_fewer_of_the_urls_that_are_passed_over_are_sampled():
    record = Record(since=0.0)
    for page_id in range(1, 1000):
        record = passing(record, Via.LINK, page_id, 1.0, 100.0)
    assert record.trials == (8, 32, 128, 512)


def test_trials_come_at_doubling_waits_up_to_a_limit():
    times = [0.0]
    for _ in range(7):
        times.append(next_trial(Record(since=0.0, tried_at=times[-1]), 100.0))
    assert times[1:] == [50, 100, 200, 400, 800, 1600, 2400]


def test_a_text_repeats_another_but_for_its_dates_or_figures():
    known = with_gist(b"", gist(["1 مارس 2024", f"{prose(0)} 5"]))
    assert repetition(known, "/cal/2024-03-02", gist(["2 مارس 2024", prose(0)])) is Yield.REPEAT
    assert repetition(known, "/item/n7", gist([f"{prose(0)} 6"])) is Yield.FIGURES
    assert repetition(known, "/item/n8", gist([prose(1)])) is None

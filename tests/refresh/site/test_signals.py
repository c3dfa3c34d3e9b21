import pytest

from refreshd.refresh.site.signals import MOST_SECTIONS, MOST_SOURCES, Kind, Signals, Source

MINUTE, DAY = 60, 86400
LEAST = 5 * MINUTE


def site(*kinds, quiet=0, **fields):
    return Signals({key: Source(kind, quiet, 0, **fields) for key, kind in enumerate(kinds, 1)})


def miss(model, page_id, dated_by=None):
    assert model.note_unclaimed(page_id, dated_by, time=page_id)
    for source in model.sources.values():
        source.polled_at = page_id + 1
    return model.settle()


def test_a_front_page_starts_at_the_shortest_wait_and_backs_off():
    def wait(quiet):
        return site(Kind.FRONT_PAGE, quiet=quiet).waits(LEAST, "auto", rate=1)[1]

    assert wait(0) == wait(20 * MINUTE) == pytest.approx(LEAST)
    assert 4 * LEAST < wait(DAY / 3) < 6 * LEAST
    assert wait(60 * DAY) > DAY


def test_a_signal_backs_off_more_slowly_than_a_front_page_and_an_archive_faster():
    model = site(Kind.CHANGES, Kind.FRONT_PAGE, Kind.SITEMAP, quiet=DAY)
    waits = model.waits(LEAST, "auto", rate=1)
    assert waits[1] < waits[2] < waits[3] / 4


def test_a_long_sitemap_is_polled_less_often():
    model = site(Kind.SITEMAP, dated=True, entries=50_000)
    assert model.waits(LEAST, "auto", rate=1)[1] == pytest.approx(25 * LEAST)


def test_polls_keep_to_their_rate_and_many_sitemaps_crowd_out_nothing():
    few, many = (site(Kind.CHANGES, Kind.FRONT_PAGE, *[Kind.SITEMAP] * n) for n in (1, 30))
    waits = many.waits(3, "auto", rate=0.25)
    assert sum(1 / wait for wait in waits.values()) == pytest.approx(0.25)
    assert waits[1] == pytest.approx(few.waits(3, "auto", rate=0.25)[1])
    assert waits[1] < waits[2]


def test_true_claims_earn_a_signal_the_place_of_its_pages_but_never_all_of_it():
    model = site(Kind.CHANGES)
    assert model.weight(None, "auto") == 0.5
    for page_id in range(100):
        model.note_claim(1, page_id, True, 0)
    assert 0.05 <= model.weight(None, "auto") < 0.06


def test_a_sitemap_covers_only_the_pages_that_it_dates_and_a_news_feed_none():
    model = site(Kind.SITEMAP, Kind.FEED, dated=True)
    assert model.weight(1, "auto") < model.weight(None, "auto") == 1
    assert not model.note_unclaimed(7, None, 0)


def test_changes_that_go_untold_cost_a_signal_its_place_but_not_its_word():
    model = site(Kind.CHANGES)
    assert [miss(model, page_id) for page_id in (7, 8, 9)] == [[7], [8], [9]]
    assert model.weight(None, "auto") == 1
    assert model.sources[1].credence("auto") == 1


def test_a_change_is_not_held_against_a_signal_that_names_it_at_its_next_poll():
    model = site(Kind.CHANGES)
    model.note_unclaimed(7, None, time=10)
    assert model.settle() == []
    model.note_named(model.sources[1], 7)
    model.sources[1].polled_at = 11
    assert model.settle() == [] and model.weight(None, "auto") < 0.5


def test_false_claims_cost_one_source_its_word_and_the_settings_overrule_that():
    model = site(Kind.SITEMAP, Kind.CHANGES, dated=True)
    for page_id in range(8):
        model.note_claim(1, page_id, False, 0)
    assert not model.rechecks
    liar, honest = model.sources.values()
    assert (liar.credence("auto"), honest.credence("auto")) == (0, 1)
    assert (liar.credence("trust"), honest.credence("off")) == (1, 0)
    assert (model.weight(1, "trust"), model.weight(1, "off")) == (0.05, 1)


def test_a_page_that_a_cache_held_back_is_visited_once_more():
    model = site(Kind.CHANGES)
    model.note_claim(1, 7, False, time=100)
    assert model.recheck_at(7, LEAST) == 100 + 3 * LEAST
    model.note_recheck(7, True, time=1000)
    assert not model.rechecks and model.sources[1].credence("auto") == 1


def test_old_sitemaps_give_way_first():
    model = site(Kind.FRONT_PAGE)
    for day in range(2, 3000):
        model.add(day, Source(Kind.SITEMAP, 5, 5, newest=3000 - day))
    assert list(model.sources) == list(range(1, MOST_SOURCES + 1))


def test_a_section_that_brings_news_is_polled_like_a_front_page_and_keeps_its_place():
    model = site(Kind.FRONT_PAGE, Kind.SECTION, quiet=DAY)
    model.add(99, Source(Kind.SECTION, DAY, 0, leads=True))
    waits = model.waits(LEAST, "auto", rate=1)
    assert waits[1] == waits[99] < waits[2]
    for key in range(3, 50):
        model.add(key, Source(Kind.SECTION, DAY, DAY))
    assert set(model.sources) == {*range(1, MOST_SECTIONS + 1), 99}


def test_a_record_is_kept_whole_and_a_damaged_one_starts_afresh():
    model = site(Kind.CHANGES)
    model.note_claim(1, 7, False, 0)
    model.note_unclaimed(8, None, 5)
    assert Signals.load(model.dump()) == model
    assert Signals.load(model.dump()[:-3]) == Signals()

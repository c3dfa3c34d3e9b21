"""What must hold of our own parsers for any input. Every run tries the same inputs."""

import random
import re
from datetime import UTC, date, datetime, timedelta, timezone
from email.utils import format_datetime
from urllib.parse import quote
from xml.sax.saxutils import escape

import pytest
from hijridate import Gregorian
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.fuzz import mutate
from benchmarks.fuzz_sheets import sketched_sheets
from benchmarks.fuzz_targets import TARGETS
from refreshd.daemon.fetch.robots import RobotsRules
from refreshd.refresh.arabic.dates import MONTHS, parse_date, parse_time
from refreshd.refresh.page.formats.feeds import parse_listing
from refreshd.refresh.page.formats.pdf.layout import columns_of
from refreshd.refresh.search.query import Query, parse_query, phrase_of
from tests.crawling import prose

seeded = settings(max_examples=60, deadline=None, database=None, derandomize=True)

SITE = "https://news.example"
ARABIC_DIGITS = str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")
days = st.dates(date(1995, 1, 1), date(2070, 1, 1))
zones = st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))
moments = st.builds(datetime.fromtimestamp, st.integers(10**9, 29 * 10**8), zones)


@pytest.mark.parametrize(
    "name", ["robots", "feeds", "dates", "queries", "pdf-lines", "pdf-pages", "pdf-drawing"]
)
def test_damaged_input_breaks_none_of_the_fuzzers_rules(name):
    target, chance = TARGETS[name], random.Random(name)
    for _ in range(20 if name == "pdf-drawing" else 300):
        target.check(mutate(chance.choice(target.samples), target.samples, chance))


@seeded
@given(
    st.lists(st.tuples(st.booleans(), st.text("ab/*م", max_size=4), st.booleans()), max_size=5),
    st.lists(st.text("ab/م", max_size=5), min_size=5),
)
def test_the_longest_robots_rule_that_matches_decides_and_allow_wins_a_tie(rules, paths):
    rules = [(allow, f"/{pattern}{'$' * anchored}") for allow, pattern, anchored in rules]
    lines = (f"{'Allow' if allow else 'Disallow'}: {pattern}" for allow, pattern in rules)
    parsed = RobotsRules("\n".join(["User-agent: *", *lines]).encode())
    for path in paths:
        matching = [
            (len(quote(pattern, "/*$")), allow)
            for allow, pattern in rules
            if re.match(pattern.replace("*", ".*"), f"/{path}")
        ]
        assert parsed.allows(quote(f"/{path}")) == max(matching, default=(0, True))[1]


@seeded
@given(
    st.lists(st.tuples(st.text("خبر&'\">]1", min_size=1), moments), min_size=1, max_size=4),
    st.sampled_from([escape, "<![CDATA[ {} ]]>".format]),
    st.floats(0.1, 1),
)
def test_a_feed_gives_its_entries_and_one_that_is_cut_off_invents_none(items, written, share):
    wanted = [
        (f"{SITE}/{number}?a=1&copy=2", title, moment.timestamp())
        for number, (title, moment) in enumerate(items)
        if "]]>" not in title
    ]
    feed = "".join(
        f"<item><title>{written(title)}</title>"
        f"<pubDate>{format_datetime(datetime.fromtimestamp(time, UTC))}</pubDate>"
        f"<link>{written(url)}</link></item>"
        for url, title, time in wanted
    ).encode()

    def entries(body):
        listing = parse_listing(b'<?xml version="1.0" encoding="utf-8"?><rss>' + body, SITE)
        return [(entry.url, entry.title, entry.date) for entry in listing.entries]

    assert entries(feed + b"</rss>") == wanted
    cut = feed[: int(share * len(feed))]
    assert entries(cut) == wanted[: cut.count(b"</link>")]


@seeded
@given(moments)
def test_a_moment_is_read_back_from_each_form_that_machines_write(moment):
    for written in (moment.isoformat(), format_datetime(moment), f"{moment.timestamp():.0f}"):
        assert parse_time(written) == moment.timestamp(), written


@seeded
@given(days, st.booleans())
def test_a_day_is_read_back_under_every_name_of_its_month(day, in_arabic_digits):
    calendars = {"gregorian": day, "hijri": Gregorian.fromdate(day).to_hijri()}
    for name, (calendar, month) in MONTHS.items():
        if (there := calendars.get(calendar)) and there.month == month:
            written = f"نشر في {there.day} {name} {there.year} الساعة 10:30"
            written = written.translate(ARABIC_DIGITS) if in_arabic_digits else written
            assert parse_date(written) == day.isoformat(), written


phrases = st.tuples(
    st.lists(st.sampled_from(["أحمد", "كِتَاب", "١٢", "or", "Gaza"]), min_size=1, max_size=3),
    st.booleans(),
).map(lambda each: (" ".join(each[0]), each[1]))


@seeded
@given(
    st.lists(st.lists(phrases, min_size=1, max_size=3), min_size=1, max_size=3),
    st.lists(phrases, max_size=2),
    st.sampled_from(['""', "«»", "“”"]),
)
def test_a_query_is_read_back_as_it_was_meant(groups, excluded, quotes):
    def typed(text, exact):
        return "=" * exact + (text.join(quotes) if " " in text else text)

    either = [" OR ".join(typed(*phrase) for phrase in group) for group in groups]
    query = parse_query(" ".join([*either, *(f"-{typed(*phrase)}" for phrase in excluded)]))
    required = dict.fromkeys(tuple(phrase_of(*phrase) for phrase in group) for group in groups)
    assert query == Query(tuple(required), tuple(phrase_of(*phrase) for phrase in excluded))


@seeded
@given(st.lists(st.integers(4, 12), min_size=1, max_size=3), st.integers())
def test_a_pdfs_columns_are_read_from_the_right_and_each_from_the_top(heights, seed):
    columns = [
        [prose((seed, column, line), 12)[:28].strip() for line in range(height)]
        for column, height in enumerate(heights)
    ]
    [sheet] = sketched_sheets("^".join(map("\n".join, columns)))
    read = [line.text for column in columns_of(sheet) for line in column.lines]
    assert read == [line for column in columns for line in column]

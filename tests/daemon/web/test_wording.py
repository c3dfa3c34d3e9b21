from string import Formatter

import pytest

from refreshd.daemon.fetch.records import Cause
from refreshd.daemon.reports.schedule import Hold, Override
from refreshd.daemon.reports.signals import Standing
from refreshd.daemon.reports.site_events import Held
from refreshd.daemon.reports.sites import SiteState
from refreshd.daemon.store.crawl.visits import VisitOutcome
from refreshd.daemon.store.records import EventKind, Why
from refreshd.daemon.web.crawled import readable_url
from refreshd.daemon.web.forms import PAGE_KINDS
from refreshd.daemon.web.wording import Wording, catalogue
from refreshd.refresh.page.edits.records import EditKind
from refreshd.refresh.page.findings import Verdict
from refreshd.refresh.schedule.explanation import Behaviour, Reason
from refreshd.refresh.site import signals
from refreshd.refresh.site.shapes import Via
from refreshd.refresh.site.yields import Yield
from refreshd.refresh.status import Status


def fields(message):
    text = message["other"] if isinstance(message, dict) else message
    return {field for _, field, _, _ in Formatter().parse(text) if field}


def test_every_english_message_has_an_arabic_one_with_the_same_fields():
    for section, messages in catalogue("en").items():
        arabic = catalogue("ar")[section]
        assert {n: fields(m) for n, m in arabic.items()} == {
            n: fields(m) for n, m in messages.items()
        }


@pytest.mark.parametrize(
    ("section", "names"),
    [
        ("site", SiteState),
        ("status", Status),
        ("event", EventKind),
        ("outcome", [outcome.label for outcome in VisitOutcome]),
        ("edit", EditKind),
        ("kind", PAGE_KINDS),
        ("held", Held),
        ("signal", signals.Kind),
        ("standing", Standing),
        ("via", Via),
        ("yield", Yield),
        ("behaviour", Behaviour),
        ("why", [*Reason, *Override, *Hold]),
        ("cause", [*Cause, *Verdict, *Why]),
    ],
)
def test_everything_that_the_store_can_say_has_words(section, names):
    assert set(map(str, names)) - set(catalogue("ar")[section]) == set()


def test_arabic_counts_agree_with_their_noun():
    t = Wording("ar", 0)
    spans = [t.span(days * 86400) for days in (2, 3, 10, 11, 100, 103)]
    assert spans == ["يومين", "3 أيام", "10 أيام", "11 يومًا", "100 يوم", "103 أيام"]


def test_rounding_never_hides_a_small_difference():
    t = Wording("en", 0)
    shares = (0, 0.00001, 0.0004, 0.5, 0.99999, 1)
    assert [t.percent(share) for share in shares] == [
        "0%",
        "0.01%",
        "0.04%",
        "50%",
        "99.99%",
        "100%",
    ]


def test_a_url_shows_its_arabic_but_not_legacy_bytes_or_controls():
    shown = readable_url("http://a.example/%D9%85%D8%B5%D8%B1/%E3%D5?q=%E2%80%AE%3C")
    assert shown.striptags() == "http://a.example/مصر/%E3%D5?q=%E2%80%AE%3C"

import time
from datetime import UTC, datetime, timedelta

import pytest

from refreshd.daemon.config.cron import cron_trigger
from refreshd.daemon.config.settings import RecrawlSettings

FRIDAY = datetime(2024, 3, 1, 0, 1, tzinfo=UTC)


def firings(cron, timezone="UTC"):
    trigger, now = cron_trigger(RecrawlSettings(cron=cron, timezone=timezone)), FRIDAY
    times = []
    for _ in range(3):
        fired = trigger.get_next_fire_time(None, now).astimezone(UTC)
        times.append(f"{fired:%a %d %H:%M}")
        now = fired + timedelta(seconds=1)
    return ", ".join(times)


@pytest.mark.parametrize(
    ("cron", "times"),
    [
        ("*/20 * * * *", "Fri 01 00:20, Fri 01 00:40, Fri 01 01:00"),
        ("0 6 * * 0", "Sun 03 06:00, Sun 10 06:00, Sun 17 06:00"),
        ("٠ ٦ * * ٧", "Sun 03 06:00, Sun 10 06:00, Sun 17 06:00"),
        ("0 6 * * SAT-wed", "Sat 02 06:00, Sun 03 06:00, Mon 04 06:00"),
        ("0 6 5 * mon", "Mon 04 06:00, Tue 05 06:00, Mon 11 06:00"),
        ("0 6 * March Sunday،TUESDAY", "Sun 03 06:00, Tue 05 06:00, Sun 10 06:00"),
        ("0 6 * * tues-thurs", "Tue 05 06:00, Wed 06 06:00, Thu 07 06:00"),
        ("0 6-6 * * mon-1", "Mon 04 06:00, Mon 11 06:00, Mon 18 06:00"),
        ("0 6 * * 7-7", "Sun 03 06:00, Sun 10 06:00, Sun 17 06:00"),
        ("0 6 * * 0-7", "Fri 01 06:00, Sat 02 06:00, Sun 03 06:00"),
        ("0 6 * * 5/2", "Fri 01 06:00, Sun 03 06:00, Fri 08 06:00"),
        ("0 6 9,* * sun", "Fri 01 06:00, Sat 02 06:00, Sun 03 06:00"),
        ("0 22-4/2 * * *", "Fri 01 02:00, Fri 01 04:00, Fri 01 22:00"),
        ("05/20 * * * *", "Fri 01 00:05, Fri 01 00:25, Fri 01 00:45"),
        ("0 0 */2 * mon", "Mon 11 00:00, Mon 25 00:00, Mon 01 00:00"),
        ("0 0 30 feb mon", "Mon 03 00:00, Mon 10 00:00, Mon 17 00:00"),
        (" @Midnight ", "Sat 02 00:00, Sun 03 00:00, Mon 04 00:00"),
        ("@daily", "Sat 02 00:00, Sun 03 00:00, Mon 04 00:00"),
    ],
)
def test_a_line_fires_when_cron_would(cron, times):
    assert firings(cron) == times


def test_the_time_is_that_of_the_zone():
    assert firings("0 6 * * *", "asia/riyadh").startswith("Fri 01 03:00")


@pytest.mark.parametrize(
    ("cron", "timezone", "message"),
    [
        ("0 6 * *", None, "needs five fields"),
        ("60 * * * *", None, "from 0 to 59"),
        ("*/0 * * * *", None, "cron minute"),
        ("*/90 * * * *", None, "cron minute"),
        ("0 0 30 feb *", None, "never comes"),
        ("@daily", "Cairo", 'did you mean "Africa/Cairo"'),
    ],
)
def test_a_wrong_line_is_explained(cron, timezone, message):
    with pytest.raises(ValueError, match=message):
        cron_trigger(RecrawlSettings(cron=cron, timezone=timezone))


def chain(cron, timezone, start, count):
    """As the scheduler asks: each time from the one before."""
    trigger = cron_trigger(RecrawlSettings(cron=cron, timezone=timezone))
    times = [trigger.get_next_fire_time(None, datetime.fromisoformat(start))]
    while len(times) < count:
        times.append(trigger.get_next_fire_time(times[-1], times[-1]))
    return ", ".join(f"{each.astimezone(UTC):%d %H:%M}" for each in times)


# Cairo went from 00:00 to 01:00 on 26 April 2024, and from 24:00 to 23:00 on 31 October.
CLOCK_CHANGES = [
    ("0 6 * * *", "2024-04-25T00:00Z", "25 04:00, 26 03:00, 27 03:00"),
    ("30 0 * * *", "2024-04-24T12:00Z", "24 22:30, 25 22:00, 26 21:30"),
    ("@daily", "2024-04-24T12:00Z", "24 22:00, 25 22:00, 26 21:00"),
    ("0 6 * * *", "2024-10-31T00:00Z", "31 03:00, 01 04:00, 02 04:00"),
    ("@hourly", "2024-10-31T19:30Z", "31 20:00, 31 21:00, 31 22:00"),
]


@pytest.mark.parametrize(("cron", "start", "times"), CLOCK_CHANGES)
def test_no_recrawl_is_skipped_when_the_clocks_change(cron, start, times):
    assert chain(cron, "Africa/Cairo", start, 3) == times


@pytest.fixture
def machine_zone(monkeypatch):
    def set_zone(rule):
        monkeypatch.setenv("TZ", rule)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(("rule", "hour"), [("UTC0", 6), ("", 6), ("AST-3", 3), ("<+04>-4", 2)])
def test_the_zone_of_the_machine_may_be_a_posix_rule(machine_zone, rule, hour):
    machine_zone(rule)
    assert firings("0 6 * * *", None).startswith(f"Fri 01 0{hour}:00")


@pytest.mark.parametrize(("cron", "start", "times"), CLOCK_CHANGES)
def test_the_zone_of_the_machine_keeps_its_daylight_saving(machine_zone, cron, start, times):
    machine_zone("EET-2EEST,M4.5.5/0,M10.5.4/24")
    assert chain(cron, None, start, 3) == times

from datetime import UTC, date, datetime, timedelta
from random import Random

import pytest

from refreshd.refresh.arabic.dates import parse_date, parse_time
from tests.refresh.arabic.variants import awkward_text

FAMILIES = {
    "Egypt": "يناير,فبراير,مارس,إبريل,مايو,يونيو,يوليو,أغسطس,سبتمبر,أكتوبر,نوفمبر,ديسمبر",
    "the Levant": "كانون الثاني,شباط,آذار,نيسان,أيار,حزيران,تموز,آب,أيلول,تشرين الأول,"
    "تشرين الثاني,كانون الأول",
    "Algeria": "جانفي,فيفري,مارس,أفريل,ماي,جوان,جويلية,أوت,سبتمبر,أكتوبر,نوفمبر,ديسمبر",
    "Morocco": "يناير,فبراير,مارس,أبريل,ماي,يونيو,يوليوز,غشت,شتنبر,أكتوبر,نونبر,دجنبر",
    "English": "January,Feb,March,Apr,May,June,Jul,August,Sept,Oct,November,Dec",
}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_of_month_names_is_read_in_both_digit_scripts(family):
    for number, month in enumerate(FAMILIES[family].split(","), 1):
        assert parse_date(f"15 {month} 2024") == f"2024-{number:02}-15"
        assert parse_date(f"{month} ١٥, ٢٠٢٤") == f"2024-{number:02}-15"


@pytest.mark.parametrize(
    "text",
    [
        "نشر يوم الجمعة، 15 آذار/مارس 2024 - 10:30",
        "15 مارس (آذار) 2024م",
        "في 15 من شهر مارس عام 2024",
        "15مارس2024",
        "2024 مارس 15",
        "15-Mar-2024",
        "March 15th, 2024",
        "Fri Mar 15 10:30:00 EET 2024",
        "10:30 15/03/2024",
        "١٥/٣/٢٠٢٤",
        "\u200f15\u200f/3\u200f/2024",
        "15.03.2024.",
        "03/15/2024",
        "2024/3/15",
        "2024-03-15 10:30:00",
        "15 Mar 24 14:30 -0000",
        "20240315",
        "5 رمضان 1445",
        "٥ رمضان ١٤٤٥هـ",
        "1445/09/05",
        "5/9/1445 هـ",
        "4 رمضان 1445 الموافق 15 مارس 2024",
        "۲۵ اسفند ۱۴۰۲",
        "15؍مارچ 2024ء",
        "31/02/2024 أو 15/03/2024",
    ],
)
def test_a_day_is_read_however_it_is_written(text):
    assert parse_date(text) == "2024-03-15"


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("05/03/2024", "2024-03-05"),
        ("الأول من مايو 2024", "2024-05-01"),
        ("غرة محرم 1446", "2024-07-07"),
        ("12 ربيع الأول 1445", "2023-09-27"),
        ("1 جمادى الآخرة 1445", "2023-12-14"),
        ("10 ذي الحجة 1445", "2024-06-16"),
        ("30 شعبان 1445", "2024-03-11"),
        ("30 اسفند 1403", "2025-03-20"),
        ("1 فروردین 1404", "2025-03-21"),
        ("22 بهمن 1357", "1979-02-11"),
    ],
)
def test_other_days(text, day):
    assert parse_date(text) == day


def test_a_time_with_its_zone_keeps_the_publishers_day():
    assert parse_date("2024-03-15T01:30:00.250+03:00") == "2024-03-15T01:30:00+03:00"
    assert parse_date("Fri, 15 Mar 2024 01:30:00 GMT") == "2024-03-15T01:30:00Z"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "© 2024 جميع الحقوق محفوظة",
        "مارس 2024",
        "15 مارس",
        "رمضان 2024",
        "5 رمضان 2024",
        "31 فبراير 2024",
        "15 مارسيل 2024",
        "منذ 5 دقائق",
        "1402/12/25",
        "15/03/24",
        "10.1.3.2024",
        "0001-01-01T00:00:00Z",
        "1970-01-01T00:00:00Z",
    ],
)
def test_what_is_no_certain_day_stays_unknown(text):
    assert parse_date(text) is None
    assert parse_time(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-15T14:30:00Z",
        "2024-03-15 17:30:00 +0300",
        "2024-03-15T14:30",
        "Fri, 15 Mar 2024 09:30:00 EST",
        "Fri, 15 Mar 24 17:30 +03:00",
        "الجمعة، 15 مارس 2024 02:30 م",
        "الجمعة, 15 آذار 2024 17:30:00 +0300",
        "15 Mar 2024 2:30 PM",
        "15 Mar 24 14:30 -0000",
        "1710513000",
    ],
)
def test_times_become_unix_time(text):
    assert parse_time(text) == datetime(2024, 3, 15, 14, 30, tzinfo=UTC).timestamp()


def test_no_text_makes_it_raise_or_give_a_day_that_is_none():
    random = Random(1)
    pieces = ["15", "0", "99", "1445", "2024", "9999", "مارس", "رجب", "مهر", "T", "Z", "+99:99"]
    pieces += [*"-/.: ", "25:61", "2024-03-15", "GMT", "Mar"]
    for _ in range(2000):
        text = "".join(random.choices(pieces, k=random.randrange(9))) + awkward_text(random)[:1]
        found, time = parse_date(text), parse_time(text)
        assert (found is None) == (time is None), text
        if found:
            day = datetime.fromtimestamp(time, UTC).date()
            assert abs(date.fromisoformat(found[:10]) - day) <= timedelta(1)

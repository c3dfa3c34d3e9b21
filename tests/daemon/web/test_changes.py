import pytest
from msgspec.structs import replace

from refreshd.daemon.reports import timeline
from refreshd.daemon.store.content import events, versions
from refreshd.daemon.store.records import EventKind
from refreshd.refresh.page.findings import Attachment
from tests.daemon.stocking import MARCH_15
from tests.daemon.web.reading import get, in_language, target, words
from tests.daemon.web.stores import DAY, MARKUP, scrolling

ARRIVED = "وصل {} مسافرا إلى المطار صباح اليوم"
languages = pytest.mark.parametrize("language", ["en", "ar"])


def every_page(client, path):
    while True:
        yield (tree := get(client, path))
        if not tree.css("[rel=next]"):
            return
        path = target(tree, "[rel=next]", path)


def titles(client, path):
    return [title for tree in every_page(client, path) for title in words(tree, ".change .title")]


def test_paging_reaches_the_oldest_change_and_keeps_the_filter(fill, client):
    for number in range(141):
        fill.revise(fill.url(f"http://a.example/{number}"), "نص", title=str(number))
        if number % 20 == 0:
            fill.revise(fill.url(f"http://b.example/{number}"), "نص")
    assert titles(client, "/changes?host=a.example") == list(map(str, range(140, -1, -1)))


@languages
def test_a_live_blog_is_one_entry_whose_edits_can_all_be_listed(fill, client, language):
    blog = fill.revise(fill.url("http://a.example/live"), ARRIVED.format(0), title="live")
    for number in range(1, 71):
        blog = fill.revise(blog, ARRIVED.format(number), title="live")
        if number == 5:
            fill.revise(fill.url("http://a.example/other"), "نص", title="other")
    tree = get(client, in_language("/changes", language))
    assert words(tree, ".change .title") == ["live", "other", "live"]
    assert "69" in words(tree, ".run summary")[0]
    listed = every_page(client, target(tree, ".whole-run"))
    assert [n for page in listed for n in words(page, "ins")] == list(map(str, range(69, 0, -1)))
    assert "other" in words(get(client, "/"), "#changes .title")


@pytest.fixture
def edited(fill):
    for day, (name, kind, after) in enumerate(
        [
            ("quiet", "article", [ARRIVED.format(500)]),
            ("owned", "article", [ARRIVED.format(500), "تصحيح: ورد في نسخة سابقة عدد خاطئ"]),
            ("front", "hub", [ARRIVED.format(50), "صدرت قرارات جديدة عن مجلس الوزراء أمس"]),
        ]
    ):
        fields = {"title": name, "kind": kind, "time": MARCH_15 + day * DAY}
        page = fill.revise(fill.url(f"http://{name}.example/"), ARRIVED.format(50), **fields)
        fill.revise(page, *after, **fields)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("silent=1", ["quiet"]),
        ("edit=figures", ["owned", "quiet"]),
        ("page_kind=hub", ["front"]),
        ("q=قرار", ["front"]),
        ("host=owned.example", ["owned"]),
        ("since=2024-03-16&until=2024-03-16", ["owned"]),
        ("edit=figures&since=2024-03-16", ["owned"]),
    ],
)
def test_changes_have_the_filters_of_a_watch(edited, client, filters, expected):
    assert titles(client, f"/changes?kind=changed&{filters}") == expected


def test_times_and_days_are_those_of_the_dashboards_zone(edited, client_with):
    west = client_with(timezone="America/Lima")
    assert words(get(west, "/pages/1"), "#diff time")[0] == "2024-03-14 19:00 UTC-05:00"
    assert titles(west, "/changes?kind=changed&since=2024-03-15&until=2024-03-15") == ["owned"]
    assert titles(west, "/changes?since=0000&until=2024-02") == []
    assert len(titles(west, "/changes?kind=changed&since=2024-03&until=9999")) == 3
    assert "2024-03-14 19:00:00 UTC-05:00" in west.get("/report?since=2024-03-14").text


def test_a_search_that_stops_early_goes_on_where_it_stopped(edited, client, monkeypatch):
    monkeypatch.setattr(timeline, "_MOST_SEARCHED", 2)
    assert "still to be read" in words(get(client, "/changes?q=500"), ".empty")[0]
    assert titles(client, "/changes?q=500") == ["owned", "quiet"]


def test_a_change_says_what_kind_of_edit_it_was(edited, client):
    assert words(get(client, "/changes?silent=1"), ".meta .badge") == ["Silent edit", "Figures"]
    assert words(get(client, "/pages/1?lang=ar"), "#diff .badge") == ["تعديل صامت", "أرقام"]


@pytest.mark.parametrize("assessed", [True, False])
def test_a_change_of_the_headline_alone_shows_it(fill, client, assessed):
    page = fill.revise(fill.url("http://a.example/"), "نص", title="مقتل عشرة في الحادث")
    fill.revise(page, "نص", title="إصابة عشرة في الحادث")
    if not assessed:  # as in store format 1
        fill.db.execute("UPDATE events SET assessment = NULL")
    tree = get(client, "/changes")
    assert words(tree, ".headline del, .headline ins") == ["مقتل", "إصابة"]


@pytest.mark.parametrize(("places", "more"), [(2, False), (3, True)])
@pytest.mark.parametrize("between", ["\n", " كلمة" * 40 + " "])
def test_an_excerpt_shows_two_places_and_says_if_there_are_more(
    fill, client, places, more, between
):
    old, new = (
        between.join(ARRIVED.format(n + step) for n in range(places + more)) for step in (10, 20)
    )
    fill.revise(fill.revise(fill.url("http://a.example/"), *old.split("\n")), *new.split("\n"))
    tree = get(client, "/changes")
    assert words(tree, ".excerpt ins")[:2] == ["20", "21"]
    assert bool(tree.css(".more")) == more


@pytest.mark.parametrize(
    ("kind", "shown"), [("article", ["أول", "رابع"]), ("hub", ["رابع", "خامس"])]
)
def test_an_excerpt_of_replaced_passages_shows_what_came(fill, client, kind, shown):
    page = fill.revise(fill.url("http://a.example/"), "أول", "ثان", "ثالث", kind=kind)
    fill.revise(page, "رابع", "خامس", kind=kind)
    assert words(get(client, "/changes"), ".excerpt") == shown


def test_a_site_wide_edit_has_its_count_of_pages(fill, client):
    page = fill.revise(fill.url("http://a.example/"), "قديم")
    edit = replace(events.edit_between(page.id, ["قديم"], ["جديد"]), site_wide_pages=300)
    events.append(fill.db, EventKind.CHANGED, page, None, edit, fill.now)
    assert words(get(client, "/changes"), ".meta .badge") == ["On 300 pages"]


def test_a_page_shows_its_fields_and_a_change_of_them(fill, client):
    files = (Attachment("http://a.example/a.pdf", "التقرير"), Attachment("javascript:x", MARKUP))
    fields = {"section": "اقتصاد", "tags": ("قمح", MARKUP), "attachments": files}
    page = fill.revise(fill.url("http://a.example/"), "نص", author="ليلى حسن", **fields)
    fill.revise(page, "نص", author="عمر سعيد", **fields)
    for path in ("/changes", "/pages/1"):
        assert words(get(client, path), ".field") == ["Author: ليلى حسن عمر سعيد"]
    tree = get(client, "/pages/1")
    assert words(tree, "#fields dd")[:3] == ["Article", "عمر سعيد", "اقتصاد"]
    assert words(tree, "#fields a") == ["التقرير"]
    assert not tree.css("script, img")


@languages
def test_a_corrected_article_leads_with_its_words_and_opens_any_version(fill, client, language):
    rest = [f"الفقرة رقم {n}" for n in range(5)]
    page = fill.revise(fill.url("http://a.example/"), ARRIVED.format(50), *rest, time=MARCH_15)
    fill.revise(page, ARRIVED.format(500), *rest, time=MARCH_15 + 5400)
    tree = get(client, in_language("/pages/1", language))
    assert tree.css_first(".card").attributes["id"] == "diff"
    assert words(tree, "#diff details p") == rest[1:]
    assert words(tree, "#diff time") == ["2024-03-15 00:00 UTC", "2024-03-15 01:30 UTC"]
    old = get(client, target(tree, "#versions tr:last-child .version"))
    assert words(old, "#text[open] p") == [ARRIVED.format(50), *rest]


@pytest.mark.parametrize(("language", "gone"), [("en", "is gone"), ("ar", "لم يعد محفوظًا")])
@pytest.mark.parametrize(
    ("asked", "dropped"), [("new=2", 2), ("new=4", 3), ("old=1&new=5", 1), ("version=2", 2)]
)
def test_a_version_that_retention_dropped_is_said_to_be_gone(
    fill, client, language, gone, asked, dropped
):
    versions.trim(fill.db, fill.page("http://a.example/", *scrolling(6)).id, 6, 3, 3)
    tree = get(client, f"/pages/1?{asked}&lang={language}", 404)
    assert f"{dropped} {gone}" in words(tree, "#absent")[0]
    assert not tree.css("#diff")


def test_a_version_that_never_was_is_not_blamed_on_retention(fill, client):
    fill.page("http://a.example/", *scrolling(2))
    assert "has no version 9" in words(get(client, "/pages/1?new=9", 404), "#absent")[0]

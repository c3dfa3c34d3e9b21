import time
from datetime import datetime

import pytest

from refreshd.daemon.errors import RefreshdError
from refreshd.daemon.store.database import writing
from refreshd.refresh.status import Status
from tests.daemon.stocking import set_columns
from tests.daemon.web.stores import DAY, HOUR, Filler, scrolling

URL = "http://a.example/"


def test_a_page_has_its_record_visits_and_curve(fill, cli):
    texts = scrolling(8)
    fill.page(URL, *texts, texts[-1])
    fill.report()
    page = cli.json("show", URL)
    assert (page["version"], page["text"].split("\n")) == (8, texts[-1])
    assert len(set(page["passage_ids"])) == 10
    assert [visit["outcome"] for visit in page["visits"]] == ["new", *["changed"] * 7, "unchanged"]
    curve = page["schedule"]["curve"]
    assert (curve["revisits"], curve["changes"]) == (8, 7)
    # Two of ten headlines are replaced in an hour, which is a divergence of a third.
    _, fitted = min(curve["fitted"], key=lambda point: abs(point[0] - HOUR))
    assert fitted == pytest.approx(1 / 3, abs=0.12)
    assert "changed at 7 of its last 8 revisits" in " ".join(cli.text("show", URL).split())


def test_each_quiet_visit_is_an_observation(fill, cli):
    fill.page(URL, *[["نص ثابت"]] * 5)
    observed = cli.json("show", URL)["schedule"]["curve"]["observed"]
    assert observed.count([HOUR, 0]) == 4


def test_the_explanation_is_of_the_stored_time_under_an_earlier_threshold(fill, cli):
    fill.page(URL, *scrolling(5), due=fill.now + 5 * HOUR)
    fill.report()
    page = cli.json("show", URL)
    due = datetime.fromisoformat(page["next_visit"]).timestamp()
    assert due == pytest.approx(fill.now + 5 * HOUR, abs=0.01)
    assert "comes 5 hours after the last" in page["schedule"]["summary"]


@pytest.mark.parametrize(
    ("columns", "wait", "reason"),
    [
        ({}, 300, "min_interval"),
        ({}, 28 * DAY, "max_interval"),
        ({"fixed": 1}, HOUR, "requested"),
        ({"hinted_at": 1.0}, 301, "hinted"),
        ({"status": Status.FAILING, "failures": 1, "fixed": 1}, HOUR, "retry"),
        ({"status": Status.FAILING, "sightings": 1, "fixed": 1}, HOUR, "confirm"),
        ({"status": Status.GONE, "fixed": 1}, HOUR, "recheck"),
        ({"status": Status.REMOVED}, None, "never"),
    ],
)
def test_what_sets_the_next_visit_is_named(fill, cli, columns, wait, reason):
    fill.page(URL, *[["نص ثابت"]] * 4, due=wait and fill.now + wait, **columns)
    fill.report()
    schedule = cli.json("show", URL)["schedule"]
    assert (schedule["reason"], schedule["hold"]) == (reason, None)


def test_what_holds_a_visit_back_is_named(folder, cli):
    def hold():
        return cli.json("show", URL)["schedule"]["hold"]

    with writing(folder) as db:
        fill = Filler(db, time.time())
        page = fill.page(URL, ["نص"], due=fill.now - HOUR)
        fill.report(time=fill.now + HOUR)
        assert hold() == "late"
        fill.site("a.example", next_allowed=fill.now + DAY)
        assert hold() == "host_waits"
        fill.site("a.example", paused=1)
        assert hold() == "paused"
        fill.site("a.example", paused=0)
        set_columns(db, page, due=fill.now)
    assert hold() == "no_daemon"


def test_urls_without_a_copy_show_their_reason(fill, cli):
    fill.url(URL + "failed", status=Status.FAILED, reason="connection refused", due=fill.now)
    fill.url(URL + "skipped", status=Status.SKIPPED, reason="robots.txt forbids it")
    fill.url(URL + "queued")
    fill.refuse(URL + "a.pdf", "a.example", "trap", "not a page")
    fill.refuse("http://[broken", "", "invalid", "not a valid URL")
    assert "failed: connection refused" in cli.text("show", URL + "failed")
    assert "skipped: robots.txt forbids it" in cli.text("show", URL + "skipped")
    assert "waits for its first visit" in cli.text("show", URL + "queued")
    assert "skipped: not a page" in cli.text("show", URL + "a.pdf")
    assert "skipped: not a valid URL" in cli.text("show", "http://[broken")
    page = cli.json("show", URL + "failed")
    assert [page[field] for field in ("title", "text", "version", "fetched_at")] == [None] * 4


def test_a_page_is_found_by_any_address_that_it_has_had(fill, cli):
    page = fill.move(fill.page(URL + "مصر", ["نص"]), URL + "new")
    for typed in (URL + "مصر", URL + "%d9%85%d8%b5%d8%b1#top", "a.example/new", str(page.id)):
        found = cli.json("show", typed)
        assert (found["id"], found["url"]) == (page.id, URL + "new")
    assert "Moved from  http://a.example/مصر" in cli.text("show", URL + "new")


def test_a_sites_weight_counts(fill, cli):
    fill.page(URL, ["نص"], importance=1.5)
    cli.config.write_text('[[sites]]\nhost = "a.example"\nweight = 4')
    assert cli.json("show", URL)["weight"] == 6


def test_a_users_own_policy_need_not_be_importable(fill, cli):
    fill.page(URL, *scrolling(3))
    fill.report(policy="elsewhere:Policy")
    assert cli.json("show", URL)["schedule"]["curve"]["revisits"] == 2


def test_a_title_cannot_drive_the_terminal_or_forge_a_line(fill, cli):
    fill.page(URL, ["نص"], title="\x1b]0;x\x07\nStatus      forged")
    text = cli.text("show", URL)
    assert "\x1b" not in text
    assert sum(line.startswith("Status") for line in text.splitlines()) == 1


@pytest.mark.parametrize(
    ("typed", "status"), [(URL + "other", 1), ("7", 1), ("", 2), ("9" * 30, 2), ("\udcff", 2)]
)
def test_an_unknown_or_bad_url_is_one_clear_error(fill, cli, typed, status):
    with pytest.raises(RefreshdError) as raised:
        cli.text("show", typed)
    assert raised.value.exit_status == status

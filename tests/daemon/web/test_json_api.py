import os

import pytest
from msgspec.structs import asdict
from prometheus_client.parser import text_string_to_metric_families

from refreshd.daemon.api import open_store
from refreshd.daemon.config.settings import Settings, SiteSettings, WebhookSettings, WebSettings
from refreshd.daemon.store.database import LOCK, writing
from refreshd.daemon.web.app import create_app
from tests.daemon.web.stores import MARKUP, furnish, scrolling


def test_the_api_gives_what_the_commands_give(fill, client, cli):
    furnish(fill)
    assert client.get("/api/pages").json["pages"] == cli.lines("pages")
    assert client.get("/api/search?q=المطار").json["hits"] == cli.lines("search", "المطار")
    assert client.get("/api/changes").json["changes"] == cli.lines("changes")
    assert client.get("/api/status").json["totals"] == cli.json("status")["totals"]
    page = client.get("/api/page?url=http://news.example/").json
    assert page["visits"] == cli.json("show", "1")["visits"]
    assert client.get("/api/pages/2/diff").json["added"][0]["text"].startswith("وصل 500")
    assert [s["host"] for s in client.get("/api/sites?state=blocked").json["sites"]] == [
        "blocked.example"
    ]
    assert sum(bar["requests"] for bar in client.get("/api/activity").json["activity"]) == 18
    assert client.get("/api/changes/latest?limit=1").json["changes"] == cli.lines("changes")[-1:]


def test_show_has_every_field_of_an_exported_page(fill, folder, cli):
    fill.page("http://a.example/", *scrolling(2))
    with open_store(folder) as store:
        (exported,) = map(asdict, store.pages())
    shown = cli.json("show", "1")
    del exported["cursor"], exported["store_id"]
    assert exported == {name: shown[name] for name in exported}


def test_text_is_unescaped_utf8_and_markup_is_inert(fill, client):
    furnish(fill)
    response = client.get("/api/pages/3")
    assert response.json["title"] == MARKUP
    assert "كتاب".encode() in response.data
    assert b"<" not in response.data
    assert response.headers["X-Content-Type-Options"] == "nosniff"


def test_following_the_cursor_gives_each_change_once(fill, client):
    for number in range(230):
        fill.move(fill.url(f"http://a.example/{number}"), f"http://a.example/new/{number}")
    first = client.get("/api/changes?since=0").json
    second = client.get(f"/api/changes?since={first['cursor']}&store_id={first['store_id']}").json
    assert (first["more"], second["more"]) == (True, False)
    assert [c["cursor"] for c in first["changes"] + second["changes"]] == list(range(1, 231))


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/api/changes?since=99", 410, "past this store's last change"),
        ("/api/changes?since=x", 400, "since must be a whole number"),
        ("/api/pages?limit=0", 400, "from 1 to 1000"),
        ("/api/pages?status=fine", 400, 'no status is called "fine"'),
        ("/api/page", 400, "?url="),
        ("/api/pages/9", 404, "no page has the id 9"),
        ("/api/pages/1/diff?new=7", 404, "no version 7"),
        ("/api/other", 404, "nothing is at this address"),
    ],
)
def test_errors_name_their_cause(fill, client, path, status, words):
    fill.page("http://a.example/", ["نص"])
    response = client.get(path)
    assert response.status_code == status
    assert words in response.json["error"]


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE"])
def test_what_only_reads_takes_no_other_method(fill, client, method):
    for path in ("/", "/api/pages", "/api/pages/1", "/metrics"):
        assert client.open(path, method=method).status_code == 405


def test_health_fails_only_for_a_stalled_coordinator(fill, folder, client):
    fill.report(time=fill.now + 3600)
    assert client.get("/healthz").json == {"ok": True, "coordinator": "running"}
    fill.report(time=fill.now - 600)
    os.utime(folder / LOCK, (0, 0))
    response = client.get("/healthz")
    assert (response.status_code, response.json["coordinator"]) == (503, "stalled")


def test_the_dashboard_alone_is_healthy(folder, client):
    with writing(folder):
        pass
    assert client.get("/healthz").json == {"ok": True, "coordinator": "stopped"}


def test_metrics_parse_and_carry_the_stores_figures(fill, client):
    furnish(fill)
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }
    assert all(name.startswith("refreshd_") for name, *_ in samples)
    expected = {
        ("refreshd_pages",): 5,
        ("refreshd_urls", "skipped"): 2,
        ("refreshd_requests_total",): 18,
        ("refreshd_visits_total", "changed"): 13,
        ("refreshd_staleness_ratio", "half"): 0.07,
        ("refreshd_sites", "blocked"): 1,
        ("refreshd_warnings", "budget"): 1,
        ("refreshd_workers",): 1,
    }
    assert {key: samples[key] for key in expected} == expected


def test_no_secret_of_the_settings_is_shown(fill, folder):
    furnish(fill)
    site = SiteSettings(
        "news.example",
        headers={"X-Key": "SECRET"},
        cookies={"id": "SECRET"},
        proxy="http://user:SECRET@proxy.example",
    )
    hook = WebhookSettings("https://user:SECRET@hooks.example/SECRET?key=SECRET", "SECRET")
    settings = Settings(
        str(folder), web=WebSettings(token="SECRET"), sites=(site,), webhooks=(hook,)
    )
    client = create_app(settings).test_client()
    paths = ["/", "/sites", "/pages/1", "/api/status", "/api/sites", "/api/pages/1", "/metrics"]
    text = "".join(client.get(path, auth=("", "SECRET")).text for path in paths)
    assert "hooks.example" in text
    assert "SECRET" not in text


def test_no_read_outlasts_its_request(fill, client):
    furnish(fill)
    for path in [
        "/",
        "/pages/1",
        "/search?q=كتاب",
        "/api/changes",
        "/api/pages?limit=1",
        "/api/pages/99",
        "/metrics",
    ]:
        client.get(path)
    fill.db.execute("PRAGMA busy_timeout = 0")
    assert fill.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)

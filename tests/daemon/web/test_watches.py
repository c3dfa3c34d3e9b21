import pytest

from refreshd.daemon.config.settings import Settings, SinkSettings, WatchSettings
from refreshd.daemon.web.app import create_app
from tests.daemon.web.reading import get, target, words


def test_a_watch_on_the_overview_leads_to_its_report_and_its_feed(fill, folder):
    for name in ("القمح", "الزيت"):
        page = fill.revise(fill.url(f"http://a.example/{name}"), f"بلغ سعر {name} 50", title=name)
        fill.revise(page, f"بلغ سعر {name} 500", title=name, time=fill.now - 60)
    watch = WatchSettings("أسعار/قمح", "قمح", notify=("json://user:SECRET@127.0.0.1:9/",))
    client = create_app(Settings(store=str(folder), watches=(watch,))).test_client()
    tree = get(client, "/?lang=ar")
    assert words(tree, "#watches li a") == ["أسعار/قمح", "Atom"]
    assert "SECRET" not in tree.html
    tree = get(client, target(tree, "#watches li a"))
    assert "SECRET" not in tree.html + client.get("/api/watches").text
    assert words(tree, "#matches .title") == ["القمح"]
    for link in ("#channels a", "#channels a + a"):
        with client.get(target(tree, link)) as response:
            assert "القمح" in response.text
            assert "الزيت" not in response.text
    with client.get(target(get(client, "/changes"), "#report")) as report:
        assert "الزيت" in report.text
        assert "style-src 'self'" not in report.headers["Content-Security-Policy"]


def test_a_database_that_is_kept_in_step_is_shown_without_its_password(fill, folder):
    sinks = (SinkSettings("postgresql://desk:SECRET@127.0.0.1/news"),)
    client = create_app(Settings(store=str(folder), sinks=sinks)).test_client()
    (row,) = words(get(client, "/"), "#sinks li")
    assert "127.0.0.1/news" in row and "SECRET" not in row
    assert 'refreshd_sink_up{sink="1"} 1.0' in client.get("/metrics").text


@pytest.mark.parametrize(
    ("asked", "field", "told"),
    [
        ("since=أمس", "since", "هذا ليس تاريخًا"),
        ("since=2024-03-15&until=غدا", "until", "هذا ليس تاريخًا"),
        ("since=2024-03-15&until=2024-03-01", "until", "تاريخ النهاية يسبق"),
    ],
)
def test_a_wrong_period_of_a_report_is_told_beside_its_field(fill, client, asked, field, told):
    tree = get(client, f"/report?lang=ar&{asked}", 400)
    assert words(tree, f"#{field}-problem")[0].startswith(told)
    assert tree.css_first("[aria-invalid]").attributes["value"] == asked.rpartition("=")[2]

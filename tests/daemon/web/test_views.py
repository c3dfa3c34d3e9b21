import random
import re
import time
from urllib.parse import quote, urljoin

import pytest
from selectolax.lexbor import LexborHTMLParser

from refreshd.daemon.config.settings import Settings
from refreshd.daemon.store.database import DATABASE, writing
from refreshd.daemon.web.app import create_app
from tests.daemon.web.reading import get, in_language, words
from tests.daemon.web.stores import MARKUP, VIEWS, Filler, furnish


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with writing(folder) as db:
        fill = Filler(db, time.time())
        furnish(fill)
        yield create_app(Settings(store=str(folder))).test_client()


def test_the_overview_has_freshness_budget_workers_and_changes_by_title(site):
    tree = get(site, "/")
    assert words(tree, "#freshness .figure") == ["96% estimated"]
    assert words(tree, "#freshness dd")[:2] == ["93%", "98%"]
    assert words(tree, "#budget .figure") == ["18 spent in 24 hours"]
    assert words(tree, "#throughput dd") == ["18", "18"]
    assert words(tree, "#workers td.number") == ["6", "2", "345"]
    assert words(tree, "#changes .title").count("الصفحة الرئيسية") == 1
    assert "وصل 50 500 مسافرا إلى المطار صباح اليوم" in words(tree, "#changes .excerpt")
    assert words(tree, "#suppressed li a") == ["news.example/cal/{n}/{n}"]
    assert words(tree, "#javascript li a") == ["app.example"]


def test_sites_say_what_is_wrong_and_why(site):
    rows = words(get(site, "/sites"), "tbody td.wide")
    assert rows[0].startswith(f"blocked.exampleBlocked {MARKUP}The next request is allowed in")
    (stale,) = words(get(site, "/sites?state=stale"), "tbody td.wide")
    assert "1 overdue, by up to 3d" in stale
    assert "longer than max_interval" in stale


def test_a_diff_marks_the_words_and_folds_the_rest(site):
    tree = get(site, "/pages/2")
    assert (words(tree, "#diff del"), words(tree, "#diff ins")) == (["50"], ["500"])
    assert words(tree, "#diff .gap") == ["8 more passages"]
    backwards = get(site, "/pages/2?old=2&new=1")
    assert words(backwards, "#diff ins") == ["50"]


def test_the_plot_puts_observations_and_the_next_visit_on_its_axes(site):
    tree, schedule = get(site, "/pages/1"), site.get("/api/pages/1").json["schedule"]
    labels = words(tree, ".plot text")
    seconds = int(labels[-2].removesuffix(" h")) * 3600
    top = float(words(tree, ".plot .share")[-1].rstrip("%")) / 100

    def place(node, name):
        return float(node.attributes[name].rstrip("%")) / 100

    dots = [
        (place(dot, "cx") * seconds, (1 - place(dot, "cy")) * top) for dot in tree.css("circle")
    ]
    assert len(dots) == len(schedule["curve"]["observed"]) > 10
    for dot, observed in zip(dots, schedule["curve"]["observed"], strict=True):
        assert dot == pytest.approx(observed, rel=0.01)
    visit = place(tree.css_first("line.next"), "x1") * seconds
    assert visit == pytest.approx(schedule["interval"], rel=0.01)


def test_search_marks_hits_in_their_own_spelling_and_pages_on(fill, client):
    for number in range(25):
        fill.page(f"http://a.example/{number}", ["صدر كِتَاب أحمد"])
    first = get(client, "/search?q=احمد&host=&language=&since=&until=")
    assert words(first, "mark") == ["أحمد"] * 20
    second = get(client, "/search" + first.css_first("[rel=next]").attributes["href"])
    assert (len(second.css(".hit")), second.css("[rel=next]")) == (5, [])


@pytest.mark.parametrize("language", ["en", "ar"])
def test_crawled_markup_stays_text(site, language):
    typed = quote(MARKUP)
    reflected = [f"/search?q={typed}&host={typed}", f"/pages?host={typed}", f"/?{typed}={typed}"]
    reflected += [f"/changes?q={typed}&since={typed}&edit={typed}", f"/page?url={typed}"]
    shown = 0
    for path in VIEWS + reflected:
        response = site.get(in_language(path, language))
        assert response.status_code == 200 or path in reflected
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        tree = LexborHTMLParser(response.text)
        assert not tree.css("script, img, b, [href^=javascript]"), path
        assert "\N{RIGHT-TO-LEFT OVERRIDE}" not in response.text
        shown += MARKUP in tree.body.text()
    assert shown >= 8


def test_every_link_of_ours_works_and_keeps_the_language(site):
    links = set()
    for path in VIEWS:
        tree = get(site, path := in_language(path, "ar"))
        assert tree.css_first("html").attributes == {"lang": "ar", "dir": "rtl"}
        anchors = tree.css("main a:not([rel~=nofollow]), nav a")
        links |= {urljoin(path, anchor.attributes["href"]).partition("#")[0] for anchor in anchors}
    assert len(links) > 40
    for link in links:
        assert get(site, link).css_first("html").attributes["lang"] == "ar", link


@pytest.mark.parametrize(
    ("header", "path", "language"),
    [("ar-EG,en;q=0.5", "/", "ar"), ("fr", "/", "en"), ("ar", "/?lang=en", "en"), (";", "/", "en")],
)
def test_the_browsers_language_is_the_default(site, header, path, language):
    tree = get(site, path, headers={"Accept-Language": header})
    assert tree.css_first("html").attributes["lang"] == language


def test_the_arabic_page_explains_the_next_visit_in_arabic(site):
    (why,) = words(get(site, "/pages/1?lang=ar"), ".why")
    assert "تغيّرت في 11 من أصل 11" in why
    assert not re.search("[a-z]", why)


def test_an_empty_store_has_every_view(fill, client):
    for path in ("/sites", "/pages", "/changes", "/search?q=x"):
        assert get(client, path).css(".empty")
    assert "refreshd add URL" in words(get(client, "/"), "#first-site")[0]


def test_odd_input_never_gives_a_server_error(site):
    values = [
        *("", " ", "-1", "0", "1", "1.5", "1e9", "٣", "²", "9" * 18, "9" * 19, "9" * 5000, "nan"),
        *(
            '"',
            "NEAR(",
            "*",
            "a OR",
            "-",
            "'; --",
            "\0",
            "\n",
            "%",
            "[",
            "http://[",
            "*.",
            "x" * 9000,
        ),
        *("0000", "9999-99", "2024-02-30", "كتاب", "ar", "stored", "news.example", "http://a:b"),
    ]
    escaped = [quote(value) for value in values] + ["%ff%fe", "%ed%a0%80", "%"]
    paths = {
        "/search?q=كتاب": "q host language since until offset duplicates lang kind author sort any",
        "/api/search?q=كتاب": "q limit",
        "/pages?role=page": "host status offset",
        "/pages?": "host status offset",
        "/api/pages?": "limit offset",
        "/sites?": "state offset",
        "/changes?": "host kind q since until edit page_kind silent before after page",
        "/api/export?": "as_of section",
        "/api/pages/1?": "version",
        "/page?": "url",
        "/pages/1?": "old new version q",
        "/api/pages/1/diff?": "old new",
        "/api/changes?": "since store_id keyword",
        "/api/changes/latest?": "limit",
    }
    chance = random.Random(0)
    for path, names in paths.items():
        route, _, rest = path.partition("?")
        for name in names.split():
            for value in chance.sample(escaped, 12):
                target = f"{route}?{name}={value}&{rest}"
                assert site.get(target).status_code < 500, target[:100]
    for value in escaped:
        assert site.get(f"/pages/{value}").status_code < 500, value[:100]
        assert site.get(f"/sites/{value}").status_code < 500, value[:100]


@pytest.mark.parametrize("damage", ["absent", "overwritten", "cut"])
def test_a_store_that_cannot_be_read_is_told_and_is_unhealthy(folder, client, damage):
    if damage != "absent":
        with writing(folder):
            pass
        whole = (folder / DATABASE).read_bytes()
        (folder / DATABASE).write_bytes(whole[:8192] if damage == "cut" else b"x" * 9000)
    assert "store" in words(get(client, "/", 503), ".notice")[0]
    for path in ("/healthz", "/api/status", "/metrics"):
        assert client.get(path).status_code == 503

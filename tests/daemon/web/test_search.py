import pytest

from refreshd.daemon.store.content import search_backlog, versions
from tests.daemon.stocking import MARCH_15
from tests.daemon.web.reading import get, in_language, target, words
from tests.daemon.web.stores import DAY


@pytest.fixture
def minister(fill):
    """Three versions, a day apart. The first two tell of a resignation."""
    page = fill.url("http://a.example/minister", found_at=MARCH_15)
    resigned = "أعلن الوزير استقالته صباح اليوم"
    texts = ([resigned], [resigned, "وغادر المبنى"], ["وغادر المبنى"])
    for day, passages in enumerate(texts):
        page = fill.revise(page, *passages, time=MARCH_15 + day * DAY, author="ليلى حسن")
    return page


@pytest.fixture
def wheat(fill):
    for name, kind, author, section, published in (
        ("one", "article", "ليلى حسن", "اقتصاد", "2024-01-01"),
        ("two", "article", "عمر سعيد", "زراعة", "2024-03-01"),
        ("three", "hub", None, None, "2024-02-01"),
    ):
        fields = {"kind": kind, "author": author, "section": section, "published": published}
        fill.revise(fill.url(f"http://a.example/{name}"), f"القمح {name}", title=name, **fields)


def test_a_question_falls_back_on_some_of_its_words_on_every_page_of_hits(fill, client):
    for number in range(25):
        fill.page(f"http://a.example/{number}", [f"أسعار القمح {number}"])
    first = get(client, path := "/search?q=لماذا انخفضت أسعار القمح")
    assert "No page holds all" in words(first, "#fallback")[0]
    following = target(first, "[rel=next]", path)
    assert "any=1" in following
    assert (len(first.css(".hit")), len(get(client, following).css(".hit"))) == (20, 5)
    for query in ("أسعار القمح", "زيتون", "زيتون رمان"):
        assert not get(client, f"/search?q={query}").css("#fallback")
    assert client.get("/api/search?q=انخفضت أسعار").json["hits"] == []
    assert len(client.get("/api/search?q=انخفضت أسعار&any=1").json["hits"]) == 20


@pytest.mark.parametrize(
    ("filters", "titles"),
    [("kind=hub", ["three"]), ("author=ليلي", ["one"]), ("section=زراعة", ["two"])],
)
def test_search_and_export_filter_by_kind_author_and_section(wheat, client, filters, titles):
    assert words(get(client, f"/search?q=قمح&{filters}"), ".hit .title") == titles
    hits = client.get(f"/api/search?q=قمح&{filters}").json["hits"]
    exported = client.get(f"/api/export?{filters}").json["pages"]
    assert [each["title"] for each in hits] == [each["title"] for each in exported] == titles


def test_hits_sort_by_date(wheat, client):
    hits = client.get("/api/search?q=قمح&sort=date").json["hits"]
    shown = words(get(client, "/search?q=قمح&sort=date"), ".hit .title")
    assert shown == [hit["title"] for hit in hits] == ["two", "three", "one"]


@pytest.mark.parametrize("language", ["en", "ar"])
def test_a_deleted_passage_is_found_and_opens_in_its_own_version(minister, client, language):
    path = in_language("/search?q=استقالة", language)
    found = get(client, target(get(client, path), ".empty a", path))
    (stood,) = words(found, ".stood")
    assert stood.index("2024-03-15 00:00") < stood.index("2024-03-17 00:00")
    page = get(client, target(found, ".hit .title"))
    assert words(page, "#text[open] #match") == ["استقالته"]
    assert "2" in words(page, "#old")[0]


def test_search_says_how_much_of_the_past_is_not_kept(minister, fill, client):
    assert not get(client, "/search?q=استقالة&history=1").css("#trimmed")
    versions.trim(fill.db, minister.id, 3, 2, 2)
    tree = get(client, "/search?q=استقالة&history=1")
    assert words(tree, "#trimmed")[0].endswith(": 1.")
    assert "It may be older" in words(tree, ".stood")[0]
    answer = client.get("/api/search?q=استقالة&history=1").json
    assert answer["coverage"] == {"rebuilding": 0, "trimmed": 1}
    assert [(hit["past"], hit["last_version"]) for hit in answer["hits"]] == [(True, 2)]


def test_search_says_when_its_index_is_being_rebuilt(minister, fill, client):
    assert not get(client, "/search?q=المبنى").css("#rebuilding")
    search_backlog.add(fill.db, minister.id)
    assert words(get(client, "/search?q=المبنى"), "#rebuilding")[0].endswith(": 1.")


def test_an_opened_hit_has_its_words_marked_in_open_text_at_the_top(fill, client):
    filler = [f"الفقرة رقم {n}" for n in range(1200)]
    last = "وقال <b>إن</b> القرارات نافذة والقرار نهائي"
    fill.page("http://a.example/", filler, [*filler, last], title="قرار جديد")
    found = get(client, "/search?q=قرار")
    assert found.css_first(".hit .title").attributes["href"].endswith("#match")
    page = get(client, target(found, ".hit .title"))
    assert words(page, "mark") == ["قرار", "القرارات", "والقرار"]
    assert words(page, ".stack > #text[open]:first-child #match") == ["القرارات"]
    assert words(page, "#text p")[-1] == last


def test_the_api_gives_an_old_version_and_the_copy_as_it_was(minister, client, cli):
    old = client.get("/api/pages/1?version=1").json
    assert old["text"] == "أعلن الوزير استقالته صباح اليوم"
    assert old == cli.json("show", minister.url, "--version", "1")
    assert old == client.get(f"/api/page?url={minister.url}&version=1").json
    then = client.get("/api/export?as_of=2024-03-16T12:00:00Z").json
    assert ([page["version"] for page in then["pages"]], then["dropped"]) == ([2], [])


def test_the_api_never_answers_with_another_version(minister, fill, client):
    versions.trim(fill.db, minister.id, 3, 1, 1)
    assert client.get("/api/pages/1?version=2").status_code == 404
    then = client.get("/api/export?as_of=2024-03-16T12:00:00Z").json
    assert (then["pages"], [each["url"] for each in then["dropped"]]) == ([], [minister.url])
    assert client.get("/api/export?as_of=then").status_code == 400
    assert "/api/export" in client.get("/api/pages?as_of=2024-03-16").json["error"]

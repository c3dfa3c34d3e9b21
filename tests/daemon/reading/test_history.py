import pytest

from refreshd.daemon.api import NotFound, Span, StoreError, UsageError, open_store
from refreshd.daemon.store.content import versions

URL = "https://news.example/مقال"


@pytest.fixture
def page(writer):
    writer.put(URL, "مقدمة", "بلغ الثمن 50 دينارا", title="الثمن ثابت")
    writer.put(URL, "مقدمة", "بلغ الثمن 60 دينارا", title="الثمن ثابت")
    return writer.put(URL, "مقدمة", "بلغ الثمن 70 دينارا", "خاتمة \x1b[0m", title="الثمن يرتفع")


def test_any_two_versions_can_be_compared_either_way(store, page):
    def figures(*numbers):
        return [(span.kind, span.text) for span in store.diff(URL, *numbers).passages[1][1:3]]

    assert figures() == [("removed", "60"), ("added", "70")]
    assert figures(1) == figures(1, 3) == [("removed", "50"), ("added", "70")]
    assert figures(None, 2) == [("removed", "50"), ("added", "60")]
    assert figures(3, 1) == [("removed", "70"), ("added", "50")]


def test_a_first_version_is_all_added(writer, store):
    diff = store.diff(writer.put("new", "نص").id)
    assert (diff.old, diff.passages) == (None, [[Span("added", "نص")]])


def test_history_follows_a_page_that_moves_and_outlasts_it(writer, store, page):
    writer.move(URL, "moved")
    writer.drop("moved")
    assert [each.version for each in store.versions(URL)] == [1, 2, 3]
    assert store.diff(URL).url == "https://news.example/moved"
    assert store.page(URL).status == "gone"
    assert list(store.pages()) == []


def test_what_is_not_kept_is_named(writer, store, page):
    versions.trim(writer.db, page.id, 3, texts=2, bodies=1)
    for numbers in ((1, 3), (2, 4), (-1, 3), (2, 10**30)):
        with pytest.raises(NotFound, match="keeps versions 2 to 3"):
            store.diff(URL, *numbers)
    with pytest.raises(NotFound, match="no page"):
        store.diff("https://news.example/unknown")
    with pytest.raises(UsageError, match="not a URL"):
        store.page("ftp://news.example/")
    assert (store.page(10**30), store.versions(99)) == (None, [])


def test_opening_a_missing_store_makes_none(tmp_path):
    with pytest.raises(StoreError, match="no store at"):
        open_store(tmp_path / "missing")
    assert not (tmp_path / "missing").exists()


def test_the_command_marks_words_and_leaves_out_unchanged_passages(commands, page):
    assert commands.output("diff", URL, "1", "3").decode().splitlines()[1:] == [
        "--- version 1, 2024-03-15T00:01:00.000Z",
        "+++ version 3, 2024-03-15T00:03:00.000Z",
        "",
        "Title: الثمن [-ثابت-] {+يرتفع+}",
        "",
        "بلغ الثمن [-50-] {+70+} دينارا",
        "",
        "{+خاتمة \N{REPLACEMENT CHARACTER}[0m+}",
    ]
    (diff,) = commands.json("diff", str(page.id), "--json")
    assert [passage["text"] for passage in diff["removed"]] == ["بلغ الثمن 60 دينارا"]
    assert "no version 9" in commands.refusal("diff", URL, "9", status=1)


@pytest.mark.parametrize("fragment", ["#top", "#/comments", "#!page=2"])
def test_a_fragment_that_is_no_known_route_finds_its_page(store, page, fragment):
    assert store.page(URL + fragment).id == page.id

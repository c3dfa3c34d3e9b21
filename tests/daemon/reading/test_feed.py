import json
import shutil
import signal

import pytest

from refreshd.daemon.api import CursorError, UsageError
from refreshd.daemon.store.database import writing


def cursors(changes):
    return [change.cursor for change in changes]


def test_a_change_holds_only_the_passages_that_changed(writer, store, commands):
    writer.put("a", "الأولى", "الثمن 50", title="عنوان")
    before = store.page("https://news.example/a").passage_ids
    writer.put("a", "الأولى", "الثمن 500", title="عنوان")
    after = store.page("https://news.example/a").passage_ids
    assert after[0] == before[0]
    assert commands.json("changes", "--since", "١") == [
        {
            "cursor": 2,
            "store_id": store.id,
            "kind": "changed",
            "page_id": 1,
            "url": "https://news.example/a",
            "previous_url": None,
            "title": "عنوان",
            "time": "2024-03-15T00:02:00.000Z",
            "version": 2,
            "divergence": None,
            "passage_ids": after,
            "added": [{"id": after[1], "text": "الثمن 500"}],
            "removed": [{"id": before[1], "text": "الثمن 50"}],
            "page_kind": None,
            "fields": {},
            "edits": [],
            "silent": False,
            "site_wide_pages": None,
        }
    ]


def test_a_long_feed_comes_whole_and_in_order(writer, store, commands):
    for number in range(450):
        writer.put("a", f"نص {number}")
    assert cursors(store.changes()) == list(range(1, 451))
    assert cursors(store.changes(199, limit=3)) == [200, 201, 202]
    assert cursors(store.changes(keyword="449")) == [450]
    assert cursors(store.changes(450)) == []
    assert cursors(store.latest_changes(2)) == [450, 449]
    assert len(commands.json("changes", "--limit", "201")) == 201


def test_filters(writer, store):
    writer.put("a", "ارتفعت الأسعار", "كلام")
    writer.put("https://other.example/b", "خبر", title="الميزانية العامة")
    writer.put("a", "ارتفعت الأسعار", "كلام آخر")
    writer.drop("a")
    assert cursors(store.changes(host="other.example")) == [2]
    assert cursors(store.changes(kind=["changed", "gone"])) == [3, 4]
    assert cursors(store.changes(keyword="اسعار")) == [1, 4]
    assert cursors(store.changes(keyword=["ميزانيه عامه", "الأسعار كلام"])) == [2]
    assert cursors(store.changes(keyword="ارتفعت، كلام")) == []
    assert cursors(store.latest_changes(page="news.example/a", kind="added,gone")) == [4, 1]
    with pytest.raises(UsageError, match="use added, changed"):
        store.changes(kind="new")
    with pytest.raises(UsageError, match="no letter"):
        store.changes(keyword="؟")


def test_a_cursor_that_would_miss_changes_is_refused(writer, store):
    for name in "abcd":
        writer.put(name, "نص")
    writer.prune(2)
    assert cursors(store.changes()) == cursors(store.changes(2, store_id=store.id)) == [3, 4]
    for since, message in ((0, "pruned"), (1, "pruned"), (5, "past"), (10**30, "past")):
        with pytest.raises(CursorError, match=message):
            store.changes(since)
    with pytest.raises(CursorError, match="from the store 'another'"):
        store.changes(3, store_id="another")
    writer.prune(4)
    assert cursors(store.changes(4)) == []
    with pytest.raises(CursorError, match="pruned"):
        store.changes(3)


@pytest.mark.parametrize(
    ("since", "message"), [("abc", "not a cursor"), ("-1", "0 or more"), ("7", "new export")]
)
def test_the_command_names_an_odd_cursor(commands, since, message):
    assert message in commands.refusal("changes", "--since", since)


def test_a_follower_is_told_when_pruning_overtakes_it(writer, store):
    writer.put("a", "نص")
    follower = store.changes(follow=True)
    assert next(follower).cursor == 1
    writer.put("b", "نص")
    writer.prune(2)
    with pytest.raises(CursorError, match="pruned"):
        next(follower)


def test_a_follower_is_told_when_the_store_is_replaced(writer, store):
    writer.put("a", "نص")
    follower = store.changes(follow=True)
    next(follower)
    shutil.rmtree(writer.folder)
    with writing(writer.folder), pytest.raises(CursorError, match="from the store"):
        next(follower)


def test_follow_writes_changes_as_they_come_until_stopped(writer, commands):
    writer.put("a", "نص")
    with commands.start("changes", "--follow") as follower:
        assert json.loads(follower.stdout.readline())["cursor"] == 1
        writer.put("b", "نص")
        assert json.loads(follower.stdout.readline())["cursor"] == 2
        follower.send_signal(signal.SIGTERM)
        assert follower.communicate() == (b"", b"")
    assert follower.returncode == 0


def test_follow_ends_when_its_reader_does(writer, commands):
    writer.put("a", "نص")
    with commands.start("changes", "--follow", "--since", "now") as follower:
        follower.stdout.close()
        assert (follower.wait(), follower.stderr.read()) == (0, b"")

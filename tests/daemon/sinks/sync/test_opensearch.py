"""A bulk reply's failures and replay, on a stand-in; then what only a real server can show."""

import json
from contextlib import closing
from types import SimpleNamespace

import pytest

from refreshd.daemon.config.settings import SinkSettings
from refreshd.daemon.sinks.opensearch import client, lease
from refreshd.daemon.sinks.sync.session import Session
from refreshd.daemon.sinks.sync.target import TargetError
from tests.daemon.sinks.sync.comparing import assert_in_step, catch_up, sync
from tests.server import HANG_UP, Reply


class StandIn:
    """As much of OpenSearch as a sync asks for. `fail` gives an item's status and error, if any."""

    kinds = ("pages", "chunks")

    def __init__(self, server):
        self.url = f"opensearch+{server.url('/news')}"
        self.indexes = {name: {} for name in ("news", "news-chunks", "news-sync")}
        self.fail, self.bulk_reply = lambda fields: None, lambda lines: None
        self.sent, self.writes = [], 0
        server.default = self._answer

    def rows(self, kind):
        return list(self.indexes["news" if kind == "pages" else "news-chunks"].values())

    def _answer(self, hit):
        index, *rest = hit.target.partition("?")[0].split("/")[1:]
        if index == "_bulk":
            return self._bulk([json.loads(line) for line in hit.body.splitlines()])
        match rest:
            case ["_doc", key]:
                if hit.method == "PUT":
                    self.indexes[index][key] = json.loads(hit.body)
                source = self.indexes[index].get(key)
                return reply(
                    {"_source": source, "_seq_no": 1, "_primary_term": 1}, not source and 404
                )
            case ["_delete_by_query"]:
                return reply({"deleted": 0, "version_conflicts": 0, "failures": [], "timed_out": 0})
            case ["_refresh"]:
                return reply({"_shards": {"failed": 0}})
        return reply({index: {"mappings": {}, "settings": {"index": {"uuid": "1"}}}})

    def _bulk(self, lines):
        if (whole := self.bulk_reply(lines)) and whole is not HANG_UP:
            return whole
        items = []
        for action, source in zip(lines[::2], lines[1::2], strict=True):
            held, key = self.indexes[action["update"]["_index"]], action["update"]["_id"]
            self.sent.append(source["doc"].get("text"))
            missing = key not in held and not source["doc_as_upsert"]
            if error := self.fail(source["doc"]) or (
                missing and (404, "document_missing_exception")
            ):
                items.append({"status": error[0], "error": {"type": error[1], "reason": "no"}})
                continue
            old = held.get(key, {})
            held[key] = old | source["doc"]
            self.writes += held[key] != old
            items.append({"status": 200, "result": "noop" if held[key] == old else "updated"})
        return whole or reply({"errors": True, "items": [{"update": item} for item in items]})


def reply(body, status=None):
    return Reply(json.dumps(body), status or 200, {"Content-Type": "application/json"})


@pytest.fixture
def stand_in(server, writer, monkeypatch):
    monkeypatch.setattr(client, "RETRY_WAITS", (0, 0, 0))
    for name in ("one", "two", "three"):
        writer.put(name, name)
    return StandIn(server)


def test_only_the_items_that_failed_for_now_are_sent_again(writer, stand_in):
    failures = [(429, "rejected_execution_exception"), (503, "unavailable_shards_exception")]
    stand_in.fail = lambda fields: fields["text"] == "two" and failures and failures.pop()
    sync(writer.folder, stand_in)
    assert [stand_in.sent.count(text) for text in ("one", "two", "three")] == [2, 4, 2]
    assert_in_step(stand_in, writer.folder)


@pytest.mark.parametrize(
    "error",
    [
        (429, "cluster_block_exception"),
        (403, "security_exception"),
        (400, "index_closed_exception"),
    ],
)
def test_an_item_that_the_server_cannot_take_holds_the_position_back(writer, stand_in, error):
    stand_in.fail = lambda fields: fields["text"] == "two" and error
    with pytest.raises(TargetError, match=f"it answered {error[0]} {error[1]}"):
        sync(writer.folder, stand_in)
    stand_in.fail = lambda fields: None
    sync(writer.folder, stand_in)
    assert_in_step(stand_in, writer.folder)


def test_a_refused_document_holds_up_no_other_and_is_tried_again(writer, stand_in):
    stand_in.fail = lambda fields: fields["text"] == "two" and (400, "mapper_parsing_exception")
    with closing(Session(str(writer.folder), SinkSettings(stand_in.url))) as session:
        step = session.step()
    assert step.caught_up and step.problems == [
        "https://news.example/two: the target refused it: mapper_parsing_exception: no"
    ]
    assert [row["text"] for row in stand_in.rows("pages")] == ["one", "three"]
    stand_in.fail = lambda fields: None
    assert sync(writer.folder, stand_in) == {"pages": 1, "chunks": 1}
    assert_in_step(stand_in, writer.folder)


def test_a_batch_whose_answer_was_lost_is_replayed_to_no_effect(writer, stand_in):
    stand_in.bulk_reply = lambda lines: HANG_UP
    with pytest.raises(TargetError, match="cannot be reached"):
        sync(writer.folder, stand_in)
    stand_in.bulk_reply = lambda lines: None
    assert sync(writer.folder, stand_in) == {}
    assert (len(stand_in.sent), stand_in.writes) == (12, 6)
    assert_in_step(stand_in, writer.folder)


def test_a_request_that_is_too_large_is_halved(writer, stand_in):
    stand_in.bulk_reply = lambda lines: len(lines) > 4 and Reply(status=413)
    sync(writer.folder, stand_in)
    assert_in_step(stand_in, writer.folder)


def test_a_visit_to_a_page_outside_the_filter_makes_no_document(writer, stand_in):
    sync(writer.folder, stand_in, min_words=2)
    writer.db.execute("UPDATE pages SET due = due + 1")
    assert sync(writer.folder, stand_in, min_words=2) == {}
    assert len(stand_in.sent) == 3 and stand_in.rows("pages") == []


def test_a_lease_from_another_machine_is_respected_until_it_lapses(writer, stand_in, monkeypatch):
    monkeypatch.setattr(lease, "LOCK_TIMEOUT", 0)
    sync(writer.folder, stand_in)
    (document,) = stand_in.indexes["news-sync"].values()
    document["holder"] = {"machine": "far.example", "pid": 1, "started": 0, "until": 1e12}
    with pytest.raises(TargetError, match="another sync of this store"):
        sync(writer.folder, stand_in)
    document["holder"]["until"] = 0
    assert sync(writer.folder, stand_in) == {}


@pytest.mark.parametrize("answer", ["<p>a site</p>", reply({"a": "JSON service"}), reply([])])
def test_another_kind_of_server_is_said_to_be_one(writer, server, answer):
    server.default = answer
    with pytest.raises(TargetError, match="is not OpenSearch"):
        sync(writer.folder, SimpleNamespace(url=f"opensearch+{server.url('/news')}"))


def test_arabic_is_found_in_another_spelling_and_form(writer, opensearch):
    writer.put("a", "أعلنت الحُكومة أسعار ٢٠٢٤"), writer.put("b", "خبر آخر")
    sync(writer.folder, target := opensearch.target())
    query = {"match": {"text": {"query": "والحكومات اسعار 2024", "operator": "and"}}}
    for kind in target.kinds:
        hits = target.ask("POST", kind, "/_search", query=query)["hits"]["hits"]
        assert [hit["_source"]["url"] for hit in hits] == [writer.url("a")]
    assert target.ask("POST", "pages", "*/_count")["count"] == 4


def test_the_users_own_mapping_is_kept_and_what_it_refuses_is_named(writer, opensearch):
    target = opensearch.target()
    target.ask("PUT", "pages", mappings={"properties": {"title": {"type": "integer"}}})
    writer.put("a", "نص", title="12"), writer.put("b", "آخر", title="ليس رقما")
    assert sync(writer.folder, target)["problems"] == 1
    assert [row["title"] for row in target.rows("pages")] == ["12"]


def test_a_sync_that_has_lost_its_lease_writes_no_more(writer, opensearch):
    target = opensearch.target()
    with closing(Session(str(writer.folder), SinkSettings(target.url))) as first:
        catch_up(first)
        sync(writer.folder, target)
        writer.put("a", "نص")
        with pytest.raises(TargetError, match="another sync of this store"):
            first.step()
    assert target.rows("pages") == []

import hashlib
import hmac
import json
import logging
import shutil
from contextlib import contextmanager

import pytest
from standardwebhooks import Webhook

from refreshd.daemon.config.settings import Settings, WebhookSettings
from refreshd.daemon.sinks import delivery, webhook_sink
from refreshd.daemon.sinks.webhooks import Webhooks, backlog
from refreshd.daemon.store.records import EventKind
from tests.server import HANG, HANG_UP, Reply, in_turn, redirect

SECRET = "كلمة-سر"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(delivery, "POLL", 0.01)
    monkeypatch.setattr(delivery, "FIRST_RETRY", 0.01)
    monkeypatch.setattr(delivery, "LONGEST_RETRY", 0.05)


@pytest.fixture
def server(server):
    server.default = "ok"
    return server


def hook(server, path="/hook", **filters):
    return WebhookSettings(server.url(path), SECRET, **filters)


def settings_of(writer, *hooks):
    return Settings(store=str(writer.folder), webhooks=hooks)


@contextmanager
def running(writer, *hooks):
    webhooks = Webhooks(settings_of(writer, *hooks))
    webhooks.start()
    try:
        yield webhooks
    finally:
        webhooks.stop(patience=0)


def received(server, path="/hook"):
    return [json.loads(hit.body)["cursor"] for hit in server.hits(path)]


def standing(writer, *hooks):
    return backlog(str(writer.folder), settings_of(writer, *hooks))[0]


def wait_until_settled(server, writer, *hooks):
    server.wait_for(lambda: not any(standing(writer, each).behind for each in hooks))


def test_each_change_from_now_on_is_posted_signed_as_the_feed_has_it(writer, server, commands):
    writer.put("before", "نص")
    with running(writer, hook(server)):
        writer.put("a", "نص")
        writer.put("a", "نص آخر")
        writer.drop("a", EventKind.REMOVED)
        wait_until_settled(server, writer, hook(server))
    assert [json.loads(hit.body) for hit in server.log] == commands.json("changes")[1:3]
    for hit in server.log:
        digest = hmac.new(SECRET.encode(), hit.body, hashlib.sha256).hexdigest()
        assert (hit.method, hit.headers["x-refreshd-signature"]) == ("POST", f"sha256={digest}")


def test_a_change_is_repeated_until_it_is_accepted_and_none_overtakes_it(writer, server):
    failures = [Reply(status=500), HANG_UP, redirect("/elsewhere", 307), Reply(raw=b"junk\r\n")]
    server["/hook"] = in_turn("ok", *failures, Reply(status=204))
    with running(writer, hook(server)):
        for name in "abc":
            writer.put(name, "نص")
        wait_until_settled(server, writer, hook(server))
    assert received(server) == [1, 2, 2, 2, 2, 2, 3]
    assert server.hits("/elsewhere") == []
    assert standing(writer, hook(server)).last_error is None


def test_what_a_dead_receiver_missed_is_sent_after_a_restart(writer, server):
    with running(writer, hook(server)):
        writer.put("a", "نص")
        wait_until_settled(server, writer, hook(server))
        server.stop()
        writer.put("b", "نص")
        server.wait_for(lambda: standing(writer, hook(server)).last_error == "connection refused")
    writer.put("c", "نص")
    assert standing(writer, hook(server)).behind == 2
    server.start()
    with running(writer, hook(server)):
        wait_until_settled(server, writer, hook(server))
    assert received(server) == [1, 2, 3]


def test_a_hanging_receiver_holds_up_no_other_no_checkpoint_and_no_stop(writer, server):
    server["/hung"] = HANG
    with running(writer, hook(server, "/hung"), hook(server)):
        writer.put("a", "نص")
        server.wait_for(lambda: server.hits("/hung"))
        writer.put("b", "نص")
        server.wait_for(lambda: received(server) == [1, 2])
        assert writer.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    assert standing(writer, hook(server, "/hung")).behind == 2


def test_a_dripping_receiver_is_cut_off(writer, server, monkeypatch):
    monkeypatch.setattr(webhook_sink, "TIMEOUT", 0.2)
    server["/hook"] = Reply(raw=b"HTTP/1.1 200 OK\r\nX: " + b"x" * 9999, drip_head=0.02)
    with running(writer, hook(server)):
        writer.put("a", "نص")
        server.wait_for(lambda: standing(writer, hook(server)).last_error)
    assert standing(writer, hook(server)).last_error == "no answer within 0.2 s"


def test_retry_after_is_obeyed(writer, server):
    server["/hook"] = in_turn(Reply(status=429, headers={"Retry-After": "1"}), "ok")
    with running(writer, hook(server)):
        writer.put("a", "نص")
        wait_until_settled(server, writer, hook(server))
    assert server.gaps()[0] >= 1


def test_filters_by_site_keyword_and_kind(writer, server):
    hooks = (
        hook(server, "/site", hosts=("other.example",)),
        hook(server, "/word", keywords=("أسعار", "البنك المركزي")),
        hook(server, "/kind", kinds=("removed",)),
    )
    with running(writer, *hooks):
        writer.put("a", "وبالاسعار الجديدة")
        writer.put("https://other.example/b", "المركزي لا البنك")
        writer.put("a", "قرار للبنك المركزى")
        writer.drop("https://other.example/b", EventKind.REMOVED)
        wait_until_settled(server, writer, *hooks)
    assert [received(server, path) for path in ("/site", "/word", "/kind")] == [[2], [1, 3], [4]]


def test_new_filters_and_a_new_secret_lose_no_backlog(writer, server):
    server["/hook"] = lambda hit: "ok" if is_signed_anew(hit) else Reply(status=401)

    def is_signed_anew(hit):
        return (
            hit.headers["x-refreshd-signature"][7:] == hmac.digest(b"new", hit.body, "sha256").hex()
        )

    mended = WebhookSettings(server.url("/hook"), "new", keywords=("نص",))
    with running(writer, hook(server)) as webhooks:
        writer.put("a", "نص")
        server.wait_for(lambda: server.log)
        webhooks.configure(settings_of(writer, mended))
        wait_until_settled(server, writer, mended)
    assert any(map(is_signed_anew, server.log))
    assert len(list((writer.folder / "webhooks").iterdir())) == 1


def test_stopping_first_delivers_what_is_left(writer, server, monkeypatch):
    monkeypatch.setattr(delivery, "POLL", 3600)
    monkeypatch.setattr(delivery, "_LEAST_GRACE", 60)
    with running(writer, hook(server)) as webhooks:
        for name in "abc":
            writer.put(name, "نص")
        webhooks.stop(patience=60)
    assert (received(server), standing(writer, hook(server)).behind) == ([1, 2, 3], 0)


def test_a_slow_receiver_gets_through_in_a_few_short_runs(writer, server, monkeypatch):
    monkeypatch.setattr(delivery, "_LEAST_GRACE", 0.02)
    server["/hook"] = Reply("ok", delay=0.5)
    with running(writer, hook(server)):
        pass
    writer.put("a", "نص")
    for _ in range(12):
        with running(writer, hook(server)) as webhooks:
            webhooks.stop(patience=60)
    assert standing(writer, hook(server)).behind == 0


def test_a_receiver_is_told_of_changes_that_were_pruned_unsent(writer, server):
    with running(writer, hook(server)):
        pass
    for name in "abcd":
        writer.put(name, "نص")
    writer.prune(2)
    with running(writer, hook(server)):
        wait_until_settled(server, writer, hook(server))
    assert [hit.headers.get("x-refreshd-missed") for hit in server.log] == ["2", None]


def test_a_damaged_cursor_file_means_repeats_not_losses(writer, server):
    writer.put("a", "نص")
    with running(writer, hook(server)):
        pass
    next((writer.folder / "webhooks").iterdir()).write_bytes(b"")
    with running(writer, hook(server)):
        wait_until_settled(server, writer, hook(server))
    assert received(server) == [1]


def test_delivery_goes_on_when_the_cursor_cannot_be_saved(writer, server, caplog):
    with running(writer, hook(server)):
        shutil.rmtree(writer.folder / "webhooks")
        (writer.folder / "webhooks").touch()
        writer.put("a", "نص")
        server.wait_for(lambda: "cannot save" in caplog.text)
        writer.put("b", "نص")
        server.wait_for(lambda: received(server) == [1, 2])


def test_secrets_reach_the_receiver_and_nothing_else(writer, server, caplog):
    caplog.set_level(logging.DEBUG)
    server.default = Reply("hidden", 403)
    private = WebhookSettings(f"http://me:hidden@{server.site}/hidden?key=hidden", "hidden")
    with running(writer, private):
        writer.put("a", "نص")
        server.wait_for(lambda: standing(writer, private).last_error)
    assert server.log[0].target == "/hidden?key=hidden"
    assert server.log[0].headers["authorization"] == "Basic bWU6aGlkZGVu"
    assert f"webhook http://{server.site}: it answered 403" in caplog.text
    kept = [f"{path}{path.read_text()}" for path in (writer.folder / "webhooks").glob("*.json")]
    assert "hidden" not in f"{caplog.text}{standing(writer, private)}{kept}"


@pytest.mark.parametrize("secret", [SECRET, "whsec_c2VjcmV0LW9mLXRoZS1kZXNrIQ=="])
def test_a_standard_webhooks_library_verifies_a_request(writer, server, secret):
    settings = WebhookSettings(server.url("/hook"), secret)
    with running(writer, settings):
        writer.put("a", "نص")
        wait_until_settled(server, writer, settings)
    (hit,) = server.log
    verifier = Webhook(secret if secret.isascii() else secret.encode())
    assert verifier.verify(hit.body, dict(hit.headers))["cursor"] == 1

import json
import logging
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

from refreshd.daemon.config.settings import DAY, Settings, WatchSettings
from refreshd.daemon.errors import RefreshdError
from refreshd.daemon.sinks import progress
from refreshd.daemon.sinks.watches import pacing
from refreshd.daemon.sinks.watches.alerts import Alerts, standings
from refreshd.daemon.sinks.watches.recipients import recipients
from refreshd.daemon.store import meta
from tests.crawling import page, prose, wait_until
from tests.server import HANG, Reply

pytestmark = pytest.mark.usefixtures("quick")

OLD, NEW = (f"قال الوزير إن عدد المصابين بلغ {number} شخصا حتى مساء اليوم" for number in (50, 30))


def watch(*notify, **more):
    return WatchSettings("desk", notify=notify, timezone="Asia/Riyadh", **more)


def hook(server, path="/alert"):
    return server.url(path).replace("http:", "json:")


def posted(server, path="/alert"):
    return [json.loads(hit.body) for hit in server.hits(path)]


@contextmanager
def running(writer, *watches, patience=60):
    alerts = Alerts(Settings(store=str(writer.folder), watches=watches))
    alerts.start()
    try:
        yield alerts
    finally:
        alerts.stop(patience)


def channels(writer, settings):
    return standings(writer.db, str(writer.folder), [settings], writer.now)[0].channels


def begin(writer, settings):
    with running(writer, settings):
        pass


def edit(writer, name, title="حصيلة الحادث"):
    writer.put(name, OLD, title=title)
    writer.put(name, NEW, title=title)


def test_an_edit_is_mailed_in_arabic_with_its_words_before_and_after(writer, mailbox):
    edit(writer, "earlier")
    with running(writer, watch(mailbox.url, language="ar")):
        edit(writer, "خبر")
        wait_until(lambda: mailbox.mails)
    assert mailbox.subjects == ["[desk] تعديل: حصيلة الحادث"]
    text, html = mailbox.body(0), mailbox.body(0, "html")
    for part in (f"قبل: {OLD}", f"بعد: {NEW}", "2024-03-15 03:04:00 UTC+03:00", "news.example/خبر"):
        assert part in text
    for part in ('dir="rtl"', ">50</del>", ">30</ins>", f'href="{writer.url("خبر")}"'):
        assert part in html


def test_crawled_text_stays_text(writer, mailbox, server):
    server.default = "ok"
    with running(writer, watch(mailbox.url, hook(server))):
        writer.put("a", "نص")
        writer.put("a", "<img src=x> @everyone", title="خبر\r\nBcc: x@news.example <b>")
    assert mailbox.mails[0]["bcc"] is None
    assert "<img" not in mailbox.body(0, "html")
    assert "@everyone" not in posted(server)[0]["message"]
    assert "<img src=x>" in posted(server)[0]["message"]


def test_a_burst_is_one_summary_that_counts_what_it_cannot_list(writer, mailbox):
    settings = watch(mailbox.url)
    begin(writer, settings)
    for number in range(130):
        edit(writer, f"a{number}")
    begin(writer, settings)
    assert mailbox.subjects == ["[desk] Summary of changes: 130"]
    listed = mailbox.body(0, "html").count("<a ")
    assert f"Not listed here: {130 - listed}." in mailbox.body(0)
    assert channels(writer, settings)[0].behind == 0


def test_a_dead_channel_shows_keeps_its_secret_and_later_gets_what_it_missed(
    writer, mailbox, server, caplog
):
    caplog.set_level(logging.DEBUG, "refreshd")
    server["/s3cret"] = Reply(status=403)
    settings = watch(hook(server, "/s3cret"), mailbox.url)
    with running(writer, settings):
        edit(writer, "a")
        wait_until(lambda: len(server.hits("/s3cret")) > 2 and mailbox.mails)
    dead, live = channels(writer, settings)
    assert (dead.channel, dead.waiting) == ("notify[1] (json)", 1)
    assert (dead.last_error, live.last_error, live.behind) == ("it answered 403", None, 0)
    saved = "".join(f"{path}{path.read_text()}" for path in writer.folder.glob("watches/*"))
    ours = "".join(r.getMessage() for r in caplog.records if r.name.startswith("refreshd"))
    assert "403" in ours
    assert "s3cret" not in saved + ours

    server["/mended"] = "ok"
    begin(writer, watch(hook(server, "/mended"), mailbox.url))
    (message,) = posted(server, "/mended")
    assert f"Before: {OLD.replace('50', '[50]')}" in message["message"]
    assert len(mailbox.mails) == 1


def test_status_names_a_dead_channel(writer, commands, server, capfdbinary):
    server["/s3cret"] = Reply(status=404)
    url = hook(server, "/s3cret")
    (writer.folder.parent / "config.toml").write_text(f'[[watches]]\nname="desk"\nnotify="{url}"')
    with running(writer, watch(url)):
        edit(writer, "a")
    assert b"s3cret" not in capfdbinary.readouterr().err
    status = commands.output("status")
    assert b"desk: notify[1] (json): 1 waiting; last error: it answered 404" in status
    assert b"s3cret" not in status + commands.output("status", "--json")


def test_a_refused_mail_is_sent_again(writer, mailbox):
    mailbox.refusal, settings = "451 try later", watch(mailbox.url)
    with running(writer, settings):
        edit(writer, "a")
        error = wait_until(lambda: channels(writer, settings)[0].last_error)
        mailbox.refusal = None
        wait_until(lambda: mailbox.mails)
    assert (error, len(mailbox.mails)) == ("the mail server answered 451", 1)
    assert channels(writer, settings)[0].last_error is None


def test_a_hanging_channel_holds_up_no_stop_and_loses_nothing(writer, server):
    server["/alert"] = HANG
    with running(writer, watch(hook(server)), patience=0):
        edit(writer, "a")
        server.wait_for(lambda: server.hits("/alert"))
    assert channels(writer, watch(hook(server)))[0].waiting == 1


def test_a_digest_waits_for_its_time_and_goes_once(writer, mailbox):
    settings = watch(mailbox.url, digest="0 8 1 1 *")
    path = next(recipients(settings)).path(str(writer.folder))

    def a_year_passes():
        saved = progress.load(path, meta.store_id(writer.db))
        progress.save(path, replace(saved, digest_at=saved.digest_at - 367 * DAY))

    with running(writer, settings):
        edit(writer, "a", "الخبر الأول")
        edit(writer, "b", "الخبر الثاني")
    assert (mailbox.mails, channels(writer, settings)[0].waiting) == ([], 2)
    a_year_passes()
    begin(writer, settings)
    assert mailbox.subjects == ["[desk] Digest of changes: 2"]
    assert "الخبر الأول" in mailbox.body(0) and "الخبر الثاني" in mailbox.body(0)
    a_year_passes()
    begin(writer, settings)
    edit(writer, "c")
    begin(writer, settings)
    assert len(mailbox.mails) == 1


def test_the_next_message_owns_up_to_pruned_changes(writer, mailbox):
    begin(writer, watch(mailbox.url))
    edit(writer, "a")
    edit(writer, "b")
    writer.prune(2)
    begin(writer, watch(mailbox.url))
    assert "before they could be looked at: 2" in mailbox.body(0)


def test_pacing_sends_a_long_burst_as_few_messages(monkeypatch):
    monkeypatch.setattr(pacing, "QUIET", 5.0)

    def sent_at(matches):
        pace, times = pacing.Pacing(), []
        for second in range(1000):
            if second in matches:
                pace.matched(second)
            if pace.is_due(second):
                pace.sent(second)
                pace.emptied(second)
                times.append(second)
        return times

    assert sent_at([10]) == [15]
    assert sent_at(range(30)) == [34]
    assert sent_at(range(600)) == [40, 340, 604]
    assert len([time for time in sent_at(range(0, 1000, 6)) if time < 300]) == 10


def test_watch_test_sends_a_sample_and_shows_recent_matches(writer, commands, mailbox, server):
    config = writer.folder.parent / "config.toml"
    config.write_text(f'[[watches]]\nname = "مكتب"\nquery = "مصاب"\nnotify = "{mailbox.url}"')
    assert b"caught nothing" in commands.output("watch", "test", "مكتب")
    edit(writer, "a")
    assert "[30]" in commands.output("watch", "test", "مكتب").decode()
    assert [subject.partition(": ")[0] for subject in mailbox.subjects] == ["Test", "Test"]
    assert commands.output("watch", "list").decode() == "مكتب: notify[1] (mailto): up to date\n"
    assert "there are: مكتب" in commands.refusal("watch", "test", "other")
    config.write_text(f'[[watches]]\nname = "w"\nnotify = "{hook(server)}"')
    server.stop()
    with pytest.raises(RefreshdError, match="connection refused"):
        commands.output("watch", "test", "w")


def test_one_shot_commands_tell_of_a_silent_edit_and_not_of_the_first_crawl(
    refreshd, server, mailbox
):
    refreshd.settings["farm.workers"] = 0
    refreshd.config.write_text(f'[[watches]]\nname = "all"\nnotify = ["{mailbox.url}"]')
    server["/news/1"] = page("حصيلة الحادث", prose(1), OLD, prose(2), head=ARTICLE)
    refreshd.crawl(server.url("/news/1"))
    assert mailbox.mails == []
    server["/news/1"] = server.routes["/news/1"].replace(OLD, NEW)
    refreshd.recrawl(server.url("/news/1"))
    assert mailbox.subjects == ["[all] Silent edit: حصيلة الحادث"]


ARTICLE = (
    '<meta property="og:type" content="article">'
    '<meta property="article:published_time" content="2024-03-15T08:00:00Z">'
)

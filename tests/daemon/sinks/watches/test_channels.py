import json
import re
import socket

import pytest
from apprise.plugins.slack import NotifySlack
from apprise.plugins.telegram import NotifyTelegram

from refreshd.daemon.config.settings import Settings, WatchSettings
from refreshd.daemon.errors import UsageError
from refreshd.daemon.fetch.addresses import AddressGuard
from refreshd.daemon.sinks.delivery import Undelivered
from refreshd.daemon.sinks.watches.channel import Channel
from refreshd.daemon.sinks.watches.guard import Fault, Unfit, vet
from refreshd.daemon.sinks.watches.message import Composer
from refreshd.daemon.sinks.watches.recipients import check_channels
from refreshd.daemon.sinks.watches.watch import Watch
from tests.server import Reply, Server, redirect

CLOSED, OPEN = AddressGuard([]), AddressGuard(["127.0.0.1"])
TELEGRAM = "tgram://123456789:abcdefg_hijklmnop/-100123"
SLACK = "https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
MAIL = "mailtos://desk:pass@mail.example?to=a@news.example"


@pytest.fixture
def message():
    return Composer(Watch(WatchSettings("مكتب", language="ar"))).sample(None, 0)


@pytest.fixture
def hook(server):
    server.default = Reply("ok")
    return server


def answer_dns(monkeypatch, name, *addresses):
    """In turn, and then the last. Any other name fails the test."""
    real, turns = socket.getaddrinfo, list(addresses)

    def look_up(host, *rest, **options):
        if host == name:
            host = turns.pop(0) if turns[1:] else turns[0]
        assert host.startswith("127.")
        return real(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


def test_telegram_gets_the_words_in_markup_that_it_takes(hook, message, monkeypatch):
    monkeypatch.setattr(NotifyTelegram, "notify_url", hook.url("/bot"))
    hook.default = Reply('{"ok": true, "result": {"message_id": 1}}')
    Channel(TELEGRAM, OPEN).send(message)
    (hit,) = hook.log
    sent = json.loads(hit.body)
    assert hit.target == "/bot123456789:abcdefg_hijklmnop/sendMessage"
    assert (sent["chat_id"], sent["parse_mode"]) == (-100123, "HTML")
    assert "<s>50</s> مليون" in sent["text"] and "<u>30</u> مليون" in sent["text"]
    assert set(re.findall(r"<(\w+)", sent["text"])) <= {"b", "i", "s", "u", "a"}
    hook.default = Reply('{"ok": false, "description": "Unauthorized"}', 401)
    with pytest.raises(Undelivered, match=r"^it answered 401$"):
        Channel(TELEGRAM, OPEN).send(message)


def test_slack_takes_the_address_that_it_gives_its_users(hook, message, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", hook.url("/services"))
    assert vet(SLACK, CLOSED) == "slack"
    Channel(SLACK, OPEN).send(message)
    (hit,) = hook.log
    assert hit.target == SLACK.removeprefix("https://hooks.slack.com")
    (sent,) = json.loads(hit.body)["attachments"]
    assert "[مكتب]" in sent["title"]
    assert re.search(r"قبل: .*\[50].*\nبعد: .*\[30].*\nhttps://news.example/", sent["text"])


@pytest.mark.parametrize(
    ("url", "fault"),
    [
        ("syslog://", Fault.SCHEME),
        ("file:///a.txt", Fault.SCHEME),
        ("apprise://hooks.example/key", Fault.SCHEME),
        ("https://hooks.example/x", Fault.SCHEME),
        ("tgram://", Fault.FORM),
        (f"{MAIL}\nBcc: b@news.example", Fault.FORM),
        ("json://hooks.example/${HOME}", Fault.VARIABLE),
        (f"{TELEGRAM}?template=a.json", Fault.PARAMETER),
        (f"{TELEGRAM}?topic=1;%54emplate=a.json", Fault.PARAMETER),
        (f"{SLACK}?template=a.json", Fault.PARAMETER),
        (f"{MAIL}&pgppub=a.asc", Fault.PARAMETER),
        (f"{MAIL}&wkd=yes", Fault.PARAMETER),
        ("ntfys://hooks.example/topic?attach=a.txt", Fault.PARAMETER),
        ("json://hooks.example/?redirect=yes", Fault.PARAMETER),
        ("json://hooks.example/?+Host=b.example", Fault.PARAMETER),
        ("json://localhost/", Fault.PRIVATE),
        ("json://[::1]/", Fault.PRIVATE),
        (f"{MAIL}&smtp=127.0.0.1", Fault.PRIVATE),
    ],
)
def test_what_the_dashboard_may_not_set_is_refused_before_any_send(url, fault):
    with pytest.raises(Unfit) as refusal:
        vet(url, CLOSED)
    assert refusal.value.fault is fault


@pytest.mark.parametrize(
    "url",
    [
        *(MAIL, f"{TELEGRAM}?topic=2", "ntfys://hooks.example/topic", "ntfy://topic"),
        *(
            "gotifys://hooks.example/token",
            "mmosts://hooks.example/3ccdd113474722377935511fc85d3dd4",
        ),
        *("gchat://space/key/token", f"pover://{'u' * 30}@{'a' * 30}"),
        "signals://hooks.example/+15551234567/+15557654321",
        f"https://discord.com/api/webhooks/{'1' * 18}/{'t' * 64}",
        "workflows://hooks.example/3XXX5/iXXXU",
    ],
)
def test_the_listed_services_can_be_set(url):
    assert vet(url, CLOSED)


def test_the_guard_holds_at_each_send_whatever_the_name_meant_before(hook, message, monkeypatch):
    with Server("127.0.0.2", hook.port) as private:
        answer_dns(monkeypatch, "hooks.example", "127.0.0.1", "127.0.0.2")
        channel = Channel(f"json://hooks.example:{hook.port}/", OPEN)
        channel.send(message)
        with pytest.raises(Undelivered, match="not a public one"):
            channel.send(message)
        assert (len(hook.log), private.connections) == (1, 0)
        private.default = Reply("ok")
        Channel(f"json://hooks.example:{hook.port}/").send(message)
        assert len(private.log) == 1


def test_mail_passes_the_guard_too(mailbox, message, monkeypatch):
    answer_dns(monkeypatch, "mail.example", "127.0.0.1")
    url = mailbox.url.replace("127.0.0.1", "mail.example")
    with pytest.raises(Undelivered, match="not a public one"):
        Channel(url, CLOSED).send(message)
    Channel(url, OPEN).send(message)
    assert len(mailbox.mails) == 1


def test_no_redirect_is_followed(hook, message):
    hook["/first"] = redirect("/second", 307)
    with pytest.raises(Undelivered, match="it answered 307"):
        Channel(f"json://{hook.site}/first", OPEN).send(message)
    assert hook.targets() == ["/first"]


def test_the_operators_proxy_is_used_but_not_to_reach_a_private_host(hook, message, monkeypatch):
    monkeypatch.setenv("http_proxy", hook.url())
    monkeypatch.setenv("no_proxy", "")
    answer_dns(monkeypatch, "hooks.example", "127.0.0.2")
    with pytest.raises(Undelivered, match="not a public one"):
        Channel("json://hooks.example/x", CLOSED).send(message)
    Channel("json://hooks.example/x", AddressGuard(["127.0.0.2"])).send(message)
    assert hook.targets() == ["http://hooks.example/x"]


def test_a_url_of_the_settings_that_apprise_refuses_is_named_by_its_place():
    watches = (WatchSettings("a"), WatchSettings("b", notify=(MAIL, "tgram://SECRET")))
    with pytest.raises(UsageError, match=r"^watches\[2\]\.notify\[2\]: must be") as refusal:
        check_channels(Settings(watches=watches))
    assert "SECRET" not in str(refusal.value)

import stat

import pytest
from selectolax.lexbor import LexborHTMLParser

from refreshd.daemon.config.settings import WatchSettings
from refreshd.daemon.control.commands import Revisit
from refreshd.daemon.control.inbox import Inbox
from refreshd.daemon.service import edit_alone
from refreshd.daemon.store.database import writing
from refreshd.daemon.web.acting import submitting
from tests.daemon.web.acting.desk import publish
from tests.daemon.web.reading import get, words


def test_a_site_is_added_while_nothing_runs_and_the_user_is_told_so(serve):
    served = serve()
    form = {"form_key": served.sign_in(), "urls": "\N{RIGHT-TO-LEFT MARK}وزارة.example \r\n\r\n"}
    page = LexborHTMLParser(served.client.post("/add", data=form, follow_redirects=True).text)
    assert words(page, "h1") == ["وزارة.example"]
    assert "refreshd run" in words(page, "#stopped")[0]


@pytest.mark.parametrize("url", ["file:///a.txt", "/a.txt", "@a.txt", "a.example/${HOME}", "خبر"])
def test_a_wrong_address_is_told_in_arabic_and_kept_and_nothing_is_added(serve, url):
    served = serve()
    form = {"form_key": served.sign_in(), "urls": f"a.example\n{url}"}
    page = LexborHTMLParser(served.client.post("/add?lang=ar", data=form).text)
    assert page.css_first("textarea[aria-invalid]").text() == form["urls"]
    assert words(page, "#problem")[0].startswith(("العنوان رقم 2", "لا يجوز"))
    assert served.api("GET", "sites") == {"sites": []}


def test_a_daemon_that_hangs_costs_a_wait_and_leaves_no_command_behind(serve, folder, monkeypatch):
    served = serve()
    monkeypatch.setattr(submitting, "PATIENCE", 0.05)
    with writing(folder):
        inbox = Inbox(str(folder))
        assert "did not answer" in served.api("POST", "seeds", 503, urls=["a.example"])["error"]
        assert list(inbox.arrivals()) == []


@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        ({"name": " "}, "name"),
        ({"name": "../x"}, "name"),
        ({"query": "--"}, "query"),
        ({"hosts": ["a.example/path"]}, "hosts"),
        ({"kinds": []}, "kinds"),
        ({"kinds": ["added"], "silent": True}, "kinds"),
        ({"digest": "often"}, "digest"),
        ({"timezone": "../UTC"}, "timezone"),
        ({"notify": ["syslog://"]}, "notify"),
        ({"seeds_file": "a.txt"}, None),
        ({"edits": ["all"]}, None),
    ],
)
def test_a_wrong_watch_is_refused_by_its_field(serve, wrong, field):
    served = serve()
    assert served.api("POST", "watches", 400, **{"name": "desk"} | wrong).get("field") == field
    assert served.api("GET", "watches") == {"watches": []}


def test_a_name_of_the_settings_cannot_be_taken(serve):
    served = serve(watches=(WatchSettings("desk"),))
    assert served.api("POST", "watches", 409, name=" desk ")["field"] == "name"
    served.api("PUT", "watches/desk", 409, name="other")


def test_a_channel_works_through_edits_and_is_never_shown(serve, folder, server, cli):
    served, server["/SECRET"] = serve(), "taken"
    key, url = served.sign_in(), f"json://{server.site}/SECRET"
    refused = served.client.post("/watch/edit", data={"form_key": key, "channel_url": url})
    made = served.api("POST", "watches", 201, name="desk", notify=[url])
    edited = served.api("PUT", "watches/desk", **made["settings"] | {"name": "new", "query": "قمح"})
    assert edited["settings"]["notify"] == made["settings"]["notify"]
    tried = served.api("POST", "watches/new/test")
    assert tried["channels"] == [{"channel": "notify[1] (json)", "error": None}]
    assert len(server.hits("/SECRET")) == 1

    paths = ["/", "/watches", "/watch?name=new", "/watch/edit?name=new", "/api/status"]
    shown = [get(served.client, path).html for path in paths]
    shown += [refused.text, str(made), cli.text("watch", "list"), cli.text("status")]
    assert "new: notify[1] (json)" in shown[-1]
    assert not [text for text in shown if "SECRET" in text or server.site in text]

    def holders():
        return [
            path for path in folder.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()
        ]

    assert [stat.S_IMODE(path.stat().st_mode) for path in holders()] == [0o600]
    served.api("POST", "watches", 409, name="thief", notify=made["settings"]["notify"])
    served.api("PUT", "watches/new", name="new")
    assert holders() == []


def test_the_mail_fields_make_a_channel_that_delivers(serve, mailbox):
    served = serve()
    form = {"form_key": served.sign_in(), "name": "مكتب", "kinds": "changed", "language": "ar"}
    form |= {"mail_to": "a@news.example، b+x@news.example", "mail_mode": "insecure"}
    form["mail_server"] = f"127.0.0.1:{mailbox.port}"
    assert served.client.post("/watch/edit", data=form).status_code == 303
    assert served.api("POST", "watches/مكتب/test")["channels"][0]["error"] is None
    assert sorted(mail["to"] for mail in mailbox.mails) == ["a@news.example", "b+x@news.example"]


def test_a_loss_that_was_held_back_is_accepted_and_a_saved_watch_tells(desk, server, serve, cli):
    publish(server)
    desk.crawl(server.url())
    served, server["/alert"] = serve(desk.store), "taken"
    served.api("POST", "watches", 201, name="desk", notify=[f"json://{server.site}/alert"])
    for number in range(3):
        server[f"/news/{number}"] = server.default
    desk.recrawl()
    key = served.sign_in()
    form = get(served.client, f"/sites/{server.site}").css_first("#accept form")
    assert served.client.post(form.attributes["action"], data={"form_key": key}).status_code == 303
    assert list(desk.texts()) == [server.url()]
    edit_alone(served.settings, Revisit(), patience=60)
    told = "".join(hit.body.decode() for hit in server.hits("/alert"))
    assert all(f"/news/{number}" in told for number in range(3))
    report = desk.folder / "report.csv"
    cli.text("report", "--since", "1d", "--watch", "desk", "--output", str(report))
    assert report.read_text("utf-8").count("/news/") == 3


def test_odd_input_never_gives_a_server_error(desk, server, serve):
    publish(server)
    desk.crawl(server.url("/news/0"))
    served = serve(desk.store)
    base = {"form_key": served.sign_in(), "name": "x", "kinds": "changed", "selector": "nav"}
    # A later field is wrong too, so that nothing is saved.
    watch = base | {"channel_url": "syslog://"}
    fields = "name query hosts other_hosts kinds keep other_digest timezone language channel_url"
    for odd in ("\0", "9" * 30, "json://[", "mailto://%", "https://[", "@" * 300, "*/0 * * * *"):
        forms = [("/watch/edit", watch | {name: odd}) for name in fields.split()]
        forms += [("/pages/1/ignore", base | {name: odd}) for name in ("selector", "version")]
        for path, form in [*forms, ("/add", base | {"urls": odd})]:
            assert 400 <= served.client.post(path, data=form).status_code < 500, (path, form)


def test_a_body_may_begin_with_a_byte_order_mark(serve):
    served, body = serve(), '{"name": "أسعار"}'.encode("utf-8-sig")
    reply = served.client.post("/api/watches", data=body, headers=served.bearer)
    assert (reply.status_code, reply.json["name"]) == (201, "أسعار")

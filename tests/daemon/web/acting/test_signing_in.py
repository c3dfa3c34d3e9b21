import stat

import pytest

from refreshd.daemon.config.settings import Settings, WebSettings
from refreshd.daemon.errors import RefreshdError
from refreshd.daemon.store.maintenance.backup import back_up
from refreshd.daemon.web import tokens
from refreshd.daemon.web.server import Dashboard
from tests.daemon.web.reading import get


def writes(app):
    """Every route that changes something, as a method and a path."""
    values = {"host": "a.example", "page_id": 1, "name": "x", "rule_id": "x", "action": "remove"}
    found = [
        (method, rule.build({name: values[name] for name in rule.arguments})[1])
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"GET", "HEAD", "OPTIONS"}
    ]
    assert len(found) > 15
    return found


def test_every_write_needs_the_token_on_loopback_too_and_reads_do_not(serve):
    served = serve()
    for method, path in writes(served.app):
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer "}):
            status = served.client.open(path, method=method, headers=headers).status_code
            assert status == (401 if path.startswith("/api/") else 403), path
    assert served.client.get("/api/pages/1/ignore?part=0").status_code == 401
    assert not get(served.client, "/").css("[name=form_key]")


def test_a_page_of_another_site_cannot_use_a_browser_that_has_signed_in(serve):
    served = serve()
    key = served.sign_in()
    password = ("", tokens.write_token(served.settings))
    foreign = [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://localhost:9"},
    ]
    for method, path in writes(served.app):
        attempts = [{}, {"auth": password}, {"data": {"form_key": "0" * 64}}]
        attempts += [{"data": {"form_key": key}, "headers": h | served.bearer} for h in foreign]
        attempts += [{"data": {"form_key": key}, "headers": {"Host": "rebound.example"}}]
        for attempt in attempts:
            assert served.client.open(path, method=method, **attempt).status_code in (401, 403)
    assert served.client.post("/sign-out", data={"form_key": key}).status_code == 303
    assert served.client.get("/add").status_code == 403


def test_a_link_signs_in_once_also_through_a_restart_and_not_when_old(serve, monkeypatch):
    served = serve()
    link, unused = served.link(), served.link()
    assert tokens.write_token(served.settings) not in link
    cookie = served.client.get(link).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie
    assert served.client.get("/add").status_code == 200
    restarted = serve().client
    for refused in (link, unused[:-2], "/sign-in?code=../é.x.y"):
        assert "Set-Cookie" not in restarted.get(refused).headers
    name, _, value = cookie.partition(";")[0].partition("=")
    restarted.set_cookie(name, unused.partition("=")[2])
    assert restarted.get("/add").status_code == 403
    restarted.set_cookie(name, value)
    assert restarted.get("/add").status_code == 200
    monkeypatch.setattr(tokens, "LINK_LIFETIME", -1)
    assert serve().client.get(unused).status_code == 403


def test_the_made_token_is_private_stays_out_of_backups_and_is_replaced_if_exposed(serve, folder):
    served, path = serve(), folder / tokens.TOKEN_FILE
    served.sign_in()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    back_up(str(folder), folder.with_name("copy"))
    assert not folder.with_name("copy").joinpath(tokens.TOKEN_FILE).exists()
    path.chmod(0o644)
    assert serve().bearer != served.bearer
    assert served.client.get("/add").status_code == 403


def test_with_web_token_a_link_opens_reads_too_and_a_made_token_is_void(serve):
    made = serve().bearer
    served = serve(web=WebSettings(token="secret"))
    assert served.client.post("/api/seeds", headers=made).status_code == 401
    assert served.client.get("/sign-in").status_code == 401
    assert get(served.client, "/add", auth=("", "secret")).css("[name=form_key]")
    served.sign_in()
    assert served.client.get("/api/status").status_code == 200


def test_open_names_the_port_that_is_served_and_no_other(fill, folder, cli):
    dashboard = Dashboard(Settings(store=str(folder), web=WebSettings(listen="127.0.0.1:0")))
    url = dashboard.start()
    try:
        assert cli.json("open")["url"].startswith(f"{url}sign-in?code=")
    finally:
        dashboard.stop()
    (folder / "dashboards" / "killed.url").write_text(url)
    with pytest.raises(RefreshdError, match="no dashboard is being served"):
        cli.text("open")

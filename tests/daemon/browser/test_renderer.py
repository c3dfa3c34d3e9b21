"""What a page may and may not do in real Chromium. One browser serves all of these tests."""

import os
import queue
import select
import socket

import psutil
import pytest
from msgspec.structs import replace

from refreshd.daemon.browser import chromium, inputs, loader
from refreshd.daemon.browser.renderer import Renderer
from refreshd.daemon.config.settings import CrawlSettings, SiteSettings
from refreshd.daemon.fetch.records import Cause, Returned
from refreshd.refresh.page.content.site_model import SiteModel
from refreshd.refresh.page.examine import examine
from refreshd.refresh.page.findings import Capture, Rules
from tests.crawling import page, prose, wait_until
from tests.daemon.browser.portal import data, javascript, needs_browser, shell
from tests.daemon.fetch.conftest import Fetcher, settings
from tests.server import Reply, Server, plain, redirect

pytestmark = needs_browser

TEXT = prose("rendered")
# The text is put together, so that it is in a body only if the script has run.
SHOW = "const show = text => app.appendChild(document.createElement('p')).append(text);"
FILL = f"{SHOW} show('{TEXT}');"
LOAD = f"{SHOW} const load = (...a) => fetch(...a).then(r => r.json()).then(show, () => {{}});"


class Worker:
    """A pool and a renderer, driven as a worker drives them."""

    def __init__(self):
        self.fetcher = Fetcher()
        self.renderer = Renderer(self.fetcher.pool, settings())
        self.results = queue.Queue()

    def configure(self, render="always", **options):
        new = replace(settings(**options), crawl=CrawlSettings(render=render))
        self.fetcher.pool.configure(new)
        self.renderer.configure(new)

    def start(self, url, rendering=None):
        assert self.renderer.take_known(self.fetcher.fetch(url), rendering, self.results.put)

    def visit(self, url, rendering=None):
        self.start(url, rendering)
        return self.results.get(timeout=100)

    def get(self, url, rendering=None):
        return self.visit(url, rendering).outcome


@pytest.fixture(scope="module")
def shared_worker():
    worker = Worker()
    yield worker
    worker.renderer.close()
    worker.fetcher.pool.close(0)


@pytest.fixture
def worker(shared_worker):
    shared_worker.configure()
    return shared_worker


@pytest.fixture
def other():
    with Server("127.0.0.2") as running:
        yield running


def test_only_scripts_styles_and_allowed_data_are_fetched(worker, server, other):
    with Server("127.0.0.3") as private, socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        own = SiteSettings(server.site, exclude=("/excluded",), headers={"X-Key": "secret"})
        cdn = SiteSettings(other.site, headers={"X-Key": "its own"}, cookies={"its": "own"})
        worker.configure(sites=[own, cdn], allow_networks=("127.0.0.1/32", "127.0.0.2/32"))
        server["/robots.txt"] = plain("User-agent: *\nDisallow: /private")
        server["/moved.js"] = redirect(other.url("/lib.js"))
        server["/astray.js"], server["/astray"] = redirect(private.url()), redirect(other.url("/x"))
        server["/data"] = data(TEXT)
        other["/lib.js"] = javascript(LOAD, **{"Set-Cookie": "cdn=1"})
        body = (
            '<div id="app"></div><img src="/a.png"><video src="/a.mp4" autoplay></video>'
            '<iframe src="/frame"></iframe><link rel="prefetch" href="/next">'
            f'<link rel="stylesheet" href="{other.url("/a.css")}">'
            f'<link rel="preconnect" href="{private.url()}">'
            '<form action="/search"></form><form action="/order" method="post"></form>'
            '<script type="speculationrules">{"prerender": [{"urls": ["/ahead"]}]}</script>'
        )
        script = f"""
            for (const url of ["/data", "/private", "/excluded", "/astray", "{other.url("/api")}"])
                load(url);
            load("/order", {{method: "POST", body: new URLSearchParams("a=1")}});
            load("/order", {{method: "POST", body: new FormData(document.forms[1])}});
            load("/item", {{method: "DELETE"}});
            for (const form of document.forms) form.submit();
            open("/popup"); alert("hello"); navigator.sendBeacon("/beacon", "{{}}");
            addEventListener("pagehide", () => navigator.sendBeacon("/left"));
            new WebSocket("ws://{server.site}/socket"); new EventSource("/events");
            new SharedWorker(URL.createObjectURL(new Blob(["fetch('{server.url("/shared")}')"])));
            const call = new RTCPeerConnection(
                {{iceServers: [{{urls: "stun:127.0.0.1:{stun.getsockname()[1]}"}}]}});
            call.createDataChannel(""); call.setLocalDescription();
            show("to the end");
        """
        sources = ("/moved.js", "/astray.js", private.url("/a.js"))
        server["/"] = Reply(
            shell(*sources, script=script, body=body), headers={"Set-Cookie": "a=1"}
        )
        fetched = worker.visit(server.url())
        assert not select.select([stun], [], [], 0)[0] and private.connections == 0
    assert TEXT.encode() in fetched.outcome.body and b"to the end" in fetched.outcome.body
    asked = {"/robots.txt", "/", "/app.css", "/moved.js", "/astray.js", "/data", "/astray"}
    assert set(server.targets()) == asked and server.connections == 1
    assert all(hit.headers["x-key"] == "secret" for hit in server.log)
    assert server.hits("/data")[0].headers["cookie"] == "a=1"
    assert other.targets() == ["/robots.txt", "/lib.js"]
    assert not any({"x-key", "cookie", "referer"} & hit.headers.keys() for hit in other.log)
    assert fetched.requests == len(server.log) + len(other.log)
    assert fetched.host.cookies and fetched.host.robots


def test_text_arrives_however_an_app_brings_it(worker, server, other):
    worker.configure(sites=[SiteSettings(server.site, render_hosts=(other.site,))])
    server["/query"] = lambda hit: data("asked " + hit.body.decode())
    server["/poll"], other["/api"] = data(""), data("from its API")
    server["/module.js"] = javascript("export default 'imported'")
    script = f"""{LOAD}
        const headers = {{"Content-Type": "application/json"}};
        load("/query", {{method: "POST", body: "[7]", headers}});
        load("{other.url("/api")}", {{headers: {{"X-App": "1"}}}});
        import("/module.js").then(module => show(module.default));
        setTimeout(() => show("after a second"), 1000);
        setInterval(() => fetch("/poll?_=" + Date.now()), 200);
        app.appendChild(document.createElement("div")).attachShadow({{mode: "open"}})
            .innerHTML = "<p>in the shadow</p><a href='more'>{TEXT}</a>";
        history.replaceState(null, "", "/ar/home");
    """
    html = shell(script=script).replace("utf-8", "windows-1256")
    server["/"] = Reply(html.encode("cp1256"), headers={"Content-Type": "text/html"})
    body = worker.get(server.url()).body.decode()
    wanted = ["asked [7]", "from its API", "imported", "after a second", "in the shadow", TEXT]
    assert [text for text in [*wanted, server.url("/ar/more")] if text not in body] == []
    assert sum(target.startswith("/poll") for target in server.targets()) == 1


def test_a_page_that_is_busy_for_long_is_not_read_before_its_data(worker, server):
    server["/data"] = data(TEXT)
    script = "for (const end = Date.now() + 4500; Date.now() < end;); load('/data')"
    server["/"] = shell(script=f"{LOAD} onload = () => {{ {script} }}")
    assert TEXT.encode() in worker.get(server.url()).body


def test_a_page_is_rendered_again_only_for_a_reason(worker, server, monkeypatch):
    server["/"] = lambda _: shell("/app.js").replace("<div", f"<div data-n={len(server.log)}")
    server["/app.js"], server["/data"] = javascript(LOAD + "load('/data')"), data(TEXT)
    first = worker.get(server.url())
    same = worker.get(server.url(), first.rendering)
    assert (first.status, same.status, first.etag) == (200, 304, None)
    monkeypatch.setattr(inputs, "MAX_SKIPS", 1)
    assert worker.get(server.url(), same.rendering).status == 200
    server["/"] = shell("/app.js", script="show('a new shell')")
    assert b"a new shell" in worker.get(server.url(), first.rendering).body
    assert [len(server.hits(path)) for path in ("/app.js", "/app.css", "/data")] == [1, 1, 4]


def test_a_page_whose_data_is_refused_says_which_setting_allows_it(worker, server, other):
    server["/"] = shell(
        script=f"{SHOW} fetch('{other.url('/api?key=1')}').catch(() => show('خطأ'))"
    )
    as_served = worker.get(server.url())
    assert as_served.rendering is None and as_served.render_note == (
        f"in the browser, {other.url('/api')} was not loaded: it is on another host; "
        f"add {other.site} to this site's render_hosts to allow it"
    )


def test_a_script_that_leaves_the_page_is_a_redirect(worker, server):
    server["/"] = shell(script="location.assign('/a' + 'r/')")
    assert worker.get(server.url()).url == server.url("/ar/") and not server.hits("/ar/")


def test_a_page_that_asks_without_end_gets_only_its_share(worker, server, monkeypatch):
    monkeypatch.setattr(loader, "MAX_REQUESTS", 10)
    server["/"] = shell(script=FILL + "let n = 0; setInterval(() => fetch('/n/' + n++), 100)")
    fetched = worker.visit(server.url())
    assert TEXT.encode() in fetched.outcome.body and fetched.requests == len(server.log) == 12


def test_a_half_filled_page_is_tried_until_its_site_proves_to_gain_nothing(
    worker, server, monkeypatch
):
    def tried(html, first=True):
        server["/"] = html
        fetched = worker.fetcher.fetch(server.url())
        finding = examine(Capture(server.url(), html.encode()), Rules(), SiteModel(), None)
        taken = worker.renderer.take_examined(fetched, finding, first, worker.results.put)
        return taken and worker.results.get(timeout=100).outcome

    monkeypatch.setattr("refreshd.daemon.browser.renderer._FUTILE_TRIALS", 1)
    worker.configure(render="auto")
    introduction = f'<h1>الأسعار</h1><p>{prose("introduction")}</p><div id="app"></div>'
    filled, idle = shell(script=FILL, body=introduction), shell(body=introduction)
    assert not tried(page("مقال", head="<script></script>")) and not tried(filled, first=False)
    assert TEXT.encode() in tried(filled).body
    as_served = tried(idle)
    assert (as_served.body, as_served.rendering) == (idle.encode(), None)
    assert not tried(idle)


def test_a_recalled_site_gets_no_further_request(worker, server):
    server["/"] = shell("/slow.js", script="fetch('/later')")
    server["/slow.js"] = lambda _: worker.renderer.revoke(server.site) or javascript("")
    assert worker.get(server.url()) == Returned() and not server.hits("/later")


def processes(worker):
    return worker.renderer._chromium._process._members()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_hung_crashed_or_swollen_browser_costs_one_visit(worker, server, monkeypatch):
    def crash(_hit):
        doomed.update(processes(worker))
        worker.renderer._chromium._process._driver.kill()
        return javascript("")

    doomed = set()
    server["/good"], server["/crash"], server["/crash.js"] = (
        shell(script=FILL),
        shell("/crash.js"),
        crash,
    )
    server["/loop"] = shell(script="for (;;);")
    server["/swell"] = shell(
        script="a = []; while (a.length < 9) a.push(new Uint8Array(1e8).fill(1)); for (;;);"
    )
    assert worker.get(server.url("/crash")).reason == "the browser crashed"
    wait_until(lambda: all(map(is_gone, doomed)))
    with monkeypatch.context() as patch:
        patch.setattr(chromium, "PAGE_SECONDS", 1)
        hung = worker.get(server.url("/loop"))
    assert (hung.reason, hung.cause) == ("its scripts ran for over 1 s", Cause.BROWSER)
    with monkeypatch.context() as patch:
        patch.setattr(chromium, "MAX_MEMORY", 700_000_000)
        assert "over 700 MB" in worker.get(server.url("/swell")).reason
    assert TEXT.encode() in worker.get(server.url("/good")).body


def test_the_browser_ends_and_leaves_no_files_when_its_worker_dies(worker, server):
    server["/"] = shell(script=FILL)
    worker.get(server.url())
    family = processes(worker)
    process = worker.renderer._chromium._process
    process._pipe.close()
    wait_until(lambda: all(map(is_gone, family)))
    assert not os.path.exists(process._folder)

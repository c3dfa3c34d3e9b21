"""What programs did with the release. Each part yields names and the JSON documents answered.

The shapes of the documents are recorded. What a call must achieve is asserted where it is made.
"""

import hmac
import http.client
import json
import re
import shlex
from urllib.parse import quote

import msgspec
from prometheus_client.parser import text_string_to_metric_families
from pyarrow import parquet

from refreshd.daemon.api import open_store
from tests.crawling import wait_until
from tests.promises.compatibility import shape
from tests.promises.newspaper import HOST, SITE, library
from tests.promises.user import SECRET, json_lines

LIBRARY = f"{SITE}/library"
TOKEN = "a-long-and-secret-token"
# Fields that are null or not by the date, or by how far a run has got, with their other types.
_UNSETTLED = {
    ".hold": "string",
    ".waits_until": "time",
    ".busiest_hour": "integer",
    ".pace_per_day": "number",
    ".requests_per_minute": "number",
    ".last_error": "string",
    ".sites[].reason": "string",
    ".warnings[].host": "string",
    ".warnings[].amount": "number",
    ".kinds[].interval": "number",
    ".median_seconds_to_find": "number",
}


def shapes(part, user):
    return {
        name: {path: _settled(path, types) for path, types in shape(documents).items()}
        for name, documents in part(user)
    }


def _settled(path, types):
    for ending, usual in _UNSETTLED.items():
        if path.endswith(ending):
            return "|".join(sorted({*types.split("|"), usual, "null"}))
    return types


def _printed(process):
    """The JSON among the lines of a command's log."""
    return [json.loads(line) for line in process.log().splitlines() if line.startswith("{")]


def _answers(user, *lines):
    for line in lines:
        yield line, user.read(*shlex.split(line))


def reading_commands(user):
    yield from _answers(
        user,
        "check",
        "backup copy",
        "pages",
        f"pages --host {HOST} --status ok --status gone",
        "export",
        f"export --format jsonl --host {HOST} --language ar --since 2024 --until 2024-03",
        "export --site '*.example' --lang ar --changed-since 2024-03-15T08:00Z --no-duplicates",
        "changes",
        f"changes --since 0 --host {HOST} --kind changed --kind moved --keyword رسوم --limit 1",
        f"changes -f --site {HOST} --limit 1",
        "changes --follow --limit 1",
        f"search رسوم الاشتراك --host {HOST} --language ar --since 2024-03-12 --until ٢٠٢٤",
        f"search أمطار --site {HOST} --lang ar --changed-since 2024-03-15T08:00Z --duplicates",
        "search --limit 1 --offset 1 -- 'أمطار OR مكتبة -جامعة'",
        f"diff {LIBRARY}",
        f"diff {LIBRARY} 1 3 --full",
        f"show {SITE}/private/draft",
    )
    user.call("export", "--format", "parquet", "-o", "table")
    columns = parquet.read_schema(user.folder / "table")
    yield "parquet columns", [{f"{each.name}: {each.type}": True for each in columns}]
    header = user.call("export", "--format", "csv").stdout.splitlines()[0][1:].split(",")
    yield "csv columns", [{f"{place} {name}": True for place, name in enumerate(header, 1)}]


def saved_page_commands(user):
    canonical = f'<link rel="canonical" href="{LIBRARY}"></head>'
    (user.folder / "old.html").write_text(library(50).replace("</head>", canonical), "utf-8")
    edited = library(60).replace("</footer>", ' <a href="/about">من نحن</a></footer>')
    (user.folder / "new.html").write_text(edited, "utf-8")
    (user.folder / "empty.html").write_text("<html><body></body></html>")
    trace = (
        {"url": f"{SITE}/{page}", "time": 3600 * hour, "add": [hour, 100 + page], "drop": []}
        for hour in range(48)
        for page in range(2)
    )
    (user.folder / "trace.jsonl").write_text("".join(json.dumps(line) + "\n" for line in trace))
    yield from _answers(
        user,
        f"inspect old.html --url {LIBRARY} --content-type 'text/html; charset=utf-8'",
        "inspect empty.html",
        f"compare old.html new.html --url {LIBRARY} --content-type text/html",
        "compare old.html empty.html",
        "simulate trace.jsonl --compare --fetches-per-day 4 --plot plot.svg",
        "simulate trace.jsonl --policy tests.promises.usage:Tolerance --fetches-per-day 8",
        "simulate trace.jsonl --policy curve --fetches-per-day 8 --from-empty --visits visits",
    )
    assert "<svg" in (user.folder / "plot.svg").read_text("utf-8")
    yield "simulate --visits", json_lines((user.folder / "visits").read_text())


class Tolerance:
    """A user's own policy, which reads all that the release said it is given."""

    def worth(self, history, curve):
        assert curve.waits.shape == curve.divergence.shape == (24,)
        assert curve.utility.shape == curve.doubt.shape == (24,)
        assert len(history.spans) == len(history.visits) == len(history.divergences)
        assert history.watched >= 0 and history.last_visit >= 0
        return curve.divergence


def writing_commands(user):
    def status_of(url):
        return user.read("show", url)[0]["status"]

    (user.folder / "seeds.txt").write_text(f"# to come back\n{SITE}/auction\n")
    yield "pause", user.read("pause", HOST)
    assert user.read("status")[0]["sites"][0]["state"] == "paused"
    yield "resume", user.read("resume", HOST)
    yield "remove", user.read("remove", f"{SITE}/", f"{SITE}/museum", "--page", "--purge")
    assert (status_of(f"{SITE}/museum"), status_of(LIBRARY)) == ("removed", "stored")
    yield "add", user.read("add", f"{SITE}/museum", "--seeds", "seeds.txt")
    yield "recrawl", user.read("recrawl", LIBRARY, "-v") + user.read("recrawl", "--host", HOST)
    assert "removed" not in (status_of(f"{SITE}/museum"), status_of(f"{SITE}/auction"))
    assert user.site.hits(LIBRARY) and user.site.hits(f"{SITE}/prices")
    yield "reindex", user.read("reindex")


def first_crawl(user):
    user.store = user.folder / "new"
    user.settings["fetch.contact"] = "crawler@library.example"
    rules = 'exclude = ["/prices"]\nheaders = { X-Key = "k" }\ncookies = { reader = "1" }\n'
    user.config.write_text(user.config.read_text().replace("[[webhooks]]", rules + "[[webhooks]]"))
    (user.folder / "seeds.csv").write_text(f"name,url\nlibrary,{LIBRARY}\n")
    user.site[f"{SITE}/museum"] = (
        '<html><body><div id="root"></div><script src="/app.js"></script>'
        "<noscript>You need to enable JavaScript to run this app.</noscript></body></html>"
    )
    limits = ("--depth", 1, "--max-pages", 100)
    yield "crawl", [user.crawl(f"{SITE}/", "--seeds", "seeds.csv", *limits, "--verbose")]
    sent = user.site.hits(LIBRARY)[0].headers
    assert sent["user-agent"].startswith("refreshd") and "library.example" in sent["user-agent"]
    assert sent["x-key"] == "k" and "reader=1" in sent["cookie"]
    assert not user.site.hits(f"{SITE}/prices")
    yield from _answers(user, "export", "changes", "search مكتبة", f"diff {LIBRARY} 0 1")
    (report,) = user.read("status")
    yield "status, needs_javascript", [report["needs_javascript"]]
    budget = {key: report["budget"][key] for key in ("min_interval", "max_interval")}
    assert budget == {"min_interval": 300, "max_interval": 30 * 86400}
    assert (report["budget"]["policy"], report["budget"]["fetches_per_day"]) == ("curve", 50_000)


def _get(address, target, status=200, token=TOKEN):
    connection = http.client.HTTPConnection(address, timeout=60)
    try:
        connection.request(
            "GET", quote(target, safe="/?&=:"), headers={"Authorization": f"Bearer {token}"}
        )
        response = connection.getresponse()
        body = response.read().decode()
    finally:
        connection.close()
    assert response.status == status, (target, body)
    return body, response.headers.get_content_type()


def _get_json(address, target, status=200):
    body, content_type = _get(address, target, status)
    assert content_type == "application/json"
    return json.loads(body)


def _metrics(address):
    body, content_type = _get(address, "/metrics")
    assert content_type == "text/plain"
    return {
        " ".join([family.type, sample.name, *map("=".join, sorted(sample.labels.items()))]): True
        for family in text_string_to_metric_families(body)
        for sample in family.samples
    }


def _address(process):
    assert process.poll() is None, process.log()
    found = re.search(r"http://(127\.0\.0\.1:\d+)/", process.log())
    return found and found[1]


def routes(user):
    user.settings["web.token"] = TOKEN
    (page,) = user.read("show", LIBRARY)
    with user.start("serve", "--listen", "127.0.0.1:0", "--json") as process:
        address = wait_until(lambda: _address(process))
        yield "serve", _printed(process)
        for target in (
            "/healthz",
            f"/api/pages?status=stored&host={HOST}&limit=50&offset=1",
            f"/api/pages/{page['id']}/diff?old=1&new=2",
            "/api/changes",
            f"/api/changes?since=1&host={HOST}&kind=changed&keyword=رسوم",
            f"/api/changes/latest?host={HOST}&kind=moved&limit=1",
            f"/api/search?q=أمطار&host={HOST}&language=ar&duplicates=1&limit=1&offset=1",
            "/api/search?q=مكتبة&since=2024&until=2024",
        ):
            yield target, [_get_json(address, target)]
        for target, status in (
            ("/api/pages?limit=many", 400),
            ("/api/pages/9999", 404),
            (f"/api/pages/{page['id']}/diff?old=8&new=9", 404),
            ("/api/changes?since=1&store_id=another", 410),
        ):
            yield target, [_get_json(address, target, status)]
        views = ("/", "/sites", "/pages", "/changes", "/search?q=مكتبة", f"/page?url={LIBRARY}")
        for target in (*views, f"/pages/{page['id']}"):
            assert _get(address, target)[1] == "text/html"
        _get(address, "/healthz", 401, token="wrong")
        process.terminate()
        assert process.wait(60) == 0


def daemon(user):
    """On a budget that is too small, so that there is a warning to describe."""
    user.site[LIBRARY] = library(90)
    user.call("recrawl", "--all")
    user.settings |= {"web.listen": "127.0.0.1:0", "farm.workers": 1}
    user.settings["refresh.fetches_per_day"] = 0.01
    with user.daemon() as process:
        address = wait_until(lambda: _address(process))

        def reported():
            status = _get_json(address, "/api/status")
            return status["coordinator"]["workers"] and status["freshness"] and status["warnings"]

        wait_until(reported)
        (page,) = user.read("show", LIBRARY)
        yield from _answers(user, "status", f"show {LIBRARY}", f"show {page['id']}")
        for target in ("/api/status", "/api/activity", "/api/sites", f"/api/page?url={LIBRARY}"):
            yield target, [_get_json(address, target)]
        yield "/api/pages/ID", [_get_json(address, f"/api/pages/{page['id']}")]
        assert _get_json(address, "/api/sites?state=paused")["sites"] == []
        yield "/metrics", [_metrics(address)]
        wait_until(lambda: LIBRARY in (each["url"] for each in user.deliveries()))
    yield "webhook", user.deliveries()
    for hit, change in zip(user.receiver.log, user.deliveries(), strict=True):
        signature = hmac.digest(SECRET.encode(), hit.body, "sha256").hex()
        assert (hit.method, hit.target) == ("POST", "/hook")
        assert hit.headers["content-type"].startswith("application/json")
        assert hit.headers["x-refreshd-signature"] == f"sha256={signature}"
        assert hit.headers["x-refreshd-event"] == change["kind"]
        assert hit.headers["x-refreshd-delivery"] == f"{change['store_id']}:{change['cursor']}"


def demo(user):
    user.settings = {}
    with user.start("demo", "--json", "--seconds", 1, "--stay") as process:
        wait_until(lambda: "Ctrl-C" in process.log() or process.poll() is not None)
        process.terminate()
        assert process.wait(60) == 0, process.log()
    yield "demo", _printed(process)


def python_store(user):
    filters = {"host": HOST, "language": ["ar"], "since": "2024", "until": "2024-03-12"}
    filters["changed_since"] = "2024-03-15T08:00Z"
    with open_store(folder=user.store) as store:
        answers = {
            "id and cursor": [store.id, store.cursor],
            "page": [store.page(LIBRARY), store.page(store.page(LIBRARY).id)],
            "pages": list(store.pages()),
            "pages, filtered": list(store.pages(**filters, duplicates=False)),
            "changes": list(store.changes(0, store_id=store.id, host=[HOST], follow=False)),
            "changes, filtered": list(store.changes(kind="changed", keyword="رسوم", limit=1)),
            "latest_changes": store.latest_changes(1, host=HOST, kind="changed", page=LIBRARY),
            "search": store.search("مكتبة", **filters, duplicates=True, limit=5, offset=0),
            "versions": store.versions(LIBRARY),
            "diff": [store.diff(LIBRARY), store.diff(LIBRARY, 1, 3)],
        }
        assert store.page(f"{SITE}/never") is None
    for name, records in answers.items():
        yield name, json.loads(msgspec.json.encode(records))


PARTS = (reading_commands, saved_page_commands, writing_commands, first_crawl)
PARTS += (routes, daemon, demo, python_store)

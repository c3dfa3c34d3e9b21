import json
import signal
import subprocess

import pytest
from msgspec.structs import replace

from refreshd.daemon.cli.main import refreshd
from refreshd.daemon.errors import RefreshdError
from refreshd.daemon.store.content import events, search_index, versions
from refreshd.daemon.store.crawl import pages, sites, visits
from refreshd.daemon.store.database import transaction
from refreshd.daemon.store.lexicon import search_terms
from refreshd.daemon.store.packing import compress
from refreshd.daemon.store.records import EventKind, Found, Role
from refreshd.refresh.status import Status
from refreshd.refresh.urls.address import address_key
from refreshd.refresh.urls.parsing import resolve, site_of
from tests.crawling import BIN

MARCH_15 = 1_710_460_800.0  # 2024


def set_columns(db, page, **columns):
    """Put a page in any state, without the transitions that would lead there."""
    for name, value in columns.items():
        db.execute(f"UPDATE pages SET {name} = ? WHERE id = ?", (value, page.id))
    return replace(page, **columns)


class Writer:
    """Writes what a coordinator would, a minute apart. A name stands for a URL on news.example."""

    def __init__(self, folder, db):
        self.folder, self.db, self.now = folder, db, MARCH_15

    def url(self, name):
        return resolve(name, "https://news.example/")

    def put(self, name, *passages, title=None, language="ar", published=None, **columns):
        db, url = self.db, self.url(name)
        self.now += 60
        with transaction(db):
            page = pages.find(db, url) or self._insert(url)
            old = self._passages(page) if page.listed else None
            times = {"changed_at": self.now, "fetched_at": self.now, "due": self.now + 3600}
            page = set_columns(
                db, page, status=Status.STORED, version=page.version + 1, **times, **columns
            )
            row = (page.id, page.version, self.now, url, title, language, published, None)
            versions.put(db, versions.VersionRow(*row, "recipe", b"", list(passages), b""))
            html = "".join(f"<p>{passage}</p>" for passage in passages).encode()
            headers = (("content-encoding", "gzip"), ("etag", '"é"'))
            body = versions.BodyRow("text/html", headers, compress(html))
            versions.put_body(db, page.id, page.version, body)
            search_index.index(db, page.id, search_terms(title, passages))
            kind = EventKind.ADDED if old is None else EventKind.CHANGED
            edit = events.edit_between(page.id, old or (), passages)
            events.append(db, kind, page, title, edit, self.now)
        self.visit(
            name, visits.VisitOutcome.NEW if old is None else visits.VisitOutcome.CHANGED, later=0
        )
        return page

    def visit(self, name, outcome=visits.VisitOutcome.UNCHANGED, status=200, later=60):
        self.now += later
        page = pages.find(self.db, self.url(name))
        state = pages.state(self.db, page.id)
        visit = visits.VisitLogEntry(self.now, outcome, status, None, page.version)
        log = visits.append(state.visits, visit, 50)
        pages.put_state(self.db, page.id, replace(state, visits=log))

    def drop(self, name, kind=EventKind.GONE):
        page = pages.find(self.db, self.url(name))
        with transaction(self.db):
            search_index.unindex(self.db, page.id)
            edit = events.edit_between(page.id, self._passages(page), ())
            events.append(self.db, kind, page, None, edit, self.now)
            set_columns(self.db, page, status=Status(kind), due=None)

    def move(self, name, new_name):
        page, url = pages.find(self.db, self.url(name)), self.url(new_name)
        self.now += 60
        with transaction(self.db):
            pages.point(self.db, address_key(url), page.id)
            moved = set_columns(self.db, page, url=url)
            edit = events.edit_between(page.id, self._passages(page), self._passages(page))
            events.append(
                self.db, EventKind.MOVED, moved, None, edit, self.now, previous_url=page.url
            )
        self.visit(new_name, later=0)

    def prune(self, through):
        self.db.execute("DELETE FROM events WHERE cursor <= ?", (through,))

    def _insert(self, url):
        site = sites.create(self.db, site_of(url))
        origin = {"depth": 1, "detour": 0, "found": Found.LINK, "priority": 0, "now": self.now}
        return pages.insert(self.db, url, address_key(url), site.id, role=Role.PAGE, **origin)

    def _passages(self, page):
        return versions.get(self.db, page.id, page.version).passages


class Commands:
    """The commands, on the writer's store. Only `start` and `run` cost a process."""

    def __init__(self, folder, capture):
        self._folder, self._capture = folder, capture
        (folder.parent / "config.toml").touch()

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([BIN / "refreshd", *self._line(arguments)], **pipes | options)

    def run(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            out, errors = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, out, errors.decode())

    def output(self, *arguments):
        handler = signal.getsignal(signal.SIGTERM)
        try:
            refreshd(self._line(arguments), standalone_mode=False)
        finally:
            signal.signal(signal.SIGTERM, handler)
        out, errors = self._capture.readouterr()
        assert errors == b""
        return out

    def json(self, *arguments):
        return [json.loads(line) for line in self.output(*arguments).splitlines()]

    def refusal(self, *arguments, status=2):
        with pytest.raises(RefreshdError) as raised:
            self.output(*arguments)
        assert raised.value.exit_status == status
        return str(raised.value)

    def failure(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
        return done.stderr

    def _line(self, arguments):
        own = ("--config", self._folder.parent / "config.toml", "--store", self._folder)
        return [str(word) for word in (*own, *arguments)]

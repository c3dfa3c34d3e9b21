"""Running the real commands against a tests.server.Server.

    refreshd = Refreshd(tmp_path)                  # or the `refreshd` fixture
    server["/"] = page("title", "a paragraph", links=["/a"])
    refreshd.crawl(server.url("/"))                # -> {"new": 2, "changed": 0, ...}
    refreshd.recrawl("--all"); refreshd.export(); refreshd.events(); refreshd.page(url)
    refreshd.run("status").stdout                  # asserts exit status 0, unless status=
    with refreshd.daemon("--set", "refresh.min_interval=1") as daemon: ...

Commands run as processes, with fetch.delay = 0 and one worker unless `settings` says otherwise.
With `quick`, as in the fixture, `run` forks a loaded process and has the worker in a thread, unless
it is given ranks, workers or an environment of its own.
"""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

from refreshd.daemon.store.crawl import pages
from refreshd.daemon.store.database import reading
from tests import forked

BIN = Path(sys.executable).parent
_TEXT = """
الحكومة الوزير المدينة الاقتصاد التعليم الصحة الطاقة المياه الزراعة الصناعة الطريق الميناء
الجامعة المدرسة المستشفى السوق المصرف الشركة المشروع الخطة القرار التقرير اللجنة المجلس
أعلن أكد أوضح ناقش افتتح زار وقع بدأ أنهى طالب جديد كبير وطني محلي سنوي واسع سريع مهم في
من على إلى عن مع الشمال الجنوب الساحل الوادي الجبل النهر المطار المتحف المكتبة الملعب
المصنع الحديقة
"""
_WORDS = _TEXT.split()


def prose(seed, words=60):
    """Arabic-looking running text, different for each seed."""
    return " ".join(random.Random(str(seed)).choices(_WORDS, k=words)) + "."


def page(title, *paragraphs, links=(), head=""):
    """An article. With no paragraphs given, it has three of its own."""
    paragraphs = paragraphs or [prose(f"{title} {number}") for number in range(3)]
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    anchors = "".join(f'<li><a href="{url}">{prose(url, 6)}</a></li>' for url in links)
    return (
        f'<!doctype html><html lang="ar"><head><meta charset="utf-8"><title>{title}</title>{head}'
        f"</head><body><article><h1>{title}</h1>{body}<ul>{anchors}</ul></article></body></html>"
    )


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.03)
    return result


class Folder:
    """A store and a settings file, and ways to look into the store."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.store = self.folder / "store"
        self.config = self.folder / "config.toml"
        self.config.touch()

    def sql(self, query, *values):
        with reading(self.store) as db:
            return db.execute(query, values).fetchall()

    def events(self):
        """Pairs of kind and URL."""
        return self.sql("SELECT kind, url FROM events ORDER BY cursor")

    def page(self, url):
        """A URL's row in the store, or None."""
        if not (self.store / "store.sqlite").exists():
            return None
        with reading(self.store) as db:
            return pages.find(db, url)

    def has(self, url, version=1):
        found = self.page(url)
        return found is not None and found.version >= version


class Refreshd(Folder):
    def __init__(self, folder, quick=False):
        super().__init__(folder)
        self.settings = {"fetch.delay": 0, "farm.workers": 1}
        self.env = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        self._quick_in = dict(self.env) if quick else None

    def command(self, *arguments, ranks=0):
        launcher = [BIN / "mpiexec", "-n", ranks] if ranks else []
        flags = [
            word for item in self.settings.items() for word in ("--set", "{}={}".format(*item))
        ]
        own = ["--config", self.config, "--store", self.store, *flags]
        return [str(word) for word in (*launcher, BIN / "refreshd", *own, *arguments)]

    def run(self, *arguments, status=0, ranks=0):
        command = self.command(*arguments, ranks=ranks)
        if self.env == self._quick_in and not ranks and self.settings.get("farm.workers") in (0, 1):
            command = ["farm.workers=0" if word == "farm.workers=1" else word for word in command]
            done = forked.run(command, self.folder, self.env, timeout=110)
        else:
            done = subprocess.run(
                command,
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=110,
            )
        assert "Traceback" not in done.stderr, done.stderr
        assert status is None or done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run("--json", *arguments, **options).stdout)

    def lines(self, *arguments):
        return [json.loads(line) for line in self.run(*arguments).stdout.splitlines()]

    def crawl(self, *arguments, **options):
        return self.json("crawl", *arguments, **options)

    def recrawl(self, *arguments, **options):
        return self.json("recrawl", *arguments, **options)

    def export(self):
        """The exported pages, by URL."""
        return {line["url"]: line for line in self.lines("export")}

    @contextlib.contextmanager
    def start(self, *arguments, ranks=0):
        """A command in the background; `.log()` is its standard error. Killed if it is left."""
        path = self.folder / f"log-{time.monotonic_ns()}"
        with path.open("w") as log:
            process = subprocess.Popen(
                self.command(*arguments, ranks=ranks),
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        process.log = path.read_text
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    @contextlib.contextmanager
    def daemon(self, *arguments, ranks=0):
        """A daemon that is up. On the way out it must stop cleanly, unless it has ended."""
        with self.start("run", *arguments, ranks=ranks) as process:
            wait_until(lambda: "running on" in process.log() or process.poll() is not None)
            assert process.poll() is None, process.log()
            yield process
            if process.poll() is None:
                process.terminate()
                assert process.wait(60) == 0, process.log()
                assert "Traceback" not in process.log(), process.log()

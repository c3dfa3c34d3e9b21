"""A user of the release: a folder with its settings and its store, the site, and a webhook."""

import contextlib
import hashlib
import json
import logging
import os
import signal
import sys
import tarfile
import tempfile
from importlib.metadata import entry_points
from pathlib import Path
from subprocess import CompletedProcess
from unittest import mock

from tests.crawling import Refreshd
from tests.promises.newspaper import HOST, publish
from tests.server import Server

RELEASE = Path(__file__).parents[1] / "fixtures" / "release-0.1.0"
SECRET = "a shared secret"
(_ENTRY,) = entry_points(group="console_scripts", name="refreshd")


def recorded(name):
    return json.loads((RELEASE / f"{name}.json").read_text("utf-8"))


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def call(*arguments, folder):
    """The command, in this process, which saves a second. For calls that end by themselves."""
    argv = ["refreshd", *map(str, arguments)]
    root, own = logging.getLogger(), logging.getLogger("refreshd")
    with contextlib.ExitStack() as stack:
        out, err = (
            stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(2)
        )
        stack.enter_context(mock.patch.multiple(sys, argv=argv, stdout=out, stderr=err))
        stack.enter_context(mock.patch.object(root, "handlers", []))
        stack.enter_context(mock.patch.dict(os.environ))
        stack.enter_context(contextlib.chdir(folder))
        for logger in (root, own):
            stack.callback(logger.setLevel, logger.level)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
            stack.callback(signal.signal, number, signal.getsignal(number))
        status = 0
        try:
            _ENTRY.load()()
        except SystemExit as end:
            status = end.code or 0
        out.seek(0), err.seek(0)
        return CompletedProcess(argv, status, out.read(), err.read())


class User(Refreshd):
    def __init__(self, folder, site, receiver):
        super().__init__(folder)
        self.site, self.receiver = site, receiver
        # Events outlast any date on which the tests are run.
        self.settings = {"fetch.delay": 0, "farm.workers": 0, "retention.events": "30000d"}
        self.config.write_text(
            f'[[sites]]\nhost = "{HOST}"\nproxy = "{site.url()}"\n'
            f'[[webhooks]]\nurl = "{receiver.url("/hook")}"\nsecret = "{SECRET}"\n'
        )
        publish(site)
        receiver["/hook"] = "accepted"

    def unpack_released_store(self):
        with tarfile.open(RELEASE / "store.tar.xz") as archive:
            for member in archive:
                path = self.store / member.name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())
        # The release names a progress file after the webhook's URL, whose port is new each time.
        (progress,) = (self.store / "webhooks").iterdir()
        digest = hashlib.sha256(json.dumps(self.receiver.url("/hook")).encode()).hexdigest()
        progress.rename(progress.with_name(digest[:16] + progress.name[16:]))

    def call(self, *arguments, status=0):
        done = call(*self.command(*arguments)[1:], folder=self.folder)
        assert status is None or done.returncode == status, (arguments, done.stderr)
        return done

    def read(self, *arguments):
        """The lines of JSON that a command prints."""
        return json_lines(self.call("--json", *arguments).stdout)

    def deliveries(self):
        return [json.loads(hit.body) for hit in self.receiver.log]


@contextlib.contextmanager
def new_user(folder):
    with Server() as site, Server() as receiver:
        yield User(folder, site, receiver)


@contextlib.contextmanager
def upgraded_user(folder):
    with new_user(folder) as user:
        user.unpack_released_store()
        yield user

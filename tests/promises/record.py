"""Writes tests/fixtures/release-0.1.0. What a release recorded is never recorded by a later one.

Run it with the Python of a checkout of that release (commit 2aeb613):

    RELEASE/.venv/bin/python -m tests.promises.record store contents interface
"""

import importlib
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import click

from refreshd.daemon import api
from tests.promises import contents, python_names, settings, usage
from tests.promises.newspaper import LAST_EDITION, SITE, publish
from tests.promises.user import RELEASE, new_user, upgraded_user
from tests.server import Reply

COMMIT = "2aeb613"
CHECKOUT = Path(api.__file__).resolve().parents[1]


def write(name, value):
    text = json.dumps(value, ensure_ascii=False, indent=1)
    (RELEASE / f"{name}.json").write_text(text + "\n", "utf-8")


def record_store(folder):
    with new_user(folder) as user:
        del user.settings["retention.events"]
        user.settings["farm.workers"] = 1
        publish(user.site, 0)
        user.crawl(f"{SITE}/")
        user.run("remove", f"{SITE}/auction")
        for edition in range(1, LAST_EDITION + 1):
            publish(user.site, edition)
            if edition == LAST_EDITION:
                user.receiver["/hook"] = Reply(status=503)  # so that a delivery is still owed
            user.recrawl("--all")
        with tarfile.open(RELEASE / "store.tar.xz", "w:xz") as archive:
            for path in sorted(filter(Path.is_file, user.store.rglob("*"))):
                member = tarfile.TarInfo(str(path.relative_to(user.store)))
                member.size = path.stat().st_size
                with path.open("rb") as file:
                    archive.addfile(member, file)


def record_contents(folder):
    with upgraded_user(folder) as user:
        write("contents", {reading.__name__: reading(user) for reading in contents.READINGS})


def _options(command):
    options = (each for each in command.params if isinstance(each, click.Option))
    return {
        name: "flag" if option.is_flag else list(getattr(option.type, "choices", ())) or "value"
        for option in options
        for name in option.opts
    }


def record_interface(folder):
    group = importlib.import_module("refreshd.daemon.cli.main").refreshd
    commands = {name: _options(group.get_command(None, name)) for name in group.list_commands(None)}
    answers = {}
    for part in usage.PARTS:
        (folder / part.__name__).mkdir()
        with upgraded_user(folder / part.__name__) as user:
            answers[part.__name__] = usage.shapes(part, user)
    interface = {
        "commands": {"": _options(group), **commands},
        "defaults": settings.documented_defaults(CHECKOUT / "config.toml"),
        "python": {name: python_names.describe(name) for name in python_names.PUBLIC},
        "answers": answers,
    }
    write("interface", interface)


if __name__ == "__main__":
    head = subprocess.check_output(["git", "-C", CHECKOUT, "rev-parse", "HEAD"], text=True)
    if not head.startswith(COMMIT):
        sys.exit(f"{CHECKOUT} is not a checkout of {COMMIT}")
    for part in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[f"record_{part}"](Path(scratch))

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from refreshd.daemon.demo.newsroom import PageKind
from refreshd.daemon.demo.tally import KindTally, Tally
from refreshd.daemon.demo.view import progress_for

REFRESHD = Path(sys.executable).with_name("refreshd")


@contextmanager
def demo(folder, *arguments):
    (folder / "tmp").mkdir()
    with subprocess.Popen(
        [REFRESHD, "demo", *arguments],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "tmp")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def read_until(stream, pattern):
    for line in stream:
        if found := re.search(pattern, line):
            return found
    pytest.fail(f"the demo ended without showing {pattern}")


def test_demo_serves_its_dashboard_sums_up_and_leaves_nothing_after_ctrl_c(tmp_path):
    (tmp_path / "config.toml").write_text('store = "mine"\nnot_a_setting = 1')
    with demo(tmp_path, "--stay", "--json", "--seconds=1") as process:
        dashboard = read_until(process.stderr, r"Dashboard +(\S+)")[1]
        read_until(process.stderr, r"^ *\d+ s( +[\d.]+ s){8}$")  # an interval for every kind
        with build_opener(ProxyHandler({})).open(dashboard, timeout=60) as page:
            assert "127.0.0.1" in page.read().decode()
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate()
    assert process.returncode == 0
    summary = json.loads(output)
    assert all(kind["visits"] >= kind["pages"] > 0 for kind in summary["kinds"])
    assert summary["false_changes"] == 0
    assert family
    assert not psutil.wait_procs(family, timeout=30)[1]
    assert {path.name for path in tmp_path.rglob("*")} == {"config.toml", "tmp"}


def test_demo_ends_by_itself(tmp_path):
    with demo(tmp_path, "--seconds=1", "--set", "farm.workers=0") as process:
        output, log = process.communicate()
    # On a busy machine the daemon is still starting by then.
    assert "False changes" in output if process.returncode == 0 else "made no request" in log
    assert not any((tmp_path / "tmp").iterdir())


def test_a_daemon_that_fails_is_named_in_one_line(tmp_path):
    with demo(tmp_path, "--stay", "--set", "refresh.policy=absent:Policy") as process:
        output, log = process.communicate()
    assert (process.returncode, output) == (1, "")
    assert re.fullmatch("refreshd: the demo's daemon stopped: .*absent.*", log.splitlines()[-1])
    assert not any((tmp_path / "tmp").iterdir())


def test_a_terminal_gets_one_table_redrawn_in_place(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    kinds = [KindTally(kind, 1, 2, 3, 4.5) for kind in PageKind if kind.is_page]
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "w", encoding="utf-8") as stream:
        progress = progress_for(stream, longest=30)
        for seconds in (1, 2):
            progress.show(Tally(seconds, 0, kinds, 0, 0, None, 0, 0, 0, 0))
        text = b""
        while text.count(b"\x1b[J") < 2:
            text += shown.read(4096)
    first, second, _ = text.decode().split("\x1b[J")
    height = first.count("\n")
    assert first.count("4.5 s") == len(kinds)
    assert second.startswith(f"\r\x1b[{height}A2 s")

import json
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from refreshd.daemon.config.settings import Settings, WebSettings
from refreshd.daemon.errors import RefreshdError, UsageError
from refreshd.daemon.web.server import Dashboard


def dashboard(folder, listen):
    return Dashboard(Settings(store=str(folder), web=WebSettings(listen=listen)))


def exchange(url, target):
    with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=60) as connection:
        connection.sendall(b"GET %s HTTP/1.0\r\nHost: localhost\r\n\r\n" % target)
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    return int(head.split()[1]), body


def test_it_serves_past_an_idle_client_and_frees_its_port(fill, folder):
    served = dashboard(folder, "127.0.0.1:0")
    url = served.start()
    address = ("127.0.0.1", urlsplit(url).port)
    try:
        with socket.create_connection(address, timeout=60) as idle:
            idle.sendall(b"GET / HT")
            assert exchange(url, b"/healthz")[0] == 200
            for raw in (b"/search?q=\xff", b"/\xff", b"/?lang=%00", b"//x", b"/%ff%00", b"*"):
                assert exchange(url, raw)[0] < 500, raw
    finally:
        served.stop()
    served.stop()
    socket.create_server(address).close()


def test_a_busy_port_is_one_clear_line(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(RefreshdError, match=rf"^[^\n]*port {port}: Address already in use"):
            dashboard(folder, f"127.0.0.1:{port}").start()


def test_an_address_that_others_can_reach_needs_a_token(folder):
    with pytest.raises(UsageError, match=r"web\.token"):
        dashboard(folder, "0.0.0.0:0").start()


def test_serve_prints_its_url_and_ends_cleanly_on_sigterm(fill, folder, cli):
    fill.page("http://a.example/", ["نص"])
    program = [sys.executable, "-c", "from refreshd.daemon.cli.main import main; main()"]
    options = ["--config", cli.config, "--store", folder, "--listen", "127.0.0.1:0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*program, "serve", *options], text=True, **pipes) as process:
        try:
            _, body = exchange(process.stdout.readline(), b"/api/status")
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.communicate()[1], process.returncode) == ("", 0)
    assert json.loads(body)["totals"]["pages"] == 1

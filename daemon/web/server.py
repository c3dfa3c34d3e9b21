"""The dashboard's web server, on background threads."""

import logging
import os
import socket
import threading
from contextlib import ExitStack
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from ..config.meaning import is_loopback, split_listen
from ..config.settings import Settings
from ..errors import RefreshdError, UsageError
from .access import DEFAULT_LISTEN
from .acting.submitting import EditAlone
from .app import LARGEST_BODY, create_app
from .whereabouts import announcing

_STOP_WITHIN = 2
# A write holds its thread while it waits for the writer, a site or a channel.
_THREADS = 8


class Dashboard:
    def __init__(self, settings: Settings, edit_alone: EditAlone | None = None) -> None:
        self._settings, self._edit_alone = settings, edit_alone
        self._app: Flask | None = None
        self._announced = ExitStack()
        self._stopping = threading.Event()
        self._running: tuple[Any, threading.Thread] | None = None

    @property
    def is_serving(self) -> bool:
        return self._running is not None

    def configure(self, settings: Settings) -> None:
        """Take up all but [web], without dropping a request."""
        self._settings = settings
        if self._app:
            self._app.config["SETTINGS"] = settings

    def start(self) -> str:
        """Begin to serve, and return the dashboard's URL."""
        listen = self._settings.web.listen or DEFAULT_LISTEN
        host, port = split_listen(listen)
        if not self._settings.web.token and not is_loopback(host):
            raise UsageError(f"web.listen {listen} can be reached by others, so set web.token")
        app = self._app = create_app(self._settings, self._edit_alone)
        listener = _listen(host, port)
        # A browser opens more connections than there are threads, which is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        channels: dict[int, Any] = {}
        server = create_server(
            app,
            map=channels,
            sockets=[listener],
            ident="refreshd",
            channel_timeout=30,
            max_request_body_size=LARGEST_BODY,
            threads=_THREADS,
            max_request_header_size=65536,
        )
        self._stopping.clear()
        thread = threading.Thread(
            target=self._serve, args=(server, channels), name="dashboard", daemon=True
        )
        self._running = server, thread
        thread.start()
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/"
        self._announced.enter_context(announcing(self._settings.store, url))
        return url

    def stop(self) -> None:
        """Close the port and every connection. Does nothing if it is not serving."""
        self._announced.close()
        if self._running:
            (server, thread), self._running = self._running, None
            server.trigger.pull_trigger(self._stopping.set)
            thread.join(2 * _STOP_WITHIN)

    def _serve(self, server: Any, channels: dict[int, Any]) -> None:
        # waitress's own loop ends only on an exception. select() would fail on the high
        # descriptors of a busy crawler, hence poll().
        while not self._stopping.is_set():
            wasyncore.loop(timeout=1, map=channels, use_poll=True, count=1)
        server.task_dispatcher.shutdown(timeout=_STOP_WITHIN)
        wasyncore.close_all(channels)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", None) or 0
        cause = os.strerror(code) if code > 0 else "no such host"
        raise RefreshdError(
            f"cannot serve the dashboard on {host}, port {port}: {cause}; change web.listen"
        ) from error

"""The process that reads one document: an order on standard input, a finding on standard output."""

import gc
import os
import resource
import signal
import sys
import threading
import time
from contextlib import suppress

from msgspec import msgpack

from ...refresh.page.findings import Capture
from ...refresh.page.formats.documents import read_document
from .isolation import Order
from .ocr import Tesseract


class _Host:
    def __init__(self, order: Order) -> None:
        self._seconds = order.cpu_seconds
        self.recognise = Tesseract(order.body, order.ocr_pages).recognise

    def turn_page(self) -> None:
        # Nothing handles SIGPROF, so it ends the process even inside a native library.
        signal.setitimer(signal.ITIMER_PROF, self._seconds)


def _follow(parent: int) -> None:
    """A worker that is killed cannot end its reader."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    order = msgpack.decode(sys.stdin.buffer.read(), type=Order)
    threading.Thread(target=_follow, args=(order.parent,), daemon=True).start()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # It fails where the limit is lower already, and on macOS.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (order.memory, order.memory))
    # The process is short-lived, and collecting among millions of words takes a tenth of its time.
    gc.set_threshold(200_000)
    answer, sys.stdout = sys.stdout.buffer, sys.stderr
    host = _Host(order)
    host.turn_page()
    found = read_document(Capture(order.url, order.body, order.content_type), order.rules, host)
    answer.write(msgpack.encode(found))
    answer.flush()


if __name__ == "__main__":
    main()

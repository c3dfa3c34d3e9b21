"""A worker that misbehaves on request, for the farm's tests."""

import ctypes
import json
import os
import signal
import sys
import threading
import time
from pathlib import Path

import psutil

FLOOD_PAYLOAD = 100_000
FLOOD_COUNT = 300
LEAKED = []


def obey(link):
    """Echo every payload, except for the commands below."""
    while True:
        for payload in link.receive(60):
            command, _, argument = payload.partition(b" ")
            if action := COMMANDS.get(command):
                action(link, argument.decode())
            else:
                link.send(payload)


def fail_at_once(link):
    raise ValueError("no use\nat all")


def describe(link, _):
    listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    facts = {
        "pid": os.getpid(),
        "path": sys.path,
        "blas": os.environ.get("OPENBLAS_NUM_THREADS"),
        "main_thread": threading.current_thread() is threading.main_thread(),
        "trusted": link.trusted(),
        "listening": listening,
    }
    link.send(json.dumps(facts).encode())


def fail(link, _):
    link.send(b"x" * 1_500_000)
    raise ValueError("a bad page")


def crash(link, _):
    link.send(b"last words")
    os.kill(os.getpid(), signal.SIGKILL)


def hang(link, _):
    with link.working(0.1):
        time.sleep(600)


def hold_the_gil(link, _):
    link.send(b"holding")
    while True:
        ctypes.PyDLL(None).sleep(600)


def grow(link, _):
    ballast = b"x" * 150_000_000
    link.receive(60)
    return ballast


def leak(link, _):
    LEAKED.append(b"x" * 200_000_000)


def flood(link, progress):
    for number in range(FLOOD_COUNT):
        link.send(number.to_bytes(4) + bytes(FLOOD_PAYLOAD))
        with open(progress, "ab") as file:
            file.write(b".")


def await_thaw(link, verdict):
    """Freeze, and record whether the link is trusted in the first instant afterwards."""
    link.send(str(link.trusted()).encode())
    signal.raise_signal(signal.SIGSTOP)
    Path(verdict).write_text(str(link.trusted()))


COMMANDS = {
    b"describe": describe,
    b"raise": fail,
    b"crash": crash,
    b"hang": hang,
    b"hold": hold_the_gil,
    b"grow": grow,
    b"leak": leak,
    b"flood": flood,
    b"freeze": await_thaw,
}

"""Telling systemd how the service is doing, by the protocol of sd_notify(3)."""

import contextlib
import math
import os
import socket
import time
from collections.abc import Mapping

# systemd drops a datagram of more than 4 KiB whole.
_MAX_STATUS_BYTES = 1024


class Notifier:
    """Does nothing outside systemd, and never raises or blocks: the crawl matters more."""

    def __init__(self, environment: Mapping[str, str] = os.environ) -> None:
        address = environment.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        # WATCHDOG_PID is not checked. Under mpiexec it names the launcher, while the loop that
        # is worth watching runs in rank 0.
        period = environment.get("WATCHDOG_USEC", "")
        microseconds = int(period) if period.isdecimal() else 0
        self._pet_every = microseconds / 1e6 / 4 or math.inf
        self._next_pet = 0.0 if microseconds else math.inf
        self._status = ""

    def ready(self) -> None:
        """Start-up, or a reload, is complete."""
        self._send("READY=1")

    def status(self, text: str) -> None:
        """Set the line that `systemctl status` shows."""
        # A line break would start another assignment, and the text may quote a site.
        line = "".join(each if each.isprintable() else " " for each in text)
        line = line.encode()[:_MAX_STATUS_BYTES].decode(errors="ignore")
        if line != self._status and self._send(f"STATUS={line}"):
            self._status = line

    def reloading(self) -> None:
        """Follow this with `ready`, also when the new settings are refused."""
        self._send(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def watchdog(self) -> None:
        """Call on every turn of the loop. It sends four times in a watchdog period."""
        now = time.monotonic()
        if now >= self._next_pet and self._send("WATCHDOG=1"):
            self._next_pet = now + self._pet_every

    def _send(self, message: str) -> bool:
        if self._address:
            with (
                contextlib.suppress(OSError),
                socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel,
            ):
                channel.sendto(message.encode(), socket.MSG_DONTWAIT, self._address)
                return True
        return False

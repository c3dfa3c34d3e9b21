"""A local worker process: `python -m refreshd.mpi.child DESCRIPTOR ENTRY VERSION`."""

import socket
import sys

from .peer import MASTER, Peer
from .process import die_with_parent, exit_now, ignore_masters_signals
from .timing import FarmTimeouts
from .wire import Doorbell, SocketWire


class _Child(Peer):
    def _on_end(self, trouble: str | None) -> None:
        exit_now(1 if trouble else 0)


def main(descriptor: str, entry: str, version: str) -> None:
    ignore_masters_signals()
    die_with_parent()
    connection = socket.socket(fileno=int(descriptor))
    connection.set_inheritable(False)
    wire = SocketWire(Doorbell())
    wire.attach(MASTER, connection)
    _Child(wire, entry, version, FarmTimeouts()).serve()


if __name__ == "__main__":
    main(*sys.argv[1:])

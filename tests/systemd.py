"""A stand-in for the socket on which systemd hears from a service."""

import contextlib
import socket
import tempfile


class NotifySocket:
    def __init__(self, address=None):
        # Not under tmp_path, which may be too long for a socket's address.
        self._folder = tempfile.TemporaryDirectory()
        address = address or f"{self._folder.name}/notify"
        self.environment = {"NOTIFY_SOCKET": address}
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind("\0" + address[1:] if address.startswith("@") else address)
        self._socket.setblocking(False)
        self._messages = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.close()
        self._folder.cleanup()

    def messages(self):
        """All that has been heard so far."""
        with contextlib.suppress(BlockingIOError):
            while True:
                self._messages.append(self._socket.recv(4096).decode())
        return list(self._messages)

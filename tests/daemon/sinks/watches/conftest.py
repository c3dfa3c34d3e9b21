import email
import email.policy
import socket

import pytest
from aiosmtpd.controller import Controller

from refreshd.daemon.sinks import delivery
from refreshd.daemon.sinks.watches import pacing


class Mailbox:
    """A real SMTP server on loopback."""

    def __init__(self, port):
        self.port, self.mails, self.refusal = port, [], None
        self.url = f"mailto://127.0.0.1:{port}?from=desk@news.example&to=editor@news.example"

    async def handle_DATA(self, server, session, envelope):
        if self.refusal:
            return self.refusal
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    @property
    def subjects(self):
        return [str(mail["subject"]) for mail in self.mails]

    def body(self, number, form="plain"):
        return self.mails[number].get_body((form,)).get_content()


@pytest.fixture
def mailbox():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        box = Mailbox(free.getsockname()[1])
    smtp = Controller(box, "127.0.0.1", box.port, server_hostname="localhost", ready_timeout=60)
    smtp.start()
    yield box
    smtp.stop()


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(delivery, "POLL", 0.01)
    monkeypatch.setattr(delivery, "FIRST_RETRY", 0.01)
    monkeypatch.setattr(delivery, "LONGEST_RETRY", 0.05)
    monkeypatch.setattr(pacing, "QUIET", 0)

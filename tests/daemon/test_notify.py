import uuid

import pytest

from refreshd.daemon.notify import Notifier
from tests.systemd import NotifySocket


@pytest.fixture
def systemd():
    with NotifySocket() as listener:
        yield listener


def test_life_of_a_service_is_told_in_order(systemd):
    notifier = Notifier(systemd.environment)
    notifier.ready()
    notifier.reloading()
    notifier.ready()
    notifier.stopping()
    ready, reloading, ready_again, stopping = systemd.messages()
    assert (ready, ready_again, stopping) == ("READY=1", "READY=1", "STOPPING=1")
    assert reloading.startswith("RELOADING=1\nMONOTONIC_USEC=")


def test_abstract_address_is_reached():
    with NotifySocket(f"@{uuid.uuid4().hex}") as systemd:
        Notifier(systemd.environment).ready()
        assert systemd.messages() == ["READY=1"]


def test_status_is_one_bounded_line_and_is_not_repeated(systemd):
    notifier = Notifier(systemd.environment)
    for text in ["5 pages\nMAINPID=1", "5 pages\nMAINPID=1", "x" + "ص" * 5000]:
        notifier.status(text)
    assert systemd.messages() == ["STATUS=5 pages MAINPID=1", "STATUS=x" + "ص" * 511]


def test_watchdog_is_fed_sparingly_even_when_it_names_another_process(systemd):
    notifier = Notifier(systemd.environment | {"WATCHDOG_USEC": "900000000", "WATCHDOG_PID": "1"})
    for _ in range(5):
        notifier.watchdog()
    assert systemd.messages() == ["WATCHDOG=1"]


def test_watchdog_is_not_fed_unless_asked_for(systemd):
    Notifier(systemd.environment).watchdog()
    assert systemd.messages() == []


def test_status_that_found_no_listener_is_sent_again():
    address = f"@{uuid.uuid4().hex}"
    notifier = Notifier({"NOTIFY_SOCKET": address})
    notifier.status("waiting")
    with NotifySocket(address) as systemd:
        notifier.status("waiting")
        assert systemd.messages() == ["STATUS=waiting"]


def test_listener_that_does_not_read_blocks_nothing(systemd):
    notifier = Notifier(systemd.environment)
    for _ in range(2000):
        notifier.ready()
    assert 0 < len(systemd.messages()) < 2000

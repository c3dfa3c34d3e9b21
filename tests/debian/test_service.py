"""The units under a real systemd, installed by the commands of docs/service.md.

The tests share one emulated machine, whose console and journal go to console.log beside its disk.
"""

import json
import re
from urllib.parse import quote

import pytest

from tests.crawling import page, prose
from tests.debian import manual
from tests.debian.guest import until
from tests.debian.units import (
    CONFIG,
    DASHBOARD,
    SITE,
    STORE,
    Unit,
    api,
    ask,
    configure,
    publish,
    refreshd,
    stored_text,
)
from tests.refresh.page.formats.files import PARAGRAPHS, flow, image, pdf

pytestmark = pytest.mark.timeout(3600)

PLAIN, MPI, RECRAWL = "refreshd.service", "refreshd-mpi.service", "refreshd-recrawl.service"
TIMER = "refreshd-recrawl.timer"
# Ten would take minutes to start on one emulated processor.
RANKS = 3


def enable_only(guest, name):
    others = {PLAIN, MPI, TIMER} - {name}
    guest.run(f"systemctl disable --now --no-reload {' '.join(others)}")
    guest.run(f"systemctl enable --now --no-reload {name}")
    return Unit(guest, name)


@pytest.fixture(scope="module", params=[PLAIN, MPI], ids=["plain", "mpi"])
def enabled(guest, request):
    Unit(guest, MPI).adjust(f'Environment="MPIEXEC_OPTIONS=-n {RANKS}"')
    return enable_only(guest, request.param)


@pytest.fixture
def service(enabled):
    enabled.systemctl("start")
    yield enabled
    assert "Traceback" not in enabled.log()


def read_by(service, name, content):
    """The text that the service stores of a new file, which a reload makes its seed."""
    url = publish(service.guest, f"{service['InvocationID']}-{name}", content)
    configure(service.guest, url)
    reloads = service.log().count("were reloaded")
    service.systemctl("reload")
    until(lambda: service.log().count("were reloaded") > reloads)
    return stored_text(service.guest, url)


def assert_it_crawls(service):
    text = prose(service["InvocationID"])
    assert text in read_by(service, "news.html", page("خبر", text, prose(1), prose(2)))


def coordinator(service):
    return service.guest.run(f"cat {STORE}/writer.lock")


def test_it_is_ready_once_started_and_takes_the_manuals_commands(guest, service):
    assert ask(guest, "/healthz").startswith("HTTP/1.0 200")
    guest.run(manual.commands("Add a site").replace("https://news.example", SITE))
    assert prose("الرئيسية 0") in stored_text(guest, f"{SITE}/")
    until(lambda: re.match(r"[1-9]\d* pages; ([1-9]) of \1 workers", service["StatusText"]), 60)
    assert f"running on {STORE}" in service.log()


def test_it_reads_a_pdf_and_finds_it_by_a_lemma(guest, service):
    assert read_by(service, "decree.pdf", pdf([flow(PARAGRAPHS)])) == "\n".join(PARAGRAPHS)
    # The text has only the broken plural, which takes the lexicon.
    assert "decree.pdf" in json.dumps(api(guest, f"search?q={quote('سوق')}")["hits"])


def test_the_dashboard_answers(guest, service):
    for target in ("/", "/sites", "/changes", "/metrics", "/report?since=1d"):
        assert ask(guest, target).startswith("HTTP/1.0 200"), target


def test_open_gives_a_link_that_signs_in_once_and_the_token_allows_writes(guest, service):
    assert guest.run(f"stat -c '%U %a' {STORE}/web-token") == "refreshd 600"
    link = guest.run(manual.commands("Open the dashboard")).removeprefix(DASHBOARD)
    assert "Set-Cookie" in ask(guest, link)
    assert ask(guest, link).startswith("HTTP/1.0 403")
    resume = f"/api/sites/{SITE.removeprefix('http://')}/resume"
    token = f"Authorization: Bearer {guest.run(f'cat {STORE}/web-token')}"
    assert re.match("HTTP/1.0 40[13]", ask(guest, resume, method="POST"))
    assert ask(guest, resume, token, method="POST").startswith("HTTP/1.0 20")


def test_a_reload_with_a_bad_file_keeps_the_old_settings(guest, service):
    started = service["InvocationID"]
    guest.run(f"sed -i 's/^scope =/scoop =/' {CONFIG}")
    try:
        service.systemctl("reload")
        until(lambda: re.search("the old settings stay.*scoop", service.log()))
    finally:
        guest.run(f"sed -i 's/^scoop =/scope =/' {CONFIG}")
    until(lambda: service["ActiveState"] == "active")
    assert service["InvocationID"] == started


def test_every_process_is_confined(guest, service):
    for pid in service.processes():
        status = guest.run(f"cat /proc/{pid}/status")
        assert re.search(r"(?s)CapBnd:\s0+\n.*NoNewPrivs:\s1\nSeccomp:\s2\n", status)
        assert guest.run(f"stat -c %U /proc/{pid}") == "refreshd"
    # These are the user's own, so that only the unit's sandbox can stand in the way.
    guest.run("install -d -o refreshd /srv/own /home/own /tmp/own /dev/shm/own")
    ids = "-S $(id -u refreshd) -G $(id -g refreshd)"
    inside = f"nsenter -m -t {coordinator(service)} {ids}"
    guest.run(f"{inside} touch {STORE}/probe /tmp/probe; rm {STORE}/probe; test ! -e /tmp/probe")
    for probe in (
        "touch /srv/own/probe",
        "ls /home/own",
        "ls /tmp/own",
        "ls /proc/1",
        "ls /dev/vda",
    ):
        guest.run(f"nsenter {ids} {probe}")
        assert guest.attempt(f"{inside} {probe}").returncode, probe
    assert guest.attempt(f"sudo -u nobody ls {STORE}").returncode


def test_it_recovers_from_a_killed_worker(guest, service):
    started = service["InvocationID"]
    victim = next(pid for pid, command in service.processes().items() if "mpi.child" in command)
    guest.run(f"kill -KILL {victim}")
    until(lambda: "is lost" in service.log())
    assert_it_crawls(service)
    assert service["InvocationID"] == started


def test_it_is_restarted_after_a_kill(guest, service):
    started, old = service["InvocationID"], service.processes()
    guest.run(f"kill -KILL {coordinator(service)}")
    service.wait_for_restart(started)
    guest.run("\n".join(f"test ! -e /proc/{pid}" for pid in old))
    assert_it_crawls(service)


def test_the_watchdog_is_fed_and_restarts_it_when_it_freezes(guest, service):
    started, fed = service["InvocationID"], service["WatchdogTimestampMonotonic"]
    until(lambda: service["WatchdogTimestampMonotonic"] != fed)
    assert "Watchdog timeout" not in service.history()
    # All of it, since other ranks would give up on rank 0 before systemd does.
    service.systemctl("kill --signal=STOP")
    service.wait_for_restart(started)
    assert "Watchdog timeout (limit 2min)" in service.history()


def test_it_comes_back_after_a_reboot_with_its_copy(guest, service):
    before = api(guest, "changes?since=0")["changes"]
    assert before
    guest.reboot()
    until(lambda: service["ActiveState"] == "active")
    assert api(guest, "changes?since=0")["changes"][: len(before)] == before
    shutdown = guest.run(f"journalctl -b -1 -n 5 -o cat -u {service.name}")
    assert "Deactivated successfully" in shutdown
    assert_it_crawls(service)


def test_it_stops_cleanly(guest, service):
    service.systemctl("stop")
    assert (service["Result"], service["ExecMainStatus"]) == ("success", "0")
    assert "SIGKILL" not in guest.run(f"journalctl -n 8 -o cat -u {service.name}")


def test_a_wrong_setting_fails_the_start_and_is_not_tried_again(guest, enabled):
    guest.run(f"sed -i 's/^scope =/scoop =/' {CONFIG}")
    try:
        assert guest.attempt(f"systemctl restart {enabled.name}").returncode
        assert (enabled["SubState"], enabled["ExecMainStatus"]) == ("failed", "2")
        assert "scoop" in enabled.log()
    finally:
        guest.run(f"sed -i 's/^scoop =/scope =/' {CONFIG}")


def test_the_timer_crawls_on_the_hour_and_makes_up_for_a_run_that_it_missed(guest):
    # Or a run might wait for five minutes.
    guest.write(f"/etc/systemd/system/{TIMER}.d/override.conf", "[Timer]\nRandomizedDelaySec=1")
    guest.run("systemctl daemon-reload")
    enable_only(guest, TIMER)
    run = Unit(guest, RECRAWL)

    def crawls_after(name, cause):
        url, finished = publish(guest, name, page(name)), run.history().count("Finished")
        configure(guest, url)
        cause()
        until(lambda: run.history().count("Finished") > finished or run["Result"] != "success")
        assert run["Result"] == "success", run.history()
        assert prose(f"{name} 0") in refreshd(guest, "show", url, "--version", "1")

    def be_off_for_an_hour():
        guest.run(f"systemctl stop {TIMER}; date -s '+70 minutes'; systemctl start {TIMER}")

    crawls_after("hourly.html", lambda: guest.run("date -s '+70 minutes'"))
    crawls_after("missed.html", be_off_for_an_hour)
    refreshd(guest, "check")


def test_scans_and_scripted_pages_are_read_in_the_sandbox(guest):
    service = Unit(guest, PLAIN)
    guest.run(f"systemctl stop {TIMER}")
    guest.run(manual.commands("Read scans and pages that scripts fill"))
    # Emulated, Chromium cannot keep to its limits of time, which are no settings. The manual's
    # `pip install` would undo this.
    module = "/opt/refreshd/lib/*/site-packages/refreshd/daemon/browser/chromium.py"
    guest.run(f"sed -Ei 's/^(PAGE|START)_SECONDS = .*/\\1_SECONDS = 500.0/' {module}")
    service.systemctl("restart")
    assert "وزارة التجارة" in read_by(service, "scan.pdf", pdf([image(flow(PARAGRAPHS[:1]))]))
    script = f"document.body.innerHTML = {json.dumps(page('تطبيق'))}"
    shell = f'<!doctype html><body><div id="app"></div><script>{script}</script>'
    assert prose("تطبيق 0") in read_by(service, "app.html", shell)
    assert "without its sandbox" not in service.log()

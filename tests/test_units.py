"""The systemd units, as far as they can be checked without running systemd."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

UNITS = Path(__file__).parents[1] / "systemd"
SERVICES = ["refreshd.service", "refreshd-mpi.service", "refreshd-recrawl.service"]

needs_systemd = pytest.mark.skipif(
    not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed"
)


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


def lines(unit):
    return {line for line in (UNITS / unit).read_text().splitlines() if not line.startswith("#")}


@needs_systemd
def test_units_verify_without_a_warning():
    units = [UNITS / name for name in [*SERVICES, "refreshd-recrawl.timer"]]
    verified = analyze("verify", "--recursive-errors=no", *units)
    assert verified.returncode == 0, verified.stderr
    assert "refreshd" not in verified.stderr


@needs_systemd
@pytest.mark.parametrize("unit", SERVICES)
def test_service_scores_under_3_for_exposure(unit):
    report = analyze("security", "--offline=true", UNITS / unit)
    [score] = re.findall(r"Overall exposure level .*: ([\d.]+)", report.stdout)
    assert float(score) < 3


def test_mpi_unit_lets_rank_0_report_and_leaves_out_what_breaks_mpi():
    unit = lines("refreshd-mpi.service")
    assert {"Type=notify", "NotifyAccess=all", "KillMode=mixed", "Restart=always"} <= unit
    assert not [line for line in unit if re.search("ProcSubset|MemoryDeny|@ipc|HUP", line)]


@needs_systemd
def test_the_browser_drop_in_verifies_and_keeps_the_service_under_3(tmp_path):
    unit = Path(shutil.copy(UNITS / "refreshd.service", tmp_path))
    (tmp_path / "refreshd.service.d").mkdir()
    shutil.copy(UNITS / "browser.conf", tmp_path / "refreshd.service.d")
    verified = analyze("verify", "--recursive-errors=no", unit)
    assert verified.returncode == 0 and "refreshd" not in verified.stderr, verified.stderr
    report = analyze("security", "--offline=true", unit).stdout
    assert "may create user namespaces" in report
    assert float(re.findall(r"Overall exposure level .*: ([\d.]+)", report)[0]) < 3

import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.debian import image, manual
from tests.debian.guest import Guest
from tests.debian.units import serve_site
from tests.shared import ROOT


@pytest.fixture(scope="package")
def guest(tmp_path_factory):
    """A machine on which the working tree has been installed as the manual says."""
    if not (cache := os.environ.get("REFRESHD_TEST_DEBIAN")):
        pytest.skip(
            "run on request, as root on x86-64 Debian 12 with debootstrap and qemu-system-x86:"
            " REFRESHD_TEST_DEBIAN=/var/tmp/refreshd-debian pytest tests/debian"
        )
    folder = Path(cache).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    archive = tmp_path_factory.mktemp("guest") / "clone.tar"
    with tarfile.open(archive, "w") as clone:
        for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
            clone.add(ROOT / name, name)
    with Guest(image.build(folder), archive, console=folder / "console.log") as machine:
        machine.wait_for_boot()
        machine.run(f"mkdir {manual.CLONE}; tar -xf /dev/vdb -C {manual.CLONE}")
        machine.run(manual.commands("Install"))
        serve_site(machine)
        yield machine

"""A disk with a small Debian 12 on it, and all that docs/service.md would otherwise download."""

import hashlib
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from tests.shared import ROOT

SUITE = "bookworm"
SYSTEM = ("linux-image-cloud-amd64", "systemd-sysv", "dbus", "udev")
OF_THE_MANUAL = (
    "python3-venv",
    "sudo",
    "chromium",
    "libatomic1",
    "tesseract-ocr",
    "tesseract-ocr-ara",
)

_AGENT_UNIT = """
[Service]
ExecStart=/usr/bin/python3 /usr/local/lib/agent.py
Environment=HOME=/root LANG=C.UTF-8
Restart=on-failure
[Install]
WantedBy=multi-user.target
"""
_FILES = {
    "etc/hostname": "guest\n",
    "etc/hosts": "127.0.0.1 localhost\n127.0.1.1 guest\n",
    "etc/resolv.conf": "",
    "etc/fstab": "/dev/vda / ext4 defaults 0 0\n",
    "etc/pip.conf": "[global]\nno-index = true\nfind-links = /srv/wheels\n",
    "etc/systemd/system/agent.service": _AGENT_UNIT,
    "usr/local/lib/agent.py": Path(__file__).with_name("agent.py").read_text(),
}


def build(folder):
    """Makes `debian/` and a disk of it in the folder, unless they are there. Returns the disk."""
    tree = folder / "debian"
    packages = [*SYSTEM, *OF_THE_MANUAL]
    bootstrapped = folder / f"{_digest(packages)}.bootstrapped"
    if not bootstrapped.exists():
        shutil.rmtree(tree, ignore_errors=True)
        _run("debootstrap", "--variant=minbase", SUITE, tree, _mirror())
        # debootstrap's own --include cannot resolve Chromium's dependencies.
        install = ["apt-get", "install", "-qqy", "--no-install-recommends", *packages]
        _inside(tree, "DEBIAN_FRONTEND=noninteractive", *install)
        bootstrapped.touch()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needs = [
        *project["build-system"]["requires"],
        *project["project"]["dependencies"],
        *project["project"]["optional-dependencies"]["browser"],
    ]
    files = _FILES | {"srv/constraints.txt": (ROOT / "constraints.txt").read_text()}
    disk = folder / f"{_digest(packages, needs, files)}.img"
    if not disk.exists():
        for name, text in files.items():
            (tree / name).write_text(text)
        _install_dependencies(tree, needs)
        _inside(tree, "systemctl", "enable", "agent")
        _inside(tree, "apt-get", "clean")
        for old in folder.glob("*.img"):
            old.unlink()
        _run("mke2fs", "-qF", "-t", "ext4", "-d", tree, draft := folder / "draft.img", "6G")
        draft.rename(disk)
    return disk


def _digest(*inputs):
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]


def _mirror():
    query = ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.check_output(["apt-get", *query], text=True).split()
    assert mirrors, "apt knows no mirror of Debian: run `apt-get update`"
    return mirrors[0]


def _install_dependencies(tree, needs):
    """Under emulation this would take many minutes. The image has no compiler to help it."""
    download = ["download", "-q", "-d", tree / "srv/wheels", "-c", ROOT / "constraints.txt"]
    _run(sys.executable, "-m", "pip", *download, *needs)
    _inside(tree, "python3", "-m", "venv", "/opt/refreshd")
    _inside(tree, "/opt/refreshd/bin/pip", "install", "-q", "-c", "/srv/constraints.txt", *needs)


def _inside(tree, *command):
    _run("chroot", tree, "env", "-i", "PATH=/usr/sbin:/usr/bin", *command)


def _run(*command):
    subprocess.run(command, check=True)

"""An emulated machine with one processor and no network device, and a root shell in it."""

import base64
import json
import subprocess
import time
from pathlib import PurePosixPath


class Guest:
    """What it writes to the disk is thrown away. `archive` is its /dev/vdb."""

    def __init__(self, disk, archive, console):
        tree = disk.parent / "debian"
        kernel_options = "root=/dev/vda rw console=ttyS0 quiet systemd.journald.forward_to_console"
        self._qemu = subprocess.Popen(
            [
                *["qemu-system-x86_64", "-nodefaults", "-display", "none", "-nic", "none"],
                # The oldest processor that NumPy's wheels run on.
                *["-accel", "tcg", "-cpu", "Nehalem", "-smp", "1", "-m", "3G"],
                *["-kernel", tree / "vmlinuz", "-initrd", tree / "initrd.img"],
                *["-append", kernel_options, "-serial", f"file:{console}"],
                *["-drive", f"file={disk},format=raw,if=virtio,snapshot=on"],
                *["-drive", f"file={archive},format=raw,if=virtio,readonly=on"],
                *["-device", "virtio-rng", "-device", "virtio-serial"],
                *["-chardev", "stdio,id=agent,signal=off"],
                *["-device", "virtserialport,chardev=agent,name=agent"],
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._qemu.kill()
        self._qemu.communicate()

    def wait_for_boot(self):
        while self._receive() != "booted":
            pass

    def reboot(self):
        self._send("systemctl reboot")
        self.wait_for_boot()

    def attempt(self, script):
        self._send(script)
        return subprocess.CompletedProcess(script, *self._receive())

    def run(self, script):
        """Its output. Every command of it must succeed."""
        done = self.attempt(script)
        assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"
        return done.stdout.strip()

    def write(self, path, content):
        data = base64.b64encode(content.encode() if isinstance(content, str) else content).decode()
        self.run(f"mkdir -p {PurePosixPath(path).parent}; base64 -d > {path} <<< '{data}'")

    def _send(self, script):
        print(json.dumps(script), file=self._qemu.stdin, flush=True)

    def _receive(self):
        line = self._qemu.stdout.readline()
        assert line, "the emulator has ended"
        return json.loads(line)


def until(condition, seconds=600):
    """It asks seldom, since asking takes the guest's only processor."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(4)
    return result

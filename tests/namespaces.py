"""Machines made of network namespaces, joined by a bridge and by nothing else."""

import ctypes
import functools
import json
import os
import shutil
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

_CLONE_NEWNET = 0x40000000


@functools.cache
def _obstacle():
    if os.geteuid() != 0:
        return "network namespaces need root"
    if not (shutil.which("ip") and shutil.which("unshare")):
        return "network namespaces need ip and unshare"
    probe = "ip link add bridge0 type bridge && ip link add port0 type veth"
    tried = subprocess.run(["unshare", "-mnu", "sh", "-c", probe], capture_output=True, text=True)
    return tried.returncode and f"namespaces cannot be made here: {tried.stderr.strip()}"


def _ip(*arguments):
    return subprocess.run(["ip", *arguments], check=True, capture_output=True, text=True).stdout


class Cluster:
    """Machine i is named `vm{i}`, and has the address `address(i)` on eth0.

    The folders in `private` are empty on every machine but the first.
    """

    def __init__(self, folder, machines=3, private=()):
        if obstacle := _obstacle():
            pytest.skip(obstacle)
        self._prefix = f"refreshd-{uuid.uuid4().hex[:8]}-"
        self._machines = range(machines)
        hide = "".join(f"mount -t tmpfs none '{path}' && " for path in ["/dev/shm", *private])
        # Stands in for ssh, which mpiexec calls as `ssh -x HOST COMMAND`.
        self._ssh = folder / "ssh"
        self._ssh.write_text(
            "#!/bin/sh\n"
            "shift; number=$((${1##*.} - 1)); shift\n"
            f'[ $number = 0 ] || hide="{hide}"\n'
            f"exec ip netns exec {self._prefix}$number unshare -mu "
            'sh -c "hostname vm$number && $hide exec $*"\n'
        )
        self._ssh.chmod(0o755)

    def __enter__(self):
        try:
            self._build()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in ["switch", *self._machines]:
            subprocess.run(["ip", "netns", "del", self._name(name)], capture_output=True)

    def address(self, machine):
        return f"10.77.0.{machine + 1}"

    def on(self, machine):
        """What to put before a command to run it on that machine's network."""
        return ["ip", "netns", "exec", self._name(machine)]

    def call_on(self, machine, function):
        """Call it in a thread on that machine's network, where its sockets then stay."""

        def call():
            with open(f"/run/netns/{self._name(machine)}") as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), _CLONE_NEWNET) == 0
            return function()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(call).result()

    def launcher(self, mpiexec):
        """An mpiexec on the first machine that starts one rank on each."""
        hosts = ",".join(self.address(machine) for machine in self._machines)
        return [
            *self.on(0),
            *["unshare", "-u", "sh", "-c", 'hostname vm0 && exec "$@"', "sh"],
            *[mpiexec, "-launcher", "ssh", "-launcher-exec", self._ssh, "-iface", "eth0"],
            *["-genv", "UCX_TLS", "tcp,self", "-wdir", "/"],
            *["-hosts", hosts, "-n", len(self._machines)],
        ]

    def traffic(self, machine):
        """The bytes that have left and reached the machine."""
        [link] = json.loads(_ip("-n", self._name(machine), "-j", "-s", "link", "show", "eth0"))
        return link["stats64"]["tx"]["bytes"], link["stats64"]["rx"]["bytes"]

    def unplug(self, machine):
        """Drop the machine's packets silently: its own link stays up."""
        _ip("-n", self._name("switch"), "link", "set", f"port{machine}", "nomaster")

    def plug(self, machine):
        _ip("-n", self._name("switch"), "link", "set", f"port{machine}", "master", "bridge0")

    def _name(self, machine):
        return f"{self._prefix}{machine}"

    def _build(self):
        switch = self._name("switch")
        _ip("netns", "add", switch)
        _ip("-n", switch, "link", "add", "bridge0", "up", "type", "bridge")
        for machine in self._machines:
            name, port = self._name(machine), f"port{machine}"
            _ip("netns", "add", name)
            _ip(
                "-n",
                switch,
                "link",
                "add",
                port,
                "up",
                "type",
                "veth",
                "peer",
                "eth0",
                "netns",
                name,
            )
            _ip("-n", name, "address", "add", f"{self.address(machine)}/24", "dev", "eth0")
            _ip("-n", name, "link", "set", "eth0", "up")
            _ip("-n", name, "link", "set", "lo", "up")
            self.plug(machine)

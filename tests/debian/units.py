"""A unit of the guest's systemd, and a site in the guest for it to crawl."""

import json
import shlex

from tests.crawling import page
from tests.debian.guest import until

CONFIG, STORE = "/etc/refreshd/config.toml", "/var/lib/refreshd"
SITE, DASHBOARD = "http://127.0.0.1:8000", "http://127.0.0.1:8640"

_SITE_UNIT = """
[Service]
ExecStart=/usr/bin/python3 -m http.server --bind 127.0.0.1 --directory /srv/site 8000
StandardError=null
[Install]
WantedBy=multi-user.target
"""


class Unit:
    def __init__(self, guest, name):
        self.guest, self.name = guest, name

    def __getitem__(self, key):
        return self.guest.run(f"systemctl show --value -p {key} {self.name}")

    def systemctl(self, verb):
        self.guest.run(f"systemctl {verb} {self.name}")

    def adjust(self, *lines):
        """As `systemctl edit` does."""
        drop_in = "\n".join(["[Service]", *lines])
        self.guest.write(f"/etc/systemd/system/{self.name}.d/override.conf", drop_in)
        self.guest.run("systemctl daemon-reload")

    def log(self):
        """What its processes have said since it last started."""
        return self.guest.run(f"journalctl -qo cat _SYSTEMD_INVOCATION_ID={self['InvocationID']}")

    def history(self):
        """That of earlier starts too, and what systemd has said of them."""
        return self.guest.run(f"journalctl -qo cat -u {self.name}")

    def processes(self):
        """The command lines of its processes, by id."""
        listing = self.guest.run(
            f"for pid in $(< /sys/fs/cgroup{self['ControlGroup']}/cgroup.procs); do"
            ' echo "$pid $(tr "\\0" " " < /proc/$pid/cmdline)"; done'
        )
        return dict(line.partition(" ")[::2] for line in listing.splitlines())

    def wait_for_restart(self, invocation):
        until(lambda: self["InvocationID"] != invocation and self["ActiveState"] == "active")


def serve_site(guest):
    guest.write("/srv/site/index.html", page("الرئيسية"))
    guest.write("/etc/systemd/system/site.service", _SITE_UNIT)
    guest.run("systemctl enable --now site")


def publish(guest, name, content):
    guest.write(f"/srv/site/{name}", content)
    return f"{SITE}/{name}"


def configure(guest, *seeds):
    """Sets crawl.seeds, as an editor would."""
    guest.run(f"sed -i 's|^seeds = .*|seeds = {json.dumps(seeds)}|' {CONFIG}")


def refreshd(guest, *arguments):
    command = "cd / && sudo -u refreshd /opt/refreshd/bin/refreshd"
    return guest.run(f"{command} {shlex.join(arguments)}")


def ask(guest, target, *headers, method="GET"):
    """The dashboard's whole answer. Under emulation, bash starts much faster than a client."""
    lines = shlex.join([f"{method} {target} HTTP/1.0", "Host: 127.0.0.1:8640", *headers, ""])
    return guest.run(f"exec 3<> /dev/tcp/127.0.0.1/8640; printf '%s\\r\\n' {lines} >&3; cat <&3")


def api(guest, target):
    return json.loads(ask(guest, f"/api/{target}").partition("\n\n")[2])


def stored_text(guest, url):
    """Waits until the daemon has visited the URL."""

    def visited():
        found = api(guest, f"page?url={url}")
        return found if found.get("status", "queued") != "queued" else None

    found = until(visited)
    assert found["status"] == "stored", found
    return found["text"]

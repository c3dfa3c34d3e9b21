"""Runs in the guest: takes shell scripts from the host, a line of JSON each, and answers alike."""

import json
import subprocess

PORT = "/dev/virtio-ports/agent"


def main():
    with open(PORT, "r+b", buffering=0) as port, open(port.fileno(), closefd=False) as requests:

        def send(message):
            data = json.dumps(message).encode() + b"\n"
            while data:
                data = data[port.write(data) :]

        send("booted")
        for request in requests:
            done = subprocess.run(
                ["bash", "-e"],
                input=json.loads(request),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
            send([done.returncode, done.stdout, done.stderr])


if __name__ == "__main__":
    main()

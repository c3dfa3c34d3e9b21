"""A program for mpiexec. Rank 0 lends its farm to the test that listens at the given path."""

import os
import signal
import sys
import threading
from multiprocessing.connection import Client

from refreshd.mpi.farm import FarmError
from refreshd.mpi.launch import launched, meet_ranks, open_farm, release_ranks, serve_rank

ENTRY = os.environ.get("ENTRY", "tests.mpi.workers:obey")
VERSION = os.environ.get("VERSION", "1")
MAX_BYTES = int(os.environ.get("MAX_BYTES", 10**10))


def lend_farm(path):
    signals = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
        signal.signal(number, lambda number, _: signals.append(number))
    farm = open_farm(ENTRY, 2, MAX_BYTES, VERSION)
    test = Client(path)

    def forward():
        while True:
            try:
                farm.send(*test.recv())
            except (EOFError, OSError):
                return

    threading.Thread(target=forward, daemon=True).start()
    test.send((os.getpid(), farm.size, farm.fragile))
    while not {signal.SIGTERM, signal.SIGINT} & set(signals):
        if events := farm.poll(0.2):
            test.send(events)
        if signal.SIGUSR1 in signals:
            signals.remove(signal.SIGUSR1)
            test.send(["SIGUSR1"])
    farm.close(0, float(os.environ.get("DEADLINE", 30)))
    return 0


def main(argument):
    launch = launched()
    if launch and launch.rank > 0:
        return serve_rank(ENTRY, VERSION)
    status = 1
    try:
        meet_ranks()
        if argument.isdecimal():
            print("no use for a farm")
            status = int(argument)
        else:
            status = lend_farm(argument)
    except FarmError as error:
        print(f"refreshd: {error}", file=sys.stderr)
    finally:
        release_ranks(status)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

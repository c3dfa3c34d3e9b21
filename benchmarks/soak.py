"""The daemon against 200 loopback hosts, a fifth of them misbehaving. Exits 1 if a check fails.

Every host always has a page due, so a good host's pace should be one request per delay. The first
quarter of the run is warm-up; the second is compared with the last. Some hosts have a PDF, and the
daemon has a watch and a PostgreSQL sink.
"""

import argparse
import contextlib
import gzip
import itertools
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.outlets import Outlets, document, headline, open_outlets, report
from tests.crawling import Folder, page, prose
from tests.server import HANG, HANG_UP, Hit, Reply, Server, plain, redirect

ARTICLES = 14
# How far each measure may rise, and the share of its full pace that each good host must get.
GROWTH, PACE = 0.05, 0.9

_BOMB = gzip.compress(b" " * 2**23) * 128
_CHALLENGE = "<title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>"
FAULTS: list[Callable[[Hit], Reply]] = [
    lambda _: HANG,
    lambda _: HANG_UP,
    lambda _: Reply(page("بطيء"), drip=1),
    lambda _: Reply(page("بطيء"), drip_head=1),
    lambda _: Reply(page("مقطوع"), cut_at=900),
    lambda _: Reply(_BOMB, headers={"Content-Encoding": "gzip"}),
    lambda _: Reply(itertools.repeat(bytes(65536)), headers={"Content-Type": "video/mp4"}),
    lambda _: Reply("<html><body>" + "<div>" * 100_000),
    lambda _: Reply(status=500),
    lambda _: Reply(status=404),
    lambda _: Reply(status=429, headers={"Retry-After": "20"}),
    lambda _: Reply(_CHALLENGE, 403),
    lambda _: Reply(raw=b"HTTP/1.1 200 OK\r\n" + b"X: y\r\n" * 1000),
    lambda hit: redirect(hit.target),
    lambda hit: Reply(status=302, headers={"Location": "/", "Set-Cookie": f"c{hit.time}=1"}),
]


@dataclass(frozen=True)
class Sample:
    time: float
    coordinator_mb: float
    all_mb: float
    threads: int
    descriptors: int
    processes: int


def open_host(number: int, delay: float, fault: Callable[[Hit], Reply] | None) -> Server:
    """A host that misbehaves does so on half its requests, so that it is never given up on."""
    server, chance = Server(f"127.0.{8 + number // 250}.{1 + number % 250}"), random.Random(number)
    paths = [f"/news/{article}" for article in range(ARTICLES)]
    if number % 20 in (0, 1):
        paths[5] += ".pdf"

    def article(hit: Hit) -> Reply:
        if fault and chance.random() < 0.5:
            return fault(hit)
        name, index = server.url(hit.target), paths.index(hit.target)
        watched = index == 5 and number % 10 == 1
        # The first alert loads its libraries, and so has to come during warm-up.
        edition = int(hit.time / ((10 if watched else 30) * delay)) if index % 5 == 0 else 0
        title = headline((name, edition), watched)
        paragraphs = [prose(f"{name} {line}") for line in (*range(8), f"edition {edition}")]
        if name.endswith(".pdf"):
            return document(title, *paragraphs[-3:])
        return Reply(
            page(title, *paragraphs), headers={"ETag": f'"{edition}"'} if index % 2 else {}
        )

    server["/robots.txt"] = plain("User-agent: *\nDisallow: /private\n")
    server["/"] = page(prose(number, 6), links=paths)
    server.routes |= dict.fromkeys(paths, article)
    return server


def sample(daemon: psutil.Process) -> Sample:
    memory, threads, descriptors = [], 0, 0
    for process in (daemon, *daemon.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            memory.append(process.memory_info().rss / 1e6)
            threads += process.num_threads()
            descriptors += process.num_fds()
    return Sample(time.monotonic(), memory[0], sum(memory), threads, descriptors, len(memory))


def watch(daemon: subprocess.Popen[bytes], seconds: float) -> list[Sample]:
    process, samples, end = psutil.Process(daemon.pid), [], time.monotonic() + seconds
    while time.monotonic() < end:
        if daemon.poll() is not None:
            raise SystemExit(f"the daemon ended by itself, with status {daemon.returncode}")
        samples.append(sample(process))
        time.sleep(min(2, seconds / 100))
    return samples


def check_levels(samples: list[Sample]) -> Iterator[tuple[bool, str]]:
    size = len(samples) // 4
    quarters = [samples[start * size : (start + 1) * size] for start in range(4)]
    for name in ("coordinator_mb", "all_mb", "threads", "descriptors", "processes"):
        medians = [statistics.median(getattr(each, name) for each in part) for part in quarters]
        peak = max(getattr(each, name) for each in samples)
        figures = " ".join(f"{median:6.1f}" for median in medians)
        yield medians[3] <= medians[1] * (1 + GROWTH), f"{name:15}{figures}   peak {peak:.0f}"


def check_pace(
    good: list[Server], bad: list[Server], delay: float, began: float, ended: float
) -> Iterator[tuple[bool, str]]:
    warm = began + (ended - began) / 4
    counts = [sum(warm <= hit.time < ended for hit in server.log) for server in good]
    shares = [count * delay / (ended - warm) for count in counts]
    mean = statistics.mean(shares)
    yield (
        min(shares) >= PACE,
        f"good hosts got {mean:.1%} of full pace, the worst {min(shares):.1%}",
    )
    gap = min(min(server.gaps(), default=delay) for server in good + bad)
    yield gap >= delay, f"the least gap that any host saw was {gap:.3f} s, of {delay:g} s"
    tried = sum(any(hit.time >= warm for hit in server.log) for server in bad)
    yield tried == len(bad), f"{tried} of {len(bad)} misbehaving hosts were asked after warm-up"


def soak(
    folder: Path, hosts: int, seconds: float, delay: float, outlets: Outlets
) -> Iterator[tuple[bool, str]]:
    faults = itertools.cycle(FAULTS)
    good = [open_host(number, delay, None) for number in range(hosts) if number % 5]
    bad = [open_host(number, delay, next(faults)) for number in range(0, hosts, 5)]
    (folder / "config.toml").write_text(
        'store = "store"\n'
        f"crawl.seeds = {json.dumps([server.url() for server in good + bad])}\n"
        f"fetch.delay = {delay}\n"
        f"refresh = {{ min_interval = {4 * delay}, max_interval = {8 * delay},"
        f" fetches_per_day = {2 * 86400 * hosts / delay} }}\n{outlets.config}"
    )
    refreshd = [Path(sys.executable).with_name("refreshd"), "--config", folder / "config.toml"]
    env = {name: value for name, value in os.environ.items() if "_proxy" not in name.lower()}
    with (folder / "log").open("w") as log:
        daemon = subprocess.Popen([*refreshd, "run"], stderr=log, env=env)
    try:
        samples = watch(daemon, seconds)
    finally:
        daemon.terminate()
        status = daemon.wait(120)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    requests = sum(len(server.log) for server in good + bad)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{requests:,} requests in {seconds:.0f} s, on {cpu:.0f} s of CPU")
    print("Medians by quarter of the run, over all the daemon's processes:")
    yield from check_levels(samples)
    yield from check_pace(good, bad, delay, samples[0].time, samples[-1].time)
    tracebacks = (folder / "log").read_text().count("Traceback")
    yield status == tracebacks == 0, f"exit status {status}, and {tracebacks} tracebacks"
    checked = subprocess.run([*refreshd, "check"], capture_output=True, check=False).returncode
    yield checked == 0, f"`refreshd check` exits {checked}"
    read = sum(url.endswith(".pdf") for _, url in Folder(folder).events())
    yield read > 0, f"{read} versions of PDFs were stored"
    yield from outlets.checks(folder / "store")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--hosts", type=int, default=200)
    parser.add_argument("--delay", type=float, default=8, help="seconds; scale it with --minutes")
    parser.add_argument("--keep", type=Path, help="a new folder for the store and the log")
    options = parser.parse_args()
    # The servers alone need two descriptors a host.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 8 * options.hosts)), hard))
    with tempfile.TemporaryDirectory() as scratch, open_outlets() as outlets:
        if options.keep:
            options.keep.mkdir()
        folder = options.keep or Path(scratch)
        report(soak(folder, options.hosts, options.minutes * 60, options.delay, outlets))


if __name__ == "__main__":
    main()

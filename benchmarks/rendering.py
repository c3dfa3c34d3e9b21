"""CPU and memory of rendering a Vue page, and of learning that it need not be rendered again."""

import argparse
import contextlib
import queue
import time

import psutil

from refreshd.daemon.browser.renderer import Renderer
from refreshd.daemon.config.settings import CrawlSettings, FetchSettings, Settings
from refreshd.daemon.fetch.pool import FetchPool
from refreshd.daemon.fetch.records import Fetched, Lease, Request, Response
from tests.daemon.browser.portal import ending, open_portal
from tests.server import Server


def usage() -> tuple[float, int]:
    """CPU seconds of this process and all under it, and the memory of those under it."""
    seconds, memory = time.process_time(), 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:4])
            memory += process.memory_full_info().pss
    return seconds, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10)
    paths = [f"/news/{number}" for number in range(parser.parse_args().pages)]
    settings = Settings(crawl=CrawlSettings(render="always"), fetch=FetchSettings(delay=0))
    results: queue.SimpleQueue[Fetched] = queue.SimpleQueue()
    pool = FetchPool(settings, results.put, lambda: True)
    renderings: dict[str, bytes | None] = {}

    def visit(path: str, status: int) -> int:
        pool.submit(server.site, Request(0, server.url(path)))
        if not renderer.take_known(results.get(), renderings.get(path), results.put):
            raise SystemExit(renderer.obstacle(server.site))
        page = (fetched := results.get()).outcome
        if not isinstance(page, Response) or page.status != status:
            raise SystemExit(f"{path}: {page}")
        if status == 200 and ending(path).encode() not in page.body:
            raise SystemExit(f"{path} lacks its text")
        renderings[path] = page.rendering
        return fetched.requests

    with Server() as server, contextlib.closing(Renderer(pool, settings)) as renderer:
        open_portal(server, *paths)
        pool.lease(Lease(server.site, trusted=True), lambda _url: None)
        rounds = [("first", ["/"], 200), ("rendered", paths, 200), ("unchanged", paths, 304)]
        for name, pages, status in rounds:
            before = usage()[0]
            requests = sum(visit(path, status) for path in pages) / len(pages)
            after, memory = usage()
            cost = (after - before) / len(pages)
            print(f"{name:10}{cost:.3f} s of CPU, {requests:g} requests, {memory / 1e6:.0f} MB")


if __name__ == "__main__":
    main()

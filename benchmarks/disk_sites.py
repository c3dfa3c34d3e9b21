"""Sites of real pages for measuring disk, from those that share nothing to those that share all."""

import random
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from . import labelled_pages
from .corpus_pages import CORPUS, Change, Mould, Source, page_path, sources

Page = tuple[bytes, str]  # its body and encoding
Site = list[Page]

_FEWEST_SIBLINGS, _GROWN = 3, 30
_RUN = re.compile(r"(?<=>)[^<>]*[\u0621-\u064a][^<>]*(?=<)")
_WORD = re.compile(r"[\u0621-\u0652]+")


def unrelated() -> list[Site]:
    """All the saved pages on one host, three times over."""
    moulds = [Mould(source, len(sources())) for source in sources()]
    return [[_cast(mould, f"{host} {n}") for n, mould in enumerate(moulds)] for host in range(3)]


def siblings() -> list[Site]:
    """Each site of which several pages were saved, with just those pages."""
    return [
        [_cast(Mould(source, len(saved)), str(n)) for n, source in enumerate(saved)]
        for saved in _by_site([*sources(), *_labelled()])
    ]


def one_template() -> list[Site]:
    """Sites that are each made of one saved page, with other words in all its long runs of text."""
    arabic = [each for each in sources() if each.encoding == "utf-8" and _RUN.search(each.markup)]
    sites = []
    for source in arabic[::8]:
        markup = _cast(Mould(source, _GROWN), "")[0].decode(errors="surrogateescape")
        sites.append([_reworded(markup, f"{source.site} {n}") for n in range(_GROWN)])
    return sites


SAMPLES: dict[str, Callable[[], list[Site]]] = {
    "unrelated": unrelated,
    "siblings": siblings,
    "one-template": one_template,
}


@contextmanager
def serving(sites: list[Site]) -> Iterator[list[str]]:
    """Yields the URLs of all the pages. The hosts are 127.0.2.1, 127.0.2.2 and so on."""
    with ExitStack() as stack:
        urls = []
        for number, site in enumerate(sites, 1):
            routes = {page_path(n): page for n, page in enumerate(site)}
            server = ThreadingHTTPServer((f"127.0.2.{number}", 0), _handler(routes))
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            stack.callback(server.server_close)
            stack.callback(server.shutdown)
            urls += [f"http://127.0.2.{number}:{server.server_port}{path}" for path in routes]
        yield urls


def _handler(routes: dict[str, Page]) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body, encoding = routes.get(self.path, (b"", "utf-8"))
            self.send_response(200 if body else 404)
            self.send_header("Content-Type", f"text/html; charset={encoding}")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    return Handler


def _cast(mould: Mould, name: str) -> Page:
    return b"".join(mould.editions(name, Change.SAME_BYTES)[0]), mould.encoding


def _labelled() -> Iterator[Source]:
    for label in labelled_pages.labels():
        host = urlsplit(label["url"] or "").hostname
        if host and host != "web.archive.org":
            yield Source(host, labelled_pages.capture_of(label).body.decode(errors="replace"))


def _by_site(saved: list[Source]) -> list[list[Source]]:
    groups = defaultdict(list)
    for source in saved:
        groups[source.site].append(source)
    return [group for group in groups.values() if len(group) >= _FEWEST_SIBLINGS]


def _reworded(markup: str, seed: str) -> Page:
    chance, words = random.Random(seed), _running_text()

    def reword(run: re.Match[str]) -> str:
        count = len(_WORD.findall(run[0]))
        fresh = iter(words[(start := chance.randrange(len(words) - count)) : start + count])
        return _WORD.sub(lambda _: next(fresh), run[0]) if count >= 5 else run[0]

    return _RUN.sub(reword, markup).encode(errors="surrogateescape"), "utf-8"


@cache
def _running_text() -> list[str]:
    files = sorted((CORPUS / "text").glob("*.txt"))
    return [word for file in files for word in _WORD.findall(file.read_text("utf-8"))]

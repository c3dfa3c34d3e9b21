"""Sites of real pages for measuring disk, from those that share nothing to those that share all."""

import importlib
import random
import re
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from .corpus_pages import CORPUS, Change, Mould, Source, page_path, sources

Page = tuple[bytes, str]  # its body and encoding
Site = list[Page]

_FEWEST_SIBLINGS, _GROWN = 3, 100
_RUN = re.compile(r"(?<=>)[^<>]*[\u0621-\u064a][^<>]*(?=<)")
_NUMBER = re.compile(r"(?<![#\d])(?<!example/)\d{3,}")  # but for entities and links elsewhere
_WORD = re.compile(r"[\u0621-\u0652]+")


def unrelated() -> list[Site]:
    """All the saved pages on one host, three times over."""
    saved = sources()
    moulds = [Mould(source, len(saved)) for source in saved]
    return [[_cast(mould, f"{host} {n}") for n, mould in enumerate(moulds)] for host in range(3)]


def siblings() -> list[Site]:
    """Each Arabic site of which several pages were saved, with just those pages."""
    return [
        [_cast(Mould(source, len(saved)), str(n)) for n, source in enumerate(saved)]
        for saved in saved_sites()
    ]


def grown() -> list[Site]:
    """The same sites at full size. Whatever words and numbers their pages differ in are new."""
    sites = []
    for saved in saved_sites():
        markups = [_markup(source) for source in saved]
        pieces = [set(_RUN.findall(each) + _NUMBER.findall(each)) for each in markups]
        shared = set.intersection(*pieces)
        seeds = (f"{saved[0].site} {n}" for n in range(_GROWN))
        sites.append([_reworded(*each, shared, 1) for each in zip(cycle(markups), seeds)])
    return sites


def engines() -> list[Site]:
    """The articles of a real WordPress and a real MediaWiki."""
    sys.path.append(str(CORPUS.parent / "cms"))
    sites, opener = [], build_opener(ProxyHandler({}))
    for engine in importlib.import_module("sites").SITES.values():
        with tempfile.TemporaryDirectory() as folder, engine(Path(folder)) as site:
            pages = [opener.open(each.url).read().decode() for each in site.articles]
        sites.append([_cast(Mould(Source("127.0.0.1", each), len(pages)), "") for each in pages])
    return sites


def one_template() -> list[Site]:
    """Sites that are each made of one saved page, with other words in its longer runs of text."""
    return [
        [_reworded(markup, f"{number} {n}", set(_NUMBER.findall(markup)), 5) for n in range(_GROWN)]
        for number, markup in enumerate(map(_markup, _arabic()[::15]))
    ]


SAMPLES: dict[str, Callable[[], list[Site]]] = {
    "grown": grown,
    "engines": engines,
    "one-template": one_template,
    "siblings": siblings,
    "unrelated": unrelated,
}


def saved_sites() -> list[list[Source]]:
    groups = defaultdict(list)
    for source in _arabic():
        groups[source.site].append(source)
    return [group for group in groups.values() if len(group) >= _FEWEST_SIBLINGS]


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
    """Without the links in scripted attributes, which lead to pages that were not saved."""
    body = b"".join(mould.editions(name, Change.SAME_BYTES)[0])
    return re.sub(rb"(?i)\s(?:onclick|data-href)=", b" data-unused=", body), mould.encoding


def _arabic() -> list[Source]:
    return [each for each in sources() if each.encoding == "utf-8" and _RUN.search(each.markup)]


def _markup(source: Source) -> str:
    return _cast(Mould(source, _GROWN), "")[0].decode(errors="surrogateescape")


def _reworded(markup: str, seed: str, kept: set[str], fewest_words: int) -> Page:
    chance, words = random.Random(seed), _running_text()

    @cache  # what a page says twice, the new page does too
    def reword(run: str) -> str:
        count = len(_WORD.findall(run))
        fresh = iter(words[(start := chance.randrange(len(words) - count)) : start + count])
        return _WORD.sub(lambda _: next(fresh), run) if count >= fewest_words else run

    @cache
    def renumber(digits: str) -> str:
        return "".join(chance.choices("0123456789", k=len(digits)))

    markup = _RUN.sub(lambda run: run[0] if run[0] in kept else reword(run[0]), markup)
    markup = _NUMBER.sub(lambda run: run[0] if run[0] in kept else renumber(run[0]), markup)
    return markup.encode(errors="surrogateescape"), "utf-8"


@cache
def _running_text() -> list[str]:
    files = sorted((CORPUS / "text").glob("*.txt"))
    return [word for file in files for word in _WORD.findall(file.read_text("utf-8"))]

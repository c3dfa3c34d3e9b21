"""Saved pages, made into any number of distinct pages that each have a second edition."""

import csv
import html
import random
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache
from pathlib import Path

from refreshd.daemon.demo.newsroom import Newsroom

with warnings.catch_warnings(action="ignore"):  # it asks for SOCKS support, which is not needed
    import trafilatura

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
ELSEWHERE = "elsewhere.example"

_NEGATION = "\N{ARABIC LETTER LAM}\N{ARABIC LETTER ALEF}"
_MARKUP = re.compile(
    r"<!--.*?-->|<(script|style|title|textarea|noscript|template|svg)\b.*?</\1\s*>"
    r"""|<[a-z/!?](?:"[^"]*"|'[^']*'|[^>])*>""",
    re.DOTALL | re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"""(<(a|area|link|i?frame)\b[^>]*?\s(?:href|src)\s*=\s*)("[^"]*"|'[^']*'|[^\s>]+)""",
    re.IGNORECASE,
)
# Links that only a script follows, to a path on the site.
_SCRIPTED = re.compile(
    r"""(\sdata-href=["']|(?:window\.open\(|location(?:\.href)?\s*=)\s*')(?!https?:|#)([^"']+)"""
)
# These would send a crawler away from the page, or tell it not to keep the page.
_DIRECTIVE = re.compile(
    r"""<base\b[^>]*>|<meta\b[^>]*(?:http-equiv=["']?refresh|name=["']?robots)[^>]*>""",
    re.IGNORECASE,
)
_FILE = re.compile(r"\.(?:jpe?g|png|gif|svg|webp|pdf|mp[34]|zip|docx?)\b", re.IGNORECASE)


class Change(Enum):
    """How a page's second edition differs from its first, after its share in percent."""

    NOT_MODIFIED = 30, "answers 304"
    SAME_BYTES = 15, "repeats its bytes"
    TOKEN = 30, "differs in a token"
    SIDE_BOX = 20, "differs in a side box"
    TEXT = 5, "differs in its text"


@dataclass(frozen=True)
class Source:
    site: str
    markup: str
    encoding: str = "utf-8"


class Mould:
    """A source, cut at the places where the pages made from it differ."""

    def __init__(self, source: Source, pages_on_host: int) -> None:
        self.encoding = source.encoding
        self._pages_on_host = pages_on_host
        markup = _relinked(source, pages_on_host)
        passages = _content(markup)
        words = {word for text in passages.values() for word in text.split() if word.isalpha()}
        self._words = sorted(word for word in words if len(word) > 3) or _vocabulary()
        longest = sorted(passages, key=lambda place: -len(passages[place]))[:3]
        head = re.search(r"<head\b[^>]*>", markup, re.IGNORECASE)
        ends = [end.start() for end in re.finditer("</body", markup, re.IGNORECASE)]
        box = max(ends[-1], *passages, 0) if ends else len(markup)
        places = [min([head.end() if head else 0, *passages]), *passages, box]
        self._editable = [places.index(place, 1) for place in longest]
        cuts = zip([0, *places], [*places, None], strict=True)
        self._parts = [markup[a:b].encode(self.encoding, "surrogateescape") for a, b in cuts]

    @property
    def has_text(self) -> bool:
        return bool(self._editable)

    def editions(self, name: str, change: Change) -> tuple[list[bytes], list[bytes]]:
        """The two bodies of one page, each in pieces, most of which are shared with the mould."""
        chance = random.Random(name)
        words = (f" {chance.choice(self._words)}" for _ in self._parts[3:])
        first = [_token(chance), *words, self._side_box(chance)]
        second = first.copy()
        if change is Change.TOKEN:
            second[0] = _token(chance)
        elif change is Change.SIDE_BOX:
            second[-1] = self._side_box(chance)
        elif change is Change.TEXT:
            slot = chance.choice(self._editable)
            edits = [("", f" {_NEGATION}"), (" 50", " 500"), (" Reuters", " Bloomberg")]
            first[slot], second[slot] = (first[slot] + edit for edit in chance.choice(edits))
        return self._filled(first), self._filled(second)

    def _filled(self, slots: list[str]) -> list[bytes]:
        fillings = (slot.encode(self.encoding, "xmlcharrefreplace") for slot in [*slots, ""])
        return [piece for pair in zip(self._parts, fillings, strict=True) for piece in pair]

    def _side_box(self, chance: random.Random) -> str:
        items = "".join(
            f'<li><a href="{page_path(chance.randrange(self._pages_on_host))}">'
            f"{_sentence(chance, 7)}</a></li>"
            for _ in range(5)
        )
        heading = _newsroom().words.labels["most_read"]
        return f'<aside class="most-read"><h3>{heading}</h3><ul>{items}</ul></aside>'


def page_path(number: int) -> str:
    return f"/page/{number}"


def sources() -> list[Source]:
    """The saved pages but the saved error page, or generated ones where the corpus is absent."""
    if not CORPUS.is_dir():
        return [_generated(number) for number in range(60)]
    with open(CORPUS / "manifest.tsv", encoding="utf-8", newline="") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE))
    found = []
    for row in sorted(rows, key=lambda row: row["path"]):
        if re.fullmatch(r"pages/.*\.html", row["path"]) and row["kind"] != "404 page":
            site = re.sub(r"^pages/([a-z]{2}_)?|_\w+\.html$", "", row["path"])
            markup = (CORPUS / row["path"]).read_bytes().decode(row["encoding"], "surrogateescape")
            found.append(Source(site, markup, row["encoding"]))
    return found


def _relinked(source: Source, pages_on_host: int) -> str:
    """Links within the site lead to the host's pages, and no link names a real host."""

    def relink(found: re.Match[str]) -> str:
        reference = html.unescape(found[3].strip("\"' "))
        if re.match(r"#|$|(?!https?:)[a-z]+:", reference, re.IGNORECASE):
            return found[0]
        host = re.match(r"(?:https?:)?//([^/]*)", reference, re.IGNORECASE)
        inside = found[2].lower() == "a" and (not host or source.site in host[1])
        number = zlib.crc32(reference.encode(errors="replace"))
        if inside and not _FILE.search(reference):
            return f'{found[1]}"{page_path(number % pages_on_host)}"'
        return f'{found[1]}"https://{ELSEWHERE}/{number}"'

    def relink_scripted(found: re.Match[str]) -> str:
        return found[1] + page_path(zlib.crc32(found[2].encode(errors="replace")) % pages_on_host)

    markup = _SCRIPTED.sub(relink_scripted, _DIRECTIVE.sub("", source.markup))
    return _REFERENCE.sub(relink, markup)


def _content(markup: str) -> dict[int, str]:
    """The runs of text that trafilatura keeps and that occur once, by a place between two words."""
    kept = " ".join((trafilatura.extract(markup.encode(errors="replace").decode()) or "").split())
    runs = dict(_runs(markup))
    counts = Counter(runs.values())
    return {place: text for place, text in runs.items() if counts[text] == 1 and text in kept}


def _runs(markup: str) -> Iterator[tuple[int, str]]:
    start = 0
    for tag in _MARKUP.finditer(markup):
        words = list(re.finditer(r"\S+", markup[start : tag.start()]))
        if len(words) >= 4:
            text = html.unescape(markup[start : tag.start()])
            yield start + words[len(words) // 2 - 1].end(), " ".join(text.split())
        start = tag.end()


def _token(chance: random.Random) -> str:
    return f'<meta name="csrf-token" content="{chance.getrandbits(128):032x}">'


def _generated(number: int) -> Source:
    """An article in one of six templates, about as large and as linked as a real one."""
    site, own = random.Random(f"site {number // 10}"), random.Random(number)
    menu = "".join(f'<li><a href="/{n}">{_sentence(site, 2)}</a></li>' for n in range(120))
    script = ",".join(f"{site.getrandbits(64)}" for _ in range(3000))
    title = _sentence(own, 7)
    text = "".join(f"<p>{_sentence(own, 45)}.</p>\n" for _ in range(own.randint(6, 24)))
    return Source(
        "generated.example",
        f'<!doctype html><html lang="ar" dir="rtl"><head><meta charset="utf-8">'
        f"<title>{title}</title><script>var state=[{script}]</script></head>"
        f"<body><header><nav><ul>{menu}</ul></nav></header>"
        f'<div class="story-{number // 10}"><h1>{title}</h1>{text}</div>'
        f"<footer><p>{_sentence(site, 12)}</p></footer></body></html>",
    )


def _sentence(chance: random.Random, length: int) -> str:
    return " ".join(chance.choices(_vocabulary(), k=length))


@cache
def _newsroom() -> Newsroom:
    return Newsroom(seed=0)


@cache
def _vocabulary() -> list[str]:
    texts = (*_newsroom().words.stories, *_newsroom().words.pages)
    return [word for text in texts for word in " ".join(text.paragraphs).split() if word.isalpha()]

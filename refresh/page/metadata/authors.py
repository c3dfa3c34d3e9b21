"""Who wrote a page: those whom it declares, or else the byline nearest to its headline."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from selectolax.lexbor import LexborNode

from ...arabic.dates import MONTHS
from ...arabic.fold import tidy
from ..html.markup import Markup
from ..html.zones import Zone
from ..text.phrases import plain
from .cues import cues, plain_word
from .last_edit import last_edit
from .layout import Layout, names_of
from .linked_data import LinkedData
from .site_names import SiteNames

_META = (
    "citation_author author article:author og:article:author parsely-author sailthru.author "
    "dc.creator dcterms.creator byl og:author article:author_name cxenseparse:author"
)
_MARKED = (
    '[rel~="author"], [itemprop~="author"], [class*="uthor"], [class*="autor"], [class*="yline"], '
    '[class*="writer"], [class*="username"], a[href*="/author/"], a[href*="/authors/"], '
    'a[href*="/writer/"], a[href*="/writers/"]'
)
_NOT_THE_NAME = re.compile(
    r"authori[sz]|bio|desc|avatar|image|photo|job|role|position|social|date|label|credit"
)
_PART_END = re.compile(r"\s[-–—/]\s?|[|•·»›©(\[:@\n\t]|\s{3}|(?<=\w\w\w\w)\.\s")
_AND = re.compile(r"\s*[,;،؛&]\s*(?:and\s)?|\s(?:and|und|et|\N{ARABIC LETTER WAW})\s", re.I)
_SURNAME_FIRST = re.compile(r"^([A-Z][\w'-]+), ([A-Z][a-z]+(?: [A-Z]\.?)?)$")
_ADDRESS = re.compile(r"https?:|www\.|^/|\S@\S|[{}<>=]")
_ROLE = re.compile(
    r"\b(?:editor|writer|reporter|correspondent|contributor|manager|director|founder|ceo|cto"
    r"|staff|senior|specialist|analyst|phd|md|مراسل|محرر|كاتب|كاتبه|صحفي|باحث)\b"
)
_NOT_A_GIVEN_NAME = ("ال", "و")
_AUTHOR_NAME = re.compile(r"authors?(?!i[nstz])|autor(?!e[ls])|byline|writer|username")
_MAKER = re.compile(r"\b(?:developed|designed|powered|تصميم|برمجه|تطوير)\b")
_TOPIC_PATH = re.compile(r"/(?:categor(?:y|ies)|sections?|tags?)/")
_LISTING_TAGS = ("li", "tr", "dd", "dt")
_PIECE_END = re.compile(r"[|•·/](?=\s)|\s[-–]\s|(?<=\d)\W{0,3}\s(?=\D)")
_LONGEST_LINE = 200
_MOST_WORDS = 6
_MOST_NAMES = 20
_MOST_MARKED = 40
_UNDER_HEADLINE, _FAR = 5, 50


def author_of(markup: Markup, data: LinkedData, layout: Layout, site: SiteNames) -> str | None:
    """A site that names itself is the author only where no one else is."""
    fallback = None
    for names in _credits(markup, data, layout):
        if people := [name for name in names if name not in site]:
            return "; ".join(list({plain(name): name for name in people}.values())[:_MOST_NAMES])
        fallback = fallback or next(iter(names), None)
    return fallback


def _credits(markup: Markup, data: LinkedData, layout: Layout) -> Iterator[list[str]]:
    """A byline in words comes first: the declared author is often just the account that posted."""
    declared = [_declared(data.texts("author") or data.texts("creator"))]
    declared += (
        _declared(markup.meta.get(name, "").splitlines())
        for name in _META.split()
        if name in markup.meta
    )
    if plain(markup.meta.get("twitter:label1", "")) in cues("by"):
        declared.append(_declared([markup.meta.get("twitter:data1", "")]))
    said = set(plain(" ".join(name for names in declared for name in names)).split())
    for rank, names in _bylines(layout, _UNDER_HEADLINE):
        if rank <= _UNDER_HEADLINE and " " in names[0] and plain(names[0]).split()[-1] not in said:
            yield names
        break
    yield from declared
    if layout.blocks:
        found = [*_marked(markup, layout), *_bylines(layout, _FAR)]
        yield from (names for _, names in sorted(found, key=lambda each: each[0]))
    if not layout.is_hub:
        yield _names_in(last_edit(layout).who, strictly=False)


def _declared(values: Iterable[str]) -> list[str]:
    names = []
    for value in values:
        text = _without_label(tidy(value[:_LONGEST_LINE]))[0]
        if any(map(str.isalpha, text)) and not (
            _ADDRESS.search(text) or _MAKER.search(plain(text))
        ):
            parts = _split(_PART_END.split(_SURNAME_FIRST.sub(r"\2 \1", text))[0])
            names += [name for name in parts if plain(name) not in cues("not_names")]
    return [name for name in names if name.count(" ") < 2 * _MOST_WORDS]


def _marked(markup: Markup, layout: Layout) -> Iterator[tuple[float, list[str]]]:
    """The names in elements that are called an author's, each with how unlikely it is."""
    by_line: dict[int, tuple[float, list[str]]] = {}
    nodes = {node.mem_id: node for node in markup.tree.css(_MARKED)[:_MOST_MARKED]}
    outer = {parent for node in nodes.values() for parent in _ancestors(node)}
    for key, node in nodes.items():
        attributes = node.attributes
        is_declared = "author" in f"{attributes.get('rel')} {attributes.get('itemprop')}"
        if node.tag in ("body", "html", "link", "article", "img"):
            continue
        if (
            not is_declared
            and _NOT_THE_NAME.search(names_of(node))
            and "name" not in names_of(node)
        ):
            continue
        if not is_declared and node.tag != "a" and not _AUTHOR_NAME.search(names_of(node)):
            continue
        if (link := node.css_first("a[href]")) and _TOPIC_PATH.search(link.attrs.get("href") or ""):
            continue
        named = node.css_first('[itemprop="name"]') or node
        text = named.attrs.get("content") or named.text(separator="\n")[: 5 * _LONGEST_LINE]
        if not (names := _names_in(text, strictly=not is_declared and node.tag != "a")):
            continue
        place = layout.place(node)
        distance = layout.distance(place.index)
        if place.is_foreign or place.zone is Zone.IGNORED:
            continue
        if distance is None:
            is_own = layout.is_own(place.index) and layout.is_in_article(place.index)
            if not is_own or layout.blocks[place.index].box.tag in _LISTING_TAGS:
                continue
            distance = _FAR
        rank = distance + 10 * (not layout.is_own(place.index)) + 1.5 * (key in outer)
        known = by_line.get(place.index)
        if known and known[0] == rank and node.tag == "a":
            known[1].extend(names)
        elif not known or rank < known[0]:
            by_line[place.index] = (rank, names)
    yield from by_line.values()


def _ancestors(node: LexborNode | None) -> Iterator[int]:
    for _ in range(5):
        if node and (node := node.parent):
            yield node.mem_id


def _bylines(layout: Layout, within: int) -> Iterator[tuple[float, list[str]]]:
    """The names after a word such as "by", at the start of a line or of one of its parts."""
    for index, block in layout.margins:
        if (distance := layout.distance(index) or 0) >= within:
            return
        if block.size > _LONGEST_LINE or (block.is_link and not block.parts and block.is_heading):
            continue
        parts = block.parts or (block.text,)
        following = layout.blocks[index + 1].text if index + 1 < len(layout.blocks) else ""
        pieces = [each for part in parts for each in _PIECE_END.split(part)]
        for number, piece in enumerate(pieces):
            rest, is_labelled = _without_label(piece)
            if is_labelled and not (block.text.endswith(".") and block.text.count(" ") > 9):
                text = "\n".join([rest, *pieces[number + 1 :]]).strip() or following
                if (names := _names_in(text, strictly=True)) and layout.is_own(index):
                    # In a list or a table it may be the author of a book that is reviewed.
                    is_listed = block.box.tag in _LISTING_TAGS
                    yield distance + 1 + _UNDER_HEADLINE * is_listed, names
                    break


def _without_label(text: str) -> tuple[str, bool]:
    words = text.replace(":", ": ", 1).replace("/", "/ ", 1).split(maxsplit=3)
    if not words or plain_word(words[0][:20]) not in _label_openings():
        return text, False
    for count in range(min(3, len(words)), 0, -1):
        if (label := " ".join(plain_word(word[:20]) for word in words[:count])) in cues("by"):
            rest = " ".join(words[count:])
            is_set_off = words[count - 1][-1] in ":/" or not rest[:1].isalpha()
            is_noun = label in cues("by_or_noun") and rest.startswith(_NOT_A_GIVEN_NAME)
            if is_set_off or not (label in cues("ambiguous_by") or is_noun):
                return rest.lstrip(":-–—/ \N{ARABIC TATWEEL}"), True
    return text, False


@cache
def _label_openings() -> frozenset[str]:
    return frozenset(label.split()[0] for label in cues("by"))


def _names_in(text: str, strictly: bool) -> list[str]:
    """Those with which a byline opens. Held `strictly`, Latin names must have capitals."""
    lines = [line for line in map(tidy, text.split("\n")) if line][:12]
    joined = ""
    for line in lines:
        line = _without_label(line if joined else line.lstrip(",، "))[0]
        if joined and not (_AND.match(f" {line} ") or _AND.search(f"{joined} ", len(joined) - 4)):
            break
        joined = f"{joined} {line}".strip()
    names = []
    for part in _split(_PART_END.split(joined)[0]):
        name = _opening_name(part)
        words = name.split()
        is_name = 0 < len(words) <= _MOST_WORDS and len(name) > 1 and not _ADDRESS.search(name)
        if strictly and len(words) > 1:
            is_name &= all(not w.islower() or w in cues("particles") for w in words)
        if not is_name:
            break
        names.append(name)
        if name != part:
            break
    return names


def _opening_name(text: str) -> str:
    words = text.split()
    for count, word in enumerate(words):
        folded = plain_word(word[:40])
        starts_date = folded in MONTHS and "".join(words[count + 1 : count + 2])[:1].isdigit()
        if not folded or folded in cues("not_names") or folded[0].isdigit() or starts_date:
            return " ".join(words[:count]).strip(" ,.-")
    return text


def _split(text: str) -> list[str]:
    """Several names, up to the job title that may follow one."""
    parts = [part.strip(" -") for part in _AND.split(text) if part.strip(" -")]
    if len(parts) == 2 and " " not in parts[0] and " " not in parts[1]:
        return [text.strip()]
    others = (
        n for n, part in enumerate(parts) if n and (" " not in part or _ROLE.search(plain(part)))
    )
    return parts[: next(others, None)]

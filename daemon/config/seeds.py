"""Seeds files: a list of addresses, a spreadsheet with a column of them, or OPML."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from ...refresh.arabic.fold import without_direction_marks
from ...refresh.page.formats.loose_xml import tags
from ...refresh.urls.parsing import parse_seed
from .seed_table import DELIMITERS, SeedEntry, is_heading, looks_like_url, table_entries, unwrapped
from .seed_workbook import sheet_lines
from .text_file import read_bytes, text_of

_BULLET = re.compile("^(?:[-*\N{BULLET}\N{EN DASH}]|\\d+ ?[.)-])\\s+")
# Between two addresses, or between an address and a note, but not inside a path or query.
_GAP = re.compile("[,;\N{ARABIC COMMA}]{0,9}\\s+|[,;\N{ARABIC COMMA}](?=https?://)")
_OPML = re.compile(r"(?:^|>)[ \t]*<opml[\s>]", re.IGNORECASE | re.MULTILINE)
_FEED_SCHEME = re.compile(r"^feed:(?://|(?=(h)ttp))")  # as some feed readers export
_SITE_ONLY = re.compile(r"(?:\w+://)?[^/?]*|.*/")


class SeedList(Struct, frozen=True):
    seeds: tuple[str, ...]
    problems: tuple[str, ...]


def read_seeds(path: str | Path) -> SeedList:
    """The file's seeds, once each, and a line on each bad one. Raises UsageError if unreadable."""
    seeds: dict[str, None] = {}
    problems = []
    for place, entry in _entries(path):
        try:
            seeds[_seed(entry)] = None
        except ValueError as error:
            problems.append(f"{path}: {place} {entry.line}: skipped {_shown(entry.text)}: {error}")
    if not seeds and not problems:
        problems.append(f"{path} holds no seeds")
    return SeedList(tuple(seeds), tuple(problems))


def _entries(path: str | Path) -> Iterator[tuple[str, SeedEntry]]:
    """Each entry, with what its number counts."""
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        for name, lines in sheet_lines(data, path).items():
            entries = _line_entries(lines, is_sheet=True, delimiters="\t")
            if any(looks_like_url(entry.text) for entry in entries):  # else a sheet of notes
                yield from ((f"sheet {name!r}, row", entry) for entry in entries)
        return
    text = text_of(data, path)
    if _OPML.search(text):
        entries = _outline_entries(text)
    else:
        entries = _line_entries(text.split("\n"), Path(path).suffix.lower() in (".csv", ".tsv"))
    yield from (("line", entry) for entry in entries)


def _line_entries(
    lines: list[str], is_sheet: bool, delimiters: str = DELIMITERS
) -> list[SeedEntry]:
    lines = [_uncommented(without_direction_marks(line)) for line in lines]
    return table_entries(lines, is_sheet, delimiters) or list(_list_entries(lines))


def _outline_entries(text: str) -> Iterator[SeedEntry]:
    """Both the site and the feed of each subscription: the feed may be on another host."""
    line, counted = 1, 0
    for tag in tags(text):
        line, counted = line + text.count("\n", counted, tag.start), tag.start
        attributes = tag.attributes() if tag.name == "outline" else {}
        for name in ("htmlurl", "xmlurl", "url"):
            if address := without_direction_marks(attributes.get(name, "")).strip():
                yield SeedEntry(
                    line, _FEED_SCHEME.sub(lambda found: "" if found[1] else "http://", address)
                )


def _uncommented(line: str) -> str:
    # A spreadsheet's first column may be headed "#".
    cells = re.split("[,;\t]", line)
    heads_columns = cells[0] == "#" and any(map(is_heading, cells))
    return "" if unwrapped(line).startswith("#") and not heads_columns else line


def _list_entries(lines: list[str]) -> Iterator[SeedEntry]:
    texts = [unwrapped(_BULLET.sub("", re.split(r"\s#", line)[0].strip())) for line in lines]
    # What stands above a heading is a title, unless it may be an address.
    preamble = list(takewhile(lambda text: "." not in text and "/" not in text, texts))
    start = max((n for n, text in enumerate(preamble) if is_heading(text)), default=0)
    for number, text in enumerate(texts[start:], start + 1):
        if not text or is_heading(text):
            continue
        words = [word for word in map(unwrapped, _GAP.split(text)) if word]
        addresses = [word for word in words if looks_like_url(word)]
        if not addresses or not _plainly(words, addresses):
            yield SeedEntry(number, text, "it holds a space; write %20, or put # before a note")
        else:
            yield from (SeedEntry(number, address) for address in addresses)


def _plainly(words: list[str], addresses: list[str]) -> bool:
    """Whether the other words are a note, and not the rest of an address with a space in it."""
    if words == addresses:
        return True
    if words[-1] == addresses[-1]:
        return "://" in words[-1]
    return len(addresses) == 1 and words[0] == addresses[0] and _ends_there(words[0], words[1])


def _ends_there(address: str, following: str) -> bool:
    return bool(_SITE_ONLY.fullmatch(address)) or following in ("-", "|") or following[0] == "("


def _seed(entry: SeedEntry) -> str:
    if re.search("[\x00-\x08\x0e-\x1f]", entry.text):
        raise ValueError("it holds a control character")
    if "://" not in entry.text and not any(map(looks_like_url, entry.text.split()[:1])):
        raise ValueError("not a web address")
    if entry.doubt:
        raise ValueError(entry.doubt)
    return parse_seed(entry.text)


def _shown(text: str) -> str:
    before, _, after = text.rpartition("@")
    if ":" in before:  # a password, which may hold anything
        text = "".join(before.partition("://")[:2]) + after if "://" in before else after
    return repr(text if len(text) <= 80 else text[:77] + "...")

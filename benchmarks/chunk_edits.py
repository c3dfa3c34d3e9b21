"""Long pages of several shapes, and single edits of them, to count the chunks that change."""

import random
from collections.abc import Callable, Iterator

from refreshd.refresh.page.findings import Block, BlockType
from refreshd.refresh.page.text.chunks import split_page

Lines = list[tuple[str, Block]]

PARAGRAPH = Block(BlockType.PARAGRAPH)
ROW = Block(BlockType.TABLE_ROW, table=1)
HEADER = Block(BlockType.TABLE_ROW, table=1, header=True)
_LETTERS = [
    chr(code) for code in range(ord("\N{ARABIC LETTER BEH}"), ord("\N{ARABIC LETTER GHAIN}"))
]


def words(chance: random.Random, count: int) -> str:
    return " ".join("".join(chance.choices(_LETTERS, k=chance.randint(2, 7))) for _ in range(count))


def sentences(chance: random.Random, count: int) -> str:
    stops = chance.choices("...!\N{ARABIC QUESTION MARK}", k=count)
    return " ".join(words(chance, chance.randint(6, 30)) + stop for stop in stops)


def _line(chance: random.Random, like: Block) -> tuple[str, Block]:
    if like.table:
        return " | ".join(words(chance, chance.randint(1, 4)) for _ in range(4)), like
    if like.type is BlockType.HEADING:
        return words(chance, 4), Block(BlockType.HEADING, chance.randint(2, 4))
    return sentences(chance, chance.randint(1, 5)), PARAGRAPH


def _sections(chance: random.Random) -> Lines:
    kinds = chance.choices([PARAGRAPH, Block(BlockType.HEADING)], [5, 1], k=40)
    return [_line(chance, kind) for kind in kinds]


SHAPES: dict[str, Callable[[random.Random], Lines]] = {
    "no headings": lambda chance: [_line(chance, PARAGRAPH) for _ in range(40)],
    "sections": _sections,
    "table": lambda chance: [("a | b | c | d", HEADER), *(_line(chance, ROW) for _ in range(150))],
    "one paragraph": lambda chance: [(sentences(chance, 100), PARAGRAPH)],
    "long paragraphs": lambda chance: [
        (sentences(chance, chance.randint(7, 14)), PARAGRAPH) for _ in range(10)
    ],
    "no punctuation": lambda chance: [(words(chance, 1000), PARAGRAPH)],
}


def edited(chance: random.Random, lines: Lines) -> Lines:
    """A word, a sentence or a short line is put in, taken out or reworded. A header is left."""
    at = chance.choice([n for n, (_, block) in enumerate(lines) if not block.header])
    text, block = lines[at]
    taken, put = chance.choice([(0, 1), (1, 0), (1, 1)])
    if chance.random() < 0.5:
        parts, new = text.split(" "), words(chance, 1)
    elif len(text) <= 1000:
        return [*lines[:at], *[_line(chance, block)] * put, *lines[at + taken :]]
    elif ". " in text:
        parts = text.replace(". ", ".\n").replace("! ", "!\n").split("\n")
        parts = [p for part in parts for p in part.replace("؟ ", "؟\n").split("\n")]
        new = sentences(chance, 1)
    else:
        parts, new = text.split(" "), words(chance, 3)
    place = chance.randrange(len(parts))
    parts[place : place + taken] = [new] * put
    return [*lines[:at], (" ".join(parts), block), *lines[at + 1 :]]


def chunk_ids(lines: Lines) -> set[str]:
    return {chunk.id for chunk in split_page(1, [t for t, _ in lines], [b for _, b in lines])}


def ids_changed_on(chance: random.Random, lines: Lines, edits: int) -> Iterator[int]:
    """For each edit, the ids that came or those that went, whichever are more."""
    before = chunk_ids(lines)
    for _ in range(edits):
        after = chunk_ids(edited(chance, lines))
        yield max(len(after - before), len(before - after))


def ids_changed(shape: str, seed: int, pages: int, edits: int) -> Iterator[int]:
    chance = random.Random(f"{shape} {seed}")
    for _ in range(pages):
        yield from ids_changed_on(chance, SHAPES[shape](chance), edits)

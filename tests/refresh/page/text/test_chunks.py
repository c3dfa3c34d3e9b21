import random
import statistics

import pytest
from xxhash import xxh3_64_hexdigest

from benchmarks.chunk_edits import (
    HEADER,
    PARAGRAPH,
    ROW,
    SHAPES,
    chunk_ids,
    ids_changed,
    sentences,
    words,
)
from refreshd.refresh.page.findings import Block, BlockType
from refreshd.refresh.page.text.chunks import split_page


def split(lines, size=1000, page_id=1):
    return split_page(page_id, [text for text, _ in lines], [block for _, block in lines], size)


def heading(text, level):
    return text, Block(BlockType.HEADING, level)


def made(shape):
    return SHAPES[shape](random.Random(1))


@pytest.mark.parametrize("shape", SHAPES)
def test_an_edit_changes_at_most_three_ids(shape):
    assert 1 <= max(ids_changed(shape, seed=1, pages=6, edits=15)) <= 3


@pytest.mark.parametrize("size", [100, 400, 1000])
@pytest.mark.parametrize("shape", SHAPES)
def test_chunks_are_of_about_the_size_and_hold_all_the_text_once(shape, size):
    lines = made(shape)
    texts = [chunk.text for chunk in split(lines, size)]
    assert max(map(len, texts)) <= 2 * size
    if shape == "table":
        header = f"{lines.pop(0)[0]}\n"
        assert all(text.startswith(header) for text in texts)
        texts = [text.removeprefix(header) for text in texts]
        assert "\n".join(texts) == "\n".join(text for text, _ in lines)
    assert " ".join(texts).split() == " ".join(text for text, _ in lines).split()
    assert size / 2 <= statistics.mean(map(len, texts)) <= 1.2 * size


def test_chunks_follow_the_headings_and_carry_their_path():
    lines = [
        ("lead", PARAGRAPH),
        *(heading("title", 1), heading("one", 2), ("a", PARAGRAPH)),
        *(heading("deep", 4), ("b", PARAGRAPH)),
        *(heading("two", 2), ("c", PARAGRAPH), heading("last", 3)),
    ]
    assert [(chunk.headings, chunk.text, chunk.lines) for chunk in split(lines)] == [
        ([], "lead", [0]),
        (["title", "one"], "title\none\na", [1, 2, 3]),
        (["title", "one", "deep"], "deep\nb", [4, 5]),
        (["title", "two"], "two\nc", [6, 7]),
        (["title", "two", "last"], "last", [8]),
    ]


def test_an_edited_heading_changes_one_id_and_the_paths_below_it():
    old, new = (split([heading(name, 1), *made("no headings")]) for name in ("old", "new"))
    assert [a.id == b.id for a, b in zip(old, new, strict=True)] == [False] + [True] * len(old[1:])
    assert {tuple(chunk.headings) for chunk in new} == {("new",)}


def test_an_edited_header_changes_the_ids_of_its_table_alone():
    before = [*made("no headings"), heading("table", 2)]
    rows = made("table")[1:]
    old, new = (chunk_ids([*before, (header, HEADER), *rows]) for header in ("a | b", "a | c"))
    assert old & new == chunk_ids(before[:-1])


def test_a_long_row_is_whole_and_only_its_own_table_has_its_header():
    long = f"x | {sentences(random.Random(1), 30)}"
    other = Block(BlockType.TABLE_ROW, table=2)
    lines = [("a | b", HEADER), (long, ROW), (long, ROW), (long, other)]
    assert [chunk.text for chunk in split(lines)] == [f"a | b\n{long}", f"a | b\n{long}", long]


def test_a_header_that_is_not_marked_is_repeated_without_the_title_above_it():
    rows = [(f"service {n} | {n}", ROW) for n in range(200)]
    first, *rest = split([("Fees", ROW), ("Service | Fee", ROW), *rows])
    assert first.text.startswith("Fees\nService | Fee\nservice 0 | 0\n")
    assert {chunk.text.partition("\n")[0] for chunk in rest} == {"Service | Fee"}


def test_a_section_that_fits_is_one_chunk():
    section = [heading("h", 2), ("a" * 490, PARAGRAPH), ("b" * 490, PARAGRAPH)]
    assert [chunk.lines for chunk in split(section * 2)] == [[0, 1, 2], [3, 4, 5]]


def test_rows_after_a_heading_within_a_table_have_its_header():
    lines = [("a | b", HEADER), ("1 | 2", ROW), heading("more", 3), ("3 | 4", ROW)]
    assert [(c.text, c.lines) for c in split(lines)][1] == ("more\na | b\n3 | 4", [2, 0, 3])


def test_only_a_long_paragraph_is_split_and_at_the_end_of_a_sentence():
    lines = made("no headings")
    assert {line for c in split(lines) for line in c.text.split("\n")} == {t for t, _ in lines}
    chance = random.Random(1)
    ends = [".", "؟", "!", ".»", "…"] * 20
    text = " ".join(f"{words(chance, 9)} د. {words(chance, 2)} 3.5 ق.م. عام{end}" for end in ends)
    chunks = split([(text, PARAGRAPH)], 200)
    assert len(chunks) > 20
    assert all(chunk.text.rstrip(".؟!»…").endswith("عام") for chunk in chunks)


@pytest.mark.parametrize(
    "lines",
    [
        [("the same | row", ROW)] * 1000,
        [("The same sentence. " * 1000, PARAGRAPH)],
        [("بِ" * 5000, PARAGRAPH)],
        [("-" * 5000, PARAGRAPH)],
        [("a | b", HEADER)] * 1000,
        [heading("title", 2)] * 1000,
    ],
)
def test_repeated_text_is_cut_to_size_under_ids_of_its_own(lines):
    chunks = split(lines)
    assert len({chunk.id for chunk in chunks}) == len(chunks) > 3
    assert max(len(chunk.text) for chunk in chunks) <= 2020
    assert not any(chunk.text.startswith("\N{ARABIC KASRA}") for chunk in chunks)
    assert {chunk.id for chunk in chunks}.isdisjoint(c.id for c in split(lines, page_id=2))


def test_a_page_without_blocks_is_paragraphs_and_one_without_text_has_no_chunks():
    assert [chunk.text for chunk in split_page(1, ["a", "b"], [])] == ["a\nb"]
    assert split_page(1, [], []) == split_page(1, [""], []) == []


def test_ids_stay_the_same_from_release_to_release():
    """Or every user would have to embed everything again."""
    ids = sorted(each for shape in SHAPES for each in chunk_ids(made(shape)))
    assert xxh3_64_hexdigest("".join(ids).encode()) == "954624a6253cb685"

import pytest

from refreshd.refresh.page.findings import Block, BlockType
from refreshd.refresh.page.text.cells import join_cells, split_cells
from tests.refresh.page.pages import SAYINGS, STORY, Watched, article, read


def table(*rows):
    return f"<table>{''.join(f'<tr>{row}' for row in rows)}</table>"


def rows_of(html):
    return [split_cells(text) for text in read(article(inside=html)).passages[1 + len(STORY) :]]


def test_each_passage_knows_its_part():
    inside = (
        f"<h3>أقوال</h3><blockquote><p>{SAYINGS[0]}</p></blockquote>"
        f"<ol><li>{SAYINGS[1]}<ul><li><p>{SAYINGS[2]}</p></ul></ol>"
        f"<figure><img src=a.jpg><figcaption>{SAYINGS[3]}</figcaption></figure>"
        "<pre><code>a = 1\nb = 2</code></pre>"
        + table("<th>العملة<th>السعر", "<th>يورو<td>3.41")
        + table("<td>دولار<td>3.1")
    )
    document = read(article(STORY[:2], inside=inside))
    assert len(document.passages) == len(document.details.blocks)
    assert document.details.blocks == (
        Block(BlockType.HEADING, 1),
        *[Block(BlockType.PARAGRAPH)] * 2,
        Block(BlockType.HEADING, 3),
        Block(BlockType.QUOTE),
        Block(BlockType.LIST_ITEM, 1, ordered=True),
        Block(BlockType.LIST_ITEM, 2),
        Block(BlockType.CAPTION),
        *[Block(BlockType.CODE)] * 2,
        Block(BlockType.TABLE_ROW, table=1, header=True),
        Block(BlockType.TABLE_ROW, table=1),
        Block(BlockType.TABLE_ROW, table=2),
    )


def test_empty_and_spanned_cells_keep_figures_in_their_columns():
    html = table(
        "<th><th>A<th>B<th>C",
        "<td colspan=4>عنوان",
        "<td rowspan=2>س<td>1<td><td>",
        "<td colspan=2>2<td>3",
    )
    assert rows_of(html) == [["", *"ABC"], ["عنوان"], ["س", "1", "", ""], ["س", *"223"]]


def test_a_column_without_any_text_is_only_space():
    html = table("<td><img src=a><td colspan=2>س<td>1", "<td><td colspan=2>ص<td>2")
    assert rows_of(html) == [["س", "1"], ["ص", "2"]]


def test_absurd_spans_are_bounded():
    html = table("<td colspan=99999999 rowspan=99999999>س<td colspan=x>1", "<td rowspan=0>2")
    assert rows_of(html) == [["س", "1"], ["س", "2"]]


@pytest.mark.parametrize("cell", ["صباحا", "08:30"])
def test_a_cell_that_moves_to_another_column_is_a_change(cell):
    def page(cells):
        rows = ("<th>العيادة<th>الأحد<th>الاثنين", f"<td>الأسنان{cells}", "<td>العيون<td>09:15<td>")
        return article(inside=table(*rows))

    assert Watched(page(f"<td>{cell}<td>")).changes_to(page(f"<td><td>{cell}"))


@pytest.mark.parametrize("cells", [["a", "", ""], ["", "a | b", "|"], ["a|b", r"\|", r"x \\| y"]])
def test_cells_come_back_as_they_were_joined(cells):
    assert split_cells(join_cells(cells)) == cells

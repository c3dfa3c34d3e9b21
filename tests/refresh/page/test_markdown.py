import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from refreshd.refresh.page.findings import Block, BlockType
from refreshd.refresh.page.markdown import to_markdown

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def item(level, ordered=False):
    return Block(BlockType.LIST_ITEM, level, ordered=ordered)


def row(table, header=False):
    return Block(BlockType.TABLE_ROW, table=table, header=header)


def test_each_kind_of_block_is_written_as_itself():
    page = {
        "Fees": Block(BlockType.HEADING, 2),
        "Steps": Block(BlockType.HEADING, 3),
        "Apply": item(1, True),
        "online": item(2),
        "Pay": item(1, True),
        "Be early": Block(BlockType.QUOTE),
        "a = ```b```": Block(BlockType.CODE),
        "Service | Old | New": row(1, header=True),
        "Shop | | 50": row(1),
        "| 7": row(2),
    }
    assert to_markdown("Fees", list(page), list(page.values())) == (
        "# Fees\n\n### Steps\n\n1. Apply\n   - online\n2. Pay\n\n> Be early\n\n"
        "````\na = ```b```\n````\n\n"
        "| Service | Old | New |\n| --- | --- | --- |\n| Shop |  | 50 |\n\n"
        "|  |  |\n| --- | --- |\n|  | 7 |\n"
    )


def test_passages_without_blocks_are_paragraphs_under_the_title():
    assert to_markdown("عنوان", ["أول", "ثان"]) == "# عنوان\n\nأول\n\nثان\n"
    assert to_markdown(None, []) == ""


PIECES = [*"\\`*_[]()<>|~#-+=!&;:. a1م", "<script>", "&amp;", "![x](y)", "1. ", "---", "```"]


@pytest.mark.parametrize(
    "block",
    [Block(BlockType.PARAGRAPH), Block(BlockType.HEADING, 2), item(1), Block(BlockType.QUOTE)],
)
@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_crawled_text_stays_text(block, text):
    tokens = READER.parse(to_markdown(None, [text], [block]))
    (inline,) = (token for token in tokens if token.type == "inline")
    assert [(child.type, child.content) for child in inline.children] == [("text", text.strip())]

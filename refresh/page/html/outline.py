"""A page cut into blocks of text, and the boxes that hold them. Records only."""

import re

from msgspec import Struct
from pyarabic import araby
from selectolax.lexbor import LexborNode

from .zones import HEADINGS, ElementRole, Zone

# In characters; an Arabic word and its space take about six.
SENTENCE = 50
# Plain bits, as an enum's would slow the walk.
MEDIA, CONTROL, ICON = 1, 2, 4
_MARK = re.compile(f"[{araby.FATHATAN}-{araby.SUKUN}{araby.MINI_ALEF}{araby.TATWEEL}]")


def size_of(text: str) -> int:
    """Its characters but for vowel marks and tatweel, so that a text weighs the same with them."""
    return len(text) if text.isascii() else len(_MARK.sub("", text)) or 1


class Box(Struct, gc=False):
    """A block-level element, and the range of blocks in it."""

    tag: str
    node: LexborNode
    role: ElementRole
    path: int
    """A hash of the labels from the body down to here: alike for a template's like parts."""
    parent: "Box | None"
    start: int
    end: int = 0
    zone: Zone = Zone.BODY
    is_content: bool = False
    is_panel: bool = False
    """Whether it is what a tab or an accordion shows."""


class TextBlock(Struct, gc=False):
    """What will be one passage: a paragraph, a heading, a list item or a table's row."""

    text: str
    box: Box
    linked: int
    """How many of the text's characters are in links, as `size_of` counts them."""
    unlinked: int
    parts: tuple[str, ...] = ()
    """Where the text is several things side by side, as in a byline or a row, each of them."""
    datetime: str | None = None
    """The machine-readable value of a `<time>` in it."""
    is_figure: bool = False
    """Whether the markup calls it a price, a score or the like."""
    is_header: bool = False
    """Whether it is a row of a table's headings."""
    styled: ElementRole | None = None
    """Its first inline element, if it has no words outside such elements."""
    after: int = 0
    """What stands in it, or between it and the block before: `MEDIA`, `CONTROL` and `ICON`."""
    # These follow from the above. They are read too often to be properties.
    slot: int = 0
    size: int = 0
    is_link: bool = False
    is_heading: bool = False

    def __post_init__(self) -> None:
        self.slot = self.box.path
        self.size = size = self.linked + self.unlinked
        self.is_link = self.linked > 0.7 * size
        self.is_heading = self.box.tag in HEADINGS

    def rewrite(self, text: str) -> None:
        """Give it another text, of which the same share is linked."""
        size = size_of(text)
        self.linked = self.linked and self.linked * size // self.size
        self.text, self.unlinked = text, size - self.linked
        self.__post_init__()


class Outline(Struct, frozen=True):
    blocks: list[TextBlock]
    boxes: list[Box]
    """Those that hold text, inner ones first; the last is the body."""
    anchors: list[tuple[str, int]]
    """Each link as written, and the block that holds it or, if it has no text, comes next."""
    chosen: list[Box]
    """Those that the user's content selector names."""
    skimmed: set[int]
    """The paths of the menus that were taken as one block each."""
    counters: list[str]
    """The text of elements named as counters or clocks, which is in no block."""
    controls: list[tuple[str, Box, int]]
    """The id that a button or a link opens, the box that it is in, and the next block."""


def enclosing_article(box: Box | None) -> Box | None:
    """The nearest `<article>`, which may be the box itself."""
    while box and box.tag != "article":
        box = box.parent
    return box

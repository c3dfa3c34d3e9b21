"""Asking trafilatura about text that our own reading of a page leaves in doubt."""

import logging
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from functools import cache
from types import ModuleType

from ..html.markup import Markup
from ..html.outline import TextBlock

# trafilatura's time grows faster than a page does. Beyond these, doubtful text is simply kept.
MAX_CHARACTERS = 600_000
MAX_TAGS = 15_000
# Where it finds less text than this it returns all that there is, which is no opinion.
FEWEST_CHARACTERS = 250

_NOT_LETTERS = re.compile(r"\W+")
_PROBE = 60


def slots_kept(
    markup: Markup, blocks: Sequence[TextBlock], doubtful: Sequence[int]
) -> frozenset[int]:
    """The slots of the doubtful blocks that trafilatura takes for content."""
    tree = markup.tree.clone()
    tree.strip_tags(["script", "style", "svg"])
    html = tree.html or ""
    if len(html) > MAX_CHARACTERS or html.count("<") > MAX_TAGS:
        return frozenset(blocks[index].slot for index in doubtful)

    text = _trafilatura().extract(html, fast=True, include_comments=False) or ""
    lines = {_letters(line) for line in text.splitlines()}
    running = _letters(text)
    balance: Counter[int] = Counter()
    for index in doubtful:
        block = blocks[index]
        letters = _letters(block.text)
        # A few words may well occur in the text by chance, so those must be a line of their own.
        kept = letters in lines or (len(letters) > _PROBE / 2 and letters[:_PROBE] in running)
        balance[block.slot] += 3 * len(letters) if kept else -len(letters)
    return frozenset(slot for slot, weight in balance.items() if weight > 0)


@cache
def _trafilatura() -> ModuleType:
    """Takes half a second, which a worker that is never in doubt is spared."""
    # It warns of a SOCKS proxy that it cannot use, and of each page that gives it nothing.
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    with warnings.catch_warnings(action="ignore"):
        import trafilatura
    return trafilatura


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFC", text))

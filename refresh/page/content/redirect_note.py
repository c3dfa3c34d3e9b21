"""The line by which a wiki says that a page was reached under another of its names."""

from collections.abc import Sequence

from ...urls.names import page_name, words
from ..html.html_page import HtmlPage
from ..html.links import canonical
from ..html.outline import TextBlock
from ..text.text_forms import PassageForms

_NEAR_THE_TOP = 5
_LONGEST_WORDING = 40


def without_redirect_note(
    page: HtmlPage, blocks: Sequence[TextBlock], passages: list[PassageForms]
) -> list[PassageForms]:
    """The note is of the address and not of the page, whose text is the same under each name.

    It is a short line at the top, with a link, that spells out the name that was asked for, on
    a page whose canonical link gives another.
    """
    proper = canonical(page.markup, page.resolver)
    if not proper or proper == page.url:
        return passages
    asked = page_name(page.url)
    if not asked or page_name(proper) in ("", asked):
        return passages
    for passage in passages[:_NEAR_THE_TOP]:
        block, said = blocks[passage.block], words(passage.text)
        spelt_out = (
            f" {said}".endswith(f" {asked}") and 0 < len(said) - len(asked) <= _LONGEST_WORDING
        )
        if spelt_out and block.linked and block.unlinked and not block.is_heading:
            return [other for other in passages if other is not passage]
    return passages

"""A page's content in its stored and compared forms, and the digests that are made of them."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec import Struct
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from ...arabic.fold import fold_for_comparison, tidy, unspaced
from ...arabic.noise import mask_noise

_FIGURE = re.compile(r"[\W\d]*\d[\W\d]{2,}(?:\w{1,6}\W*){0,2}")


class PassageForms(Struct, frozen=True, gc=False):
    text: str
    compared: str
    """Empty where the passage is all noise."""
    slot: int = 0
    is_link: bool = False
    is_prose: bool = False
    is_peripheral: bool = False
    """Whether it stands apart from the running text, as a byline or an unnamed box does."""
    is_teaser: bool = False
    """Whether it is a link, once its stamp is masked."""
    block: int = 0
    """Which block of the content it was made of."""


def compared_form(written: str, tidied: str, masked: str, exact: bool) -> str:
    if exact:
        # Digests pass over plain spaces.
        return (written if masked == tidied else masked).replace(" ", "\t")
    return masked and fold_for_comparison(masked)


def read_line(written: str, exact: bool, after: str = "") -> PassageForms:
    """A passage that has no markup to go by. `after` is the one before it."""
    text = tidy(written)
    return PassageForms(text, compared_form(written, text, mask_noise(text, after), exact))


def text_digest(title: str, passages: Iterable[PassageForms], in_any_order: bool) -> bytes:
    counted = [passage for passage in passages if passage.compared]
    if in_any_order:
        compared = sorted(_with_their_figures([passage.compared for passage in counted]))
    else:
        # Links that follow one another are teasers, on whatever kind of page.
        compared = []
        for are_links, run in groupby(counted, key=lambda passage: passage.is_teaser):
            forms = [passage.compared for passage in run]
            compared += sorted(forms) if are_links else forms
    return xxh3_128_digest(unspaced(f"{title}\n{' '.join(compared)}").encode())


def _with_their_figures(compared: Sequence[str]) -> list[str]:
    """Ties each price to what it is the price of, or two that swap would pass for a reordering."""
    tied: list[str] = []
    for form in compared:
        if tied and len(form) < 30 and _FIGURE.fullmatch(form):
            tied[-1] += f" {form}"
        else:
            tied.append(form)
    return tied


def compared_digest(forms: Iterable[str]) -> int:
    return xxh3_64_intdigest(unspaced(" ".join(forms)).encode())


def short_digest(texts: Iterable[str]) -> int:
    return xxh3_64_intdigest("\n".join(texts).encode())

"""The two versions that are compared, and what is said of their difference."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from ..findings import Attachment, Details


class Reading(Struct, frozen=True):
    title: str | None
    published: str | None
    passages: Sequence[str]
    details: Details | None
    """None for a version that was stored without them."""


class EditKind(StrEnum):
    HEADLINE = "headline"
    FIGURES = "figures"
    NEGATION = "negation"
    QUOTATION = "quotation"
    ADDITION = "addition"
    DELETION = "deletion"
    WORDING = "wording"
    SPELLING = "spelling"
    METADATA = "metadata"


class FieldChange(Struct, frozen=True):
    old: str | tuple[Attachment, ...] | None
    new: str | tuple[Attachment, ...] | None


class Edit(Struct, frozen=True):
    fields: dict[str, FieldChange]
    edits: tuple[EditKind, ...]
    silent: bool
    """Whether an article's meaning changed, with no note to tell its readers."""

    @property
    def is_empty(self) -> bool:
        return not self.edits

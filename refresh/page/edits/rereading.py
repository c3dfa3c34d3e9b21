"""What may differ between two readings of a page though the page was not edited."""

from msgspec.structs import asdict, replace

from ..findings import Details
from .records import FieldChange

_NAMED = ("media_type", "author", "modified", "section", "description", "image", "attachments")


def field_values(details: Details | None, **others: str | None) -> dict[str, object]:
    details = details or Details()
    values = {name: getattr(details, name) for name in _NAMED}
    return others | values | {"tags": "; ".join(details.tags), "licence": details.licence}


def differing(old: dict, new: dict) -> dict[str, FieldChange]:
    """Between two results of `field_values`. Unlike an edit, a first value counts."""
    pairs = {name: (old[name] or None, new[name] or None) for name in new}
    return {name: FieldChange(*pair) for name, pair in pairs.items() if pair[0] != pair[1]}


def amended(old: Details | None, new: Details) -> Details:
    """The new details, with the old value of any that is missing, so that a later edit is seen."""
    # An opt-out that is missing has been lifted.
    known = asdict(replace(old or new, opt_outs=new.opt_outs, tdm_allowed=new.tdm_allowed)).items()
    return replace(new, **{name: value for name, value in known if not getattr(new, name)})

"""`refreshd compare`: whether two saved pages count as a change."""

from typing import TYPE_CHECKING, Any

import click

from ...errors import UsageError
from ..invocation import Invocation, common_options
from ..terminal import say, say_json

if TYPE_CHECKING:
    from ....refresh.arabic.reduction import Reduction
    from ....refresh.page.comparison import Comparison

_MOST_SHOWN = 40


@click.command("compare")
@click.argument("old")
@click.argument("new")
@click.option("--url", help="Where they came from; selects [[sites]] rules.")
@click.option("--content-type", metavar="TYPE", help="The Content-Type header of both.")
@common_options
def command(
    invocation: Invocation, old: str, new: str, url: str | None, content_type: str | None
) -> None:
    """Say whether NEW would be a new version of a page saved as OLD, and what was masked."""
    from ....refresh.page.comparison import compare
    from ..saved_page import address_of, read_capture, rules_for

    if old == new == "-":
        raise UsageError("only one of OLD and NEW can be standard input")
    settings, address = invocation.settings, address_of(url)
    before, after = (read_capture(file, address, content_type, settings) for file in (old, new))
    found = compare(before, after, rules_for(settings, address))
    divergence = _divergence(found, settings.refresh.reduction)
    edit = _edit(found)
    if invocation.json:
        fields = ("added", "removed", "masked", "new_links", "refused")
        details = {name: getattr(found, name) for name in fields}
        say_json({"changed": found.changed, "divergence": divergence, **details, **edit})
    else:
        _describe(found, divergence, edit)


def _edit(found: "Comparison") -> dict[str, Any]:
    """What a `changed` event would say of it."""
    from msgspec import to_builtins

    from ....refresh.page.edits.describe import Edit, Reading, describe_edit
    from ....refresh.page.text.passages import passage_keys, revise

    old, new = found.old, found.new
    if old is None or new is None:
        return to_builtins(Edit({}, (), False))
    old_keys, new_keys = (passage_keys(each.compared, each.passages) for each in (old, new))
    revised = revise(old.passages, old_keys, new.passages, new_keys)
    before = Reading(old.title, old.published, old.passages, old.details)
    after = Reading(new.title, new.published, revised, new.details)
    return to_builtins(describe_edit(before, after, new.kind))


def _shown(value: str | list[dict[str, str]]) -> str:
    return value if isinstance(value, str) else " ".join(each["url"] for each in value)


def _divergence(found: "Comparison", reduction: "Reduction") -> float:
    """Exact, where the crawler has an estimate; like that, above zero for any change."""
    from ....refresh.arabic.reduction import shingles

    if found.old is None or found.new is None:
        return float(found.changed)
    old, new = (
        shingles(filter(None, document.compared), reduction, document.language)
        for document in (found.old, found.new)
    )
    return max(len(old ^ new), 1) / max(len(old | new), 1)


def _describe(found: "Comparison", divergence: float, edit: dict[str, Any]) -> None:
    if found.refused:
        say(f"no change, and the old copy stays: {found.refused}")
    else:
        say(f"changed (divergence {divergence:.2g})" if found.changed else "no change")
    if edit["edits"]:
        say(f"edits: {', '.join(edit['edits'])}{' (silent)' if edit['silent'] else ''}")
    for name, change in edit["fields"].items():
        say(f"{name}: {_shown(change['old'])} -> {_shown(change['new'])}")
    for sign, passages in (("-", found.removed), ("+", found.added)):
        for passage in passages:
            say(f"{sign} {passage}")
    reason = None
    for masked in found.masked[:_MOST_SHOWN]:
        if masked.reason != reason:
            say(f"masked ({(reason := masked.reason)}):")
        for sign, text in (("-", masked.old), ("+", masked.new)):
            if text:
                say(f"  {sign} {text}")
    if len(found.masked) > _MOST_SHOWN:
        say(f"and {len(found.masked) - _MOST_SHOWN} more masked; --json lists them all")
    for link in found.new_links:
        say(f"new link: {link}")

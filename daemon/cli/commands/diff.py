"""`refreshd diff`: what changed between two versions of a page, word by word."""

import os
from typing import TYPE_CHECKING

import click

from ....refresh.urls.display import display_url
from ..invocation import Invocation, common_options
from ..terminal import printable, say, say_json

if TYPE_CHECKING:
    from ...api import Diff, Span

# The marks of wdiff and `git diff --word-diff`.
_MARKS = {"removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}


@click.command("diff")
@click.argument("url")
@click.argument("old", type=click.IntRange(min=0), metavar="[OLD", required=False)
@click.argument("new", type=click.IntRange(min=1), metavar="NEW]", required=False)
@click.option("--full", is_flag=True, help="Show the unchanged passages too.")
@common_options
def command(invocation: Invocation, url: str, old: int | None, new: int | None, full: bool) -> None:
    """Show what changed in a page, as [-removed-] and {+added+} words.

    URL may be the page's id. OLD and NEW are version numbers: by default, the last two.
    """
    from ...api import open_store

    with open_store(invocation.settings.store) as store:
        diff = store.diff(int(url) if url.isdecimal() and len(url) < 20 else url, old, new)
    if invocation.json:
        say_json(diff)
    else:
        _show(diff, full)


def _show(diff: "Diff", full: bool) -> None:
    say(display_url(diff.url))
    say(f"--- version {diff.old.version}, {diff.old.time}" if diff.old else "--- nothing")
    say(f"+++ version {diff.new.version}, {diff.new.time}")
    lines = [("Title: ", diff.title), *(("", passage) for passage in diff.passages)]
    shown = [
        label + " ".join(map(_marked, spans))
        for label, spans in lines
        if any(full or span.kind != "same" for span in spans)
    ]
    for line in shown or ["The text is the same."]:
        click.echo(f"\n{line}", color=False if os.environ.get("NO_COLOR") else None)


def _marked(span: "Span") -> str:
    if span.kind == "same":
        return printable(span.text)
    marks, colour = _MARKS[span.kind]
    return click.style(marks.format(printable(span.text)), fg=colour)

"""`refreshd search`: full-text search of the copy."""

from typing import TYPE_CHECKING, Any

import click

from ....refresh.urls.display import display_url
from ..invocation import Invocation, common_options
from ..page_filters import page_filters
from ..terminal import counted, printable, say, say_json, warn

if TYPE_CHECKING:
    from ...api import Hit


@click.command("search")
@click.argument("query", nargs=-1, required=True)
@click.option("--any", is_flag=True, help="Also pages that hold only some words, as of a question.")
@click.option("--history", is_flag=True, help="Also passages that were edited away or are gone.")
@click.option(
    "--sort",
    type=click.Choice(["relevance", "date"], case_sensitive=False),
    default="relevance",
    help="By date, the newest first.",
)
@page_filters
@click.option("--duplicates", is_flag=True, help="List every near-duplicate, not just the best.")
@click.option("--limit", type=click.IntRange(min=0), default=20, metavar="N", show_default=True)
@click.option("--offset", type=click.IntRange(min=0), default=0, metavar="N", help="Skip so many.")
@common_options
def command(invocation: Invocation, query: tuple[str, ...], **options: Any) -> None:
    """Find the pages that hold all the words of QUERY, in any Arabic spelling and inflection.

    A query may have "a phrase", an =exact form, this OR that, and a -word to leave out. Quote such
    a query for the shell, and put -- before one that starts with a minus.
    """
    from ...api import open_store
    from ..damage import naming_damage

    with naming_damage() as on_damage:
        with open_store(invocation.settings.store, on_damage=on_damage) as store:
            hits = store.search(" ".join(query), **options)
            coverage = store.coverage() if options["history"] else None
        for number, hit in enumerate(hits, options["offset"] + 1):
            if invocation.json:
                say_json(hit)
            else:
                _show(number, hit)
        if not hits and not invocation.json:
            narrow = not options["any"] and len(" ".join(query).split()) > 1
            warn(
                "no page matches" + ("; --any finds those with some of the words" if narrow else "")
            )
        if coverage and coverage.trimmed:
            pages = counted(coverage.trimmed, "page")
            warn(f"the oldest versions of {pages} are no longer kept (retention.versions)")


def _show(number: int, hit: "Hit") -> None:
    notes = [hit.published[:10]] if hit.published else []
    if hit.duplicates:
        notes.append(f"{hit.duplicates:,} more like it")
    say(f"{number}. {hit.title or '(no title)'}")
    say(f"   {display_url(hit.url)}" + (f"  ({', '.join(notes)})" if notes else ""))
    if hit.past:
        first, last = hit.first_version, hit.last_version
        versions = f"version {last}" if first == last else f"versions {first} to {last}"
        since = f"{hit.stood_from}{' or earlier' if hit.earlier_dropped else ''}"
        say(f"   no longer there: stood in {versions}, from {since} until {hit.stood_until}")
    shown, end = "", 0
    for start, stop in hit.highlights:
        shown += printable(hit.snippet[end:start])
        shown += click.style(printable(hit.snippet[start:stop]), bold=True)
        end = stop
    click.echo(f"   {shown}{printable(hit.snippet[end:])}\n")

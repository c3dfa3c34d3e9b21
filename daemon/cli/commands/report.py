"""`refreshd report`: what was published, edited and deleted in a period."""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryFile

import click

from ...errors import UsageError
from ..invocation import Invocation, common_options


@click.command("report")
@click.option(
    "--since", metavar="WHEN", required=True, help="A date, a time, or a duration such as 7d."
)
@click.option("--until", metavar="WHEN", help="Likewise; a date is included. By default, now.")
@click.option("--watch", metavar="NAME", help="Only what this watch matches.")
@click.option("--output", "-o", metavar="FILE", default="-", help="By default, standard output.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["html", "csv"], case_sensitive=False),
    help="By default csv if FILE ends in .csv, and else html.",
)
@click.option(
    "--language",
    type=click.Choice(["en", "ar"], case_sensitive=False),
    help="Of the HTML. By default that of the watch, and else en.",
)
@common_options
def command(
    invocation: Invocation,
    since: str,
    until: str | None,
    watch: str | None,
    output: str,
    form: str | None,
    language: str | None,
) -> None:
    """Write a period's changes, with each capture's time and hash, as one HTML file or as CSV."""
    from ...export.destination import destination
    from ...export.report.as_csv import write_csv
    from ...export.report.as_html import write_html
    from ...export.report.findings import Scope
    from ...store.database import reading
    from ...store.saved.watches import with_saved
    from ..damage import naming_damage

    if invocation.json:
        raise UsageError("a report is HTML or CSV; `refreshd changes` gives the changes as JSON")
    settings = invocation.settings
    with reading(settings.store) as db:
        watches = with_saved(db, settings.watches)
    scope = Scope.parse(watches, since, until, watch, language, time.time())
    as_csv = form == "csv" if form else output.lower().endswith(".csv")
    write = write_csv if as_csv else write_html
    path = None if output == "-" else Path(output)
    with (
        naming_damage() as on_damage,
        destination(path, Path(settings.store)) as out,
        TemporaryFile() as spool,
    ):
        # So that a slow reader does not hold a transaction open.
        with reading(settings.store) as db:
            write(db, scope, spool, on_damage)
        spool.seek(0)
        shutil.copyfileobj(spool, out)

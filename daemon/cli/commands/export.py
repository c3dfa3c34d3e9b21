"""`refreshd export`: the current copy as JSON Lines, CSV, Parquet or WARC."""

import signal
import sys
from pathlib import Path
from typing import Any

import click

from ..invocation import Invocation, common_options
from ..page_filters import page_filters
from ..terminal import warn


@click.command("export")
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv", "parquet", "warc"], case_sensitive=False),
    help="By default what the name of FILE suggests, and else jsonl.",
)
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    default="-",
    help="Replaced only once the export is whole. A name that ends in .gz is compressed.",
)
@page_filters
@click.option(
    "--as-of", metavar="TIME", help="The copy as it was then, such as 2024-03-15T08:00:00Z."
)
@click.option("--no-duplicates", is_flag=True, help="Leave out near-duplicates of other pages.")
@click.option("--all-versions", is_flag=True, help="WARC only: earlier bodies too.")
@common_options
def command(
    invocation: Invocation,
    form: str | None,
    output: str,
    no_duplicates: bool,
    all_versions: bool,
    **filters: Any,
) -> None:
    """Write the current copy, as one snapshot, to standard output or a file."""
    from ...export.csv_format import CELL_LIMIT
    from ...export.snapshot import Export, export, format_of
    from ...reading.selection import page_filter
    from ..damage import naming_damage

    path = None if output == "-" else Path(output)
    selection = page_filter(**filters)
    job = Export(form or format_of(path), path, selection, not no_duplicates, all_versions)
    # As an exception, so that the unfinished file is removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with naming_damage() as on_damage:
        if truncated := export(Path(invocation.settings.store), job, on_damage):
            warn(
                f"a spreadsheet's cell holds {CELL_LIMIT:,} characters, so {truncated:,} of the "
                "pages were cut short and marked `truncated`; JSON Lines and Parquet keep all "
                "the text"
            )

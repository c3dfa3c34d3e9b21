"""`refreshd export`: the current copy as records, chunks, Markdown, plain text or WARC."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..invocation import Invocation, common_options
from ..page_filters import export_filters
from ..terminal import counted, warn

if TYPE_CHECKING:
    from ...export.job import Export
    from ...export.snapshot import Caveats

_FORMATS = ["jsonl", "csv", "parquet", "warc", "chunks", "markdown", "text"]


@click.command("export")
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="By default csv, parquet or warc if the name of FILE ends so, and else jsonl.",
)
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    default="-",
    help="Replaced only once the export is whole. A name that ends in .gz is compressed. "
    "For markdown, a folder.",
)
@export_filters
@click.option(
    "--as-of", metavar="TIME", help="The copy as it was then, such as 2024-03-15T08:00:00Z."
)
@click.option("--max-per-host", type=int, metavar="N", help="Only the first N pages of each host.")
@click.option("--unique-passages", is_flag=True, help="Each passage only where it first occurs.")
@click.option(
    "--manifest",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write counts, sources and filters here, as JSON. A text file gets one beside it anyway.",
)
@click.option("--all-versions", is_flag=True, help="WARC only: earlier bodies too.")
@common_options
def command(
    invocation: Invocation,
    form: str | None,
    output: str,
    max_per_host: int | None,
    unique_passages: bool,
    manifest: Path | None,
    all_versions: bool,
    **filters: Any,
) -> None:
    """Write the current copy, as one snapshot, to standard output, a file or a folder."""
    from ...export.job import Export, format_of
    from ...export.snapshot import export
    from ...reading.export_filter import export_filter
    from ..damage import naming_damage

    path = None if output == "-" else Path(output)
    job = Export(
        *(form or format_of(path), path, export_filter(**filters)),
        *(all_versions, max_per_host, unique_passages, manifest),
    )
    # As an exception, so that the unfinished file is removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with naming_damage() as on_damage:
        _tell(job, export(Path(invocation.settings.store), job, on_damage))


def _tell(job: "Export", caveats: "Caveats") -> None:
    from ...export.csv_format import CELL_LIMIT

    if caveats.truncated:
        warn(
            f"a spreadsheet's cell holds {CELL_LIMIT:,} characters, so {caveats.truncated:,} of "
            "the pages were cut short and marked `truncated`; JSON Lines and Parquet keep all "
            "the text"
        )
    for name in caveats.blocked:
        warn(f"left {name} alone, as it is not as an export wrote it; remove it to get the page")
    if not job.wanted.opted_out and (hosts := caveats.tdmrep_unread):
        warn(
            f"the tdmrep.json of {counted(len(hosts), 'site')}, such as {min(hosts)}, has not been "
            "read, so an opt-out there is not known; crawl with fetch.tdmrep = true"
        )

"""The labelled pages and pairs, beside trafilatura: `python -m benchmarks.labelled pages|pairs`.

The classifier was trained on these pages, so its figures here flatter it. Those for new sites come
from `python -m benchmarks.train_blocks`.
"""

import gzip
import json
import time
from collections import Counter
from typing import Any

import click
import trafilatura

from refreshd.refresh.page.comparison import compare, inspect
from refreshd.refresh.page.findings import Capture, Rules

from .labelled_pages import FOLDER, capture_of, figures, labels

_PAIRS = FOLDER.parent / "pairs"


def _ours(capture: Capture) -> dict[str, Any]:
    if (document := inspect(capture, Rules()).document) is None:
        return {}
    fields = {"title": document.title, "published": document.published}
    return {**fields, "text": "\n".join(document.passages), "author": document.details.author}


def _trafilaturas(capture: Capture) -> dict[str, Any]:
    written = trafilatura.extract(
        capture.body, capture.url, include_comments=False, with_metadata=True, output_format="json"
    )
    found = json.loads(written or "{}")
    return {**found, "published": found.get("date")}


@click.group()
def main() -> None:
    """Score refreshd and trafilatura on public labelled data."""


@main.command()
@click.option("--every", type=click.IntRange(1, 50), default=1, help="Only each Nth page.")
def pages(every: int) -> None:
    """The main text, title, date and author of the labelled pages."""
    chosen = labels()[::every]
    for name, read in (("refreshd", _ours), ("trafilatura", _trafilaturas)):
        began = time.process_time()
        results = {label["id"]: read(capture_of(label)) for label in chosen}
        spent = 1000 * (time.process_time() - began) / len(chosen)
        print(f"{name}, {spent:.0f} ms a page: {json.dumps(figures(chosen, results))}")


@main.command()
def pairs() -> None:
    """Errors on pairs of real captures. trafilatura's text either differs or does not."""
    if not _PAIRS.is_dir():
        raise click.ClickException(f"the pairs are not at {_PAIRS}")
    listed = list(map(json.loads, (_PAIRS / "pairs.jsonl").read_bytes().splitlines()))
    errors = {"refreshd": Counter[str](), "trafilatura": Counter[str]()}
    for pair in listed:
        bodies = [gzip.decompress((_PAIRS / pair[side]).read_bytes()) for side in ("old", "new")]
        old, new = (Capture(pair["url"], body, "text/html") for body in bodies)
        answers = (compare(old, new).changed, len(set(map(trafilatura.extract, bodies))) > 1)
        for counts, changed in zip(errors.values(), answers, strict=True):
            if changed != (pair["label"] == "changed"):
                counts["false" if changed else "missed"] += 1
    for name, counts in errors.items():
        print(
            f"{name}: {counts['false']} false changes, {counts['missed']} missed, of {len(listed)}"
        )


if __name__ == "__main__":
    main()

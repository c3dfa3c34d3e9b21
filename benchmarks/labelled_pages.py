"""The public labelled pages of ../shared, and their own scorer."""

import gzip
import json
import re
import runpy
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

import click

from refreshd.refresh.page.findings import Capture
from refreshd.refresh.urls.parsing import InvalidUrl, parse_seed

from .corpus_pages import CORPUS

FOLDER = CORPUS.parent / "labelled"
Label = dict[str, Any]

_ARCHIVED = re.compile(r"^.*?web\.archive\.org/web/\w+/")


def labels() -> list[Label]:
    if not FOLDER.is_dir():
        raise click.ClickException(f"the labelled pages are not at {FOLDER}")
    with gzip.open(FOLDER / "labels.jsonl.gz") as lines:
        return list(map(json.loads, lines))


def capture_of(label: Label) -> Capture:
    body = gzip.decompress((FOLDER / "pages" / f"{label['id']}.html.gz").read_bytes())
    try:
        return Capture(parse_seed(label["url"] or ""), body, "text/html")
    except InvalidUrl:
        return Capture("http://page.invalid/saved", body, "text/html")


def site_of(label: Label) -> str:
    """Near enough to the registered domain to keep a publisher's pages together."""
    parts = (urlsplit(_ARCHIVED.sub("", label["url"] or "")).hostname or label["id"]).split(".")
    is_second_level = len(parts) > 2 and len(parts[-2]) <= 3 and len(parts[-1]) == 2
    return ".".join(parts[-3 if is_second_level else -2 :])


def figures(scored: Iterable[Label], results: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    return runpy.run_path(str(FOLDER / "score.py"))["score"](scored, results)[0]

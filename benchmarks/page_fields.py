"""How often a page's title, date and author are right: `python -m benchmarks.page_fields`.

The labelled pages in ../shared are split in two by site. The rules were written against the errors
of one half, so the other tells how they do on new sites. The set's own scorer does the scoring.
"""

import gzip
import json
import runpy
import time
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import click

from refreshd.refresh.page.content.locate import locate
from refreshd.refresh.page.content.site_model import SiteModel
from refreshd.refresh.page.findings import Capture, Rules
from refreshd.refresh.page.formats.opening import open_page
from refreshd.refresh.page.html.html_page import HtmlPage
from refreshd.refresh.urls.parsing import InvalidUrl, parse_seed, registered_domain, site_of

_LABELLED = Path(__file__).resolve().parents[2] / "shared" / "labelled"
_HALVES = ("tuned on", "held out")
_FIGURES = ("title", "date", "date_wrong", "author")


def _url(label: dict[str, Any]) -> str:
    try:
        return parse_seed(label.get("url") or "")
    except InvalidUrl:
        return "http://page.invalid/saved"


def _half(label: dict[str, Any]) -> str:
    return _HALVES[zlib.crc32(registered_domain(site_of(_url(label))).encode()) % 2]


def _read(label: dict[str, Any], spent: Counter[str]) -> dict[str, Any]:
    body = gzip.decompress((_LABELLED / "pages" / f"{label['id']}.html.gz").read_bytes())
    began = time.process_time()
    page = open_page(Capture(_url(label), body, "text/html"), Rules())
    if not isinstance(page, HtmlPage):
        return {}
    extract = locate(page, SiteModel())
    located = time.process_time()
    fields = extract.fields
    found = {"title": fields.title, "published": fields.published, "author": fields.details.author}
    read = time.process_time()
    language = extract.document().language
    spent.update({"fields": read - located, "all": time.process_time() - began})
    return {**found, "language": language}


@click.command()
def main() -> None:
    if not _LABELLED.is_dir():
        raise click.ClickException(f"the labelled pages are not at {_LABELLED}")
    score = runpy.run_path(str(_LABELLED / "score.py"))["score"]
    with gzip.open(_LABELLED / "labels.jsonl.gz") as lines:
        labels = [json.loads(line) for line in lines]
    spent: Counter[str] = Counter()
    results = {label["id"]: _read(label, spent) for label in labels}
    for name in (*_HALVES, "all"):
        chosen = [label for label in labels if name in ("all", _half(label))]
        figures, _ = score(chosen, results)
        print(f"{name}, {len(chosen)} pages:", *(f"{key} {figures[key]:.3f}" for key in _FIGURES))
    print("without a language:", sum(not found.get("language") for found in results.values()))
    fields, whole = (1000 * spent[part] / len(labels) for part in ("fields", "all"))
    print(f"CPU a page: {fields:.1f} ms for the fields, of {whole:.1f} ms for a first reading")


if __name__ == "__main__":
    main()

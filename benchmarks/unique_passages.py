"""The memory of `export --format text --unique-passages`, with its manifest, as pages go by.

python -m benchmarks.unique_passages [PAGES]

The pages are generated, not read from a store. Each has ten passages of its own and two that
others have.
"""

import os
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing

from refreshd.daemon.export.curation import Curation
from refreshd.daemon.export.manifest import Manifest
from refreshd.daemon.export.text_format import write_text
from refreshd.daemon.reading.export_filter import ExportFilter
from refreshd.daemon.reading.records import ExportedPage

from .chunk_edits import words

_OWN, _SHARED = 10, 2
_TIME = "2024-03-15T00:00:00.000Z"


def generated(count: int) -> Iterator[ExportedPage]:
    chance = random.Random(0)
    stock = [words(chance, 8) for _ in range(1000)]
    for number in range(1, count + 1):
        own = [f"{text} {number}" for text in stock[:_OWN]]
        passages = [*own, *chance.choices(stock, k=_SHARED)]
        host = f"site{number % 1000}.example"
        yield ExportedPage(
            *(number, f"https://{host}/{number}", None, "\n".join(passages), passages, "ar"),
            *(None, 1, _TIME, _TIME, None, None, host, "stored", 0, "store"),
        )
        if number % max(count // 10, 1) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"{number:>9,} pages: peak {peak:.0f} MiB, {time.process_time():.0f} s of CPU")


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with (
        closing(Curation(ExportFilter(), unique_passages=True)) as curation,
        tempfile.TemporaryFile() as origins,
        open(os.devnull, "wb") as out,
    ):
        manifest = Manifest(origins)
        write_text(manifest.noting(curation.choose(generated(count))), out)
        manifest.write(out, {}, {})
    print(f"{curation.repeated_passages:,} of {count * (_OWN + _SHARED):,} passages were repeats")


if __name__ == "__main__":
    main()

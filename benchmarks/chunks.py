"""The embeddings that chunks save when a page changes, beside a splitter of fixed size.

python -m benchmarks.chunks ../shared/pairs [EDITS]

First on real pairs of captures; then on EDITS single edits of their pages that are not listings,
and of generated pages of each shape.
"""

import gzip
import json
import random
import statistics
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from refreshd.refresh.page.comparison import Capture, Rules, compare
from refreshd.refresh.page.findings import Document, Kind
from refreshd.refresh.page.text.chunks import DEFAULT_CHARS, split_page

from .chunk_edits import SHAPES, ids_changed, ids_changed_on

_EDITS_A_PAGE = 20


def ours(document: Document) -> list[str]:
    return [chunk.text for chunk in split_page(1, document.passages, document.details.blocks)]


def fixed(document: Document) -> list[str]:
    text = "\n".join(document.passages)
    return [text[start : start + DEFAULT_CHARS] for start in range(0, len(text), DEFAULT_CHARS)]


def packed(document: Document) -> list[str]:
    """As many whole passages as fit, which is what recursive splitters come to."""
    chunks: list[str] = []
    for passage in document.passages:
        for start in range(0, len(passage), DEFAULT_CHARS):
            piece = passage[start : start + DEFAULT_CHARS]
            if chunks and len(chunks[-1]) + 1 + len(piece) <= DEFAULT_CHARS:
                chunks[-1] += f"\n{piece}"
            else:
                chunks.append(piece)
    return chunks


def changed_pairs(folder: Path) -> Iterator[tuple[Document, Document]]:
    """Those of which the crawler would make a new version."""
    for line in (folder / "pairs.jsonl").read_text("utf-8").splitlines():
        pair = json.loads(line)
        old, new = (
            Capture(pair["url"], gzip.decompress((folder / pair[side]).read_bytes()), "text/html")
            for side in ("old", "new")
        )
        found = compare(old, new, Rules())
        if found.changed and found.old and found.new:
            yield found.old, found.new


def report(pairs: list[tuple[Document, Document]], split: Callable[[Document], list[str]]) -> str:
    sizes, again = [], []
    for old, new in pairs:
        chunks, had = split(new), set(split(old))
        sizes += map(len, chunks)
        again += [len(text) for text in chunks if text not in had]
    return (
        f"{split.__name__:8} {len(sizes):5} chunks, {len(again):4} embedded again:"
        f" saved {1 - len(again) / len(sizes):.1%} of chunks, {1 - sum(again) / sum(sizes):.1%}"
        f" of characters; size: median {statistics.median(sizes):.0f}, most {max(sizes)}"
    )


def main() -> None:
    pairs = list(changed_pairs(Path(sys.argv[1])))
    articles = [pair for pair in pairs if pair[1].kind is not Kind.HUB]
    for name, some in {"changed pairs": pairs, "of them, not listings": articles}.items():
        print(f"{name}: {len(some)}")
        for split in (ours, fixed, packed):
            print(f"  {report(some, split)}")
    edits = int(sys.argv[2]) if sys.argv[2:] else 5000
    chance, counts = random.Random(0), Counter[int]()
    for _, page in articles:
        lines = list(zip(page.passages, page.details.blocks, strict=True))
        counts.update(ids_changed_on(chance, lines, edits // len(articles)))
    print(f"real pages: edits by ids changed: {dict(sorted(counts.items()))}")
    for shape in SHAPES:
        counts = Counter(ids_changed(shape, 0, edits // _EDITS_A_PAGE, _EDITS_A_PAGE))
        print(f"{shape}: edits by ids changed: {dict(sorted(counts.items()))}")


if __name__ == "__main__":
    main()

"""Train the block classifier on the labelled pages: `python -m benchmarks.train_blocks`.

It first scores each fifth of the sites with a classifier that was trained on the others, through
the whole extractor. Then it trains on all, and writes the weights. Raise EXTRACTOR_VERSION with
new weights.
"""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import click
import numpy as np

from refreshd.refresh.page.content import classifier
from refreshd.refresh.page.content.classifier import BlockClassifier, Network
from refreshd.refresh.page.content.features import BlockFeatures, Floats
from refreshd.refresh.page.content.locate import first_opened, locate, view_of
from refreshd.refresh.page.content.site_model import SiteModel
from refreshd.refresh.page.findings import Rules
from refreshd.refresh.page.formats.opening import open_page
from refreshd.refresh.page.html.html_page import HtmlPage
from refreshd.refresh.page.html.outline import TextBlock

from .labelled_pages import Label, capture_of, figures, labels, site_of

FOLDS = 5
# A word gets a weight only if this many sites use it.
_FEWEST_SITES = 6
_MEMBERS, _HIDDEN, _STEPS, _BATCH = 3, 32, 1600, 256
_RATE, _DECAY, _DROPOUT = 4e-3, 0.1, 0.15
_SNIPPET_WEIGHT = 0.08

# For each word, the weight of the content that has it, and of all that has it.
Tally = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Example:
    label: Label
    site: str
    page: HtmlPage
    features: BlockFeatures
    shape: Floats
    truth: Floats
    weight: Floats
    names: Tally

    @property
    def fold(self) -> int:
        return crc32(self.site.encode()) % FOLDS


def examples() -> Iterator[Example]:
    for label in labels():
        page = open_page(capture_of(label), Rules())
        if not isinstance(page, HtmlPage) or not page.zoning.blocks:
            continue
        features = BlockFeatures(view := view_of(page, first_opened(page)))
        blocks = features.blocks
        truth, weight = (_by_text if "text" in label else _by_snippets)(label, blocks)
        weight *= features.candidates
        if view.headline is not None:
            # It is always kept, and the sets disagree on it.
            weight[view.headline] = 0
        # A page whose label is one paragraph of many must not teach that nothing is content.
        weight *= np.where(truth < 0.5, min(1, 1 / (weight[truth < 0.5].sum() + 1e-9)), 1)
        if label["set"] == "articles":
            weight *= 2
        names = _tally(map(_names, blocks), truth, weight)
        yield Example(label, site_of(label), page, features, features.shape(), truth, weight, names)


def _by_snippets(label: Label, blocks: Sequence[TextBlock]) -> tuple[Floats, Floats]:
    def holding(snippets: Sequence[str]) -> Floats:
        squeezed = [" ".join(snippet.split()) for snippet in snippets]
        return np.array([any(s in block.text for s in squeezed) for block in blocks], np.float32)

    wanted = holding(label["with"])
    return wanted, np.maximum(wanted, holding(label["without"])) * _SNIPPET_WEIGHT


def _by_text(label: Label, blocks: Sequence[TextBlock]) -> tuple[Floats, Floats]:
    """A block is content as far as its runs of four words are in the label."""
    lines = [tuple(_words(line)) for line in label["text"].split("\n")]
    wanted = [word for line in lines for word in line]
    runs = {tuple(wanted[n : n + 4]) for n in range(len(wanted) - 3)} | set(lines)
    texts = [_words(block.text) for block in blocks]
    flat = [word for text in texts for word in text]
    covered = np.zeros(len(flat))
    for n in range(len(flat) - 3):
        if tuple(flat[n : n + 4]) in runs:
            covered[n : n + 4] = 1
    sizes = np.array([len(text) for text in texts])
    truth = [
        1 if tuple(text) in runs else share.mean()
        for text, share in zip(texts, np.split(covered, np.cumsum(sizes)[:-1]), strict=True)
        if text
    ]
    spread = np.zeros(len(blocks), np.float32)
    spread[sizes > 0] = truth
    weight = np.minimum((sizes + 3) / max(len(wanted), 50), 0.1) * (sizes > 0) * bool(wanted)
    return spread, weight.astype(np.float32)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _names(block: TextBlock) -> Iterator[str]:
    yield from block.styled.words if block.styled else ()
    box = block.box
    while box:
        yield from box.role.words
        box = box.parent


def _tally(words: Iterable[Iterable[str]], truth: Floats, weight: Floats) -> Tally:
    good, total = defaultdict[str, float](float), defaultdict[str, float](float)
    for held, share, size in zip(words, truth.tolist(), weight.tolist(), strict=True):
        for word in set(held) if size else ():
            good[word] += share * size
            total[word] += size
    # No one page decides a word.
    damping = {word: min(1, 0.05 / size) ** 0.7 for word, size in total.items()}
    return {word: (good[word] * by, total[word] * by) for word, by in damping.items()}


def _log_odds(pages: Iterable[Example]) -> dict[str, float]:
    good, total = defaultdict[str, float](float), defaultdict[str, float](float)
    seen = set[tuple[str, str]]()
    for page in pages:
        for word, (part, whole) in page.names.items():
            good[word] += part
            total[word] += whole
            seen.add((word, page.site))
    prior = sum(good.values()) / sum(total.values())

    def logit(share: float) -> float:
        return math.log(share / (1 - share))

    return {
        word: logit((good[word] + 0.3 * prior) / (total[word] + 0.3)) - logit(prior)
        for word, sites in sorted(Counter(word for word, _ in seen).items())
        if sites >= _FEWEST_SITES
    }


def train(pages: Sequence[Example]) -> BlockClassifier:
    chance = np.random.default_rng(0)
    rows: dict[int, Floats] = {}
    # A page's names are weighed by other sites alone, as they will be in use.
    for fold in {page.fold for page in pages}:
        names = _log_odds(page for page in pages if page.fold != fold)
        for number, page in enumerate(pages):
            if page.fold == fold:
                rows[number] = np.hstack([page.shape, page.features.names(names)])

    def fit(rows_of: Callable[[int, Example], Floats]) -> Network:
        taught = [
            (rows_of(number, page)[known], page.truth[known], page.weight[known])
            for number, page in enumerate(pages)
            for known in [page.weight > 0]
        ]
        return _fit(*map(np.concatenate, zip(*taught, strict=True)), chance=chance)

    def with_context(number: int, page: Example) -> Floats:
        first = alone.chances(rows[number]) * page.features.candidates
        return np.hstack([rows[number], page.features.context(first)])

    alone = fit(lambda number, _: rows[number])
    return BlockClassifier(_log_odds(pages), alone, fit(with_context))


def _fit(rows: Floats, truth: Floats, weight: Floats, *, chance: np.random.Generator) -> Network:
    """The mean of several networks' log odds, which is one wider network."""
    mean, spread = rows.mean(0), rows.std(0) + 0.05
    rows = (rows - mean) / spread
    members = [_descend(rows, truth, weight, chance) for _ in range(_MEMBERS)]
    hidden, bias, output, offset = (np.hstack(parts) for parts in zip(*members, strict=True))
    hidden /= spread[:, None]
    return Network(hidden, bias - mean @ hidden, output / _MEMBERS, offset.mean(keepdims=True))


def _descend(rows: Floats, truth: Floats, weight: Floats, chance: np.random.Generator) -> Network:
    """AdamW on the weighted cross-entropy. Heavy rows are drawn more often."""
    often = np.sqrt(weight, dtype=np.float64)
    weight = (weight / often / np.average(weight / often, weights=often)).astype(np.float32)
    width = rows.shape[1]
    net = Network(
        chance.standard_normal((width, _HIDDEN), np.float32) / width**0.5,
        np.zeros(_HIDDEN, np.float32),
        chance.standard_normal(_HIDDEN, np.float32) / _HIDDEN**0.5,
        np.zeros(1, np.float32),
    )
    means, squares = ([np.zeros_like(part) for part in net] for _ in range(2))
    masks = ((chance.random((16 * _BATCH, width)) > _DROPOUT) / (1 - _DROPOUT)).astype(np.float32)
    batches = chance.choice(len(rows), (_STEPS, _BATCH), p=often / often.sum())
    for step, batch in enumerate(batches, 1):
        given = rows[batch] * masks[chance.integers(15 * _BATCH) :][:_BATCH]
        hidden = np.maximum(given @ net.hidden + net.hidden_bias, 0)
        guess = 0.5 + 0.5 * np.tanh((hidden @ net.output + net.output_bias) / 2)
        error = (guess - truth[batch]) * weight[batch] / _BATCH
        inner = np.outer(error, net.output) * (hidden > 0)
        slopes = (given.T @ inner, inner.sum(0), hidden.T @ error, error.sum(keepdims=True))
        for part, slope, mean, square in zip(net, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            size = np.sqrt(square / (1 - 0.99**step)) + 1e-7
            part -= _RATE * (1 - step / _STEPS) * (mean / size + _DECAY * part)
    return net


def held_out_figures(pages: Sequence[Example], trained: Sequence[BlockClassifier]) -> str:
    results = {}
    for page in pages:
        extract = locate(page.page, SiteModel(trained[page.fold]))
        text = "\n".join(passage.text for passage in extract.passages)
        results[page.label["id"]] = {
            "text": text,
            "title": extract.title,
            "published": extract.fields.published,
            "author": extract.fields.details.author,
        }
    return json.dumps(figures(labels(), results))


@click.command()
@click.option("--validate/--no-validate", default=True, help="First score sites held out.")
def main(validate: bool) -> None:
    """Train the block classifier, and write its weights into the package."""
    pages = list(examples())
    if validate:
        trained = [train([page for page in pages if page.fold != n]) for n in range(FOLDS)]
        print("held out by site:", held_out_figures(pages, trained))
    with Path(classifier.__file__).with_suffix(".npz").open("wb") as file:
        train(pages).save(file)


if __name__ == "__main__":
    main()

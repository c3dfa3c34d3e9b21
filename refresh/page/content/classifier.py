"""A small trained model that gives each block of a page its chance of being content.

`python -m benchmarks.train_blocks` makes its weights, classifier.npz.
"""

from functools import cache
from importlib.resources import files
from typing import IO, NamedTuple, Self

import numpy as np

from .features import BlockFeatures, Floats


class Network(NamedTuple):
    """A perceptron with one hidden layer."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def chances(self, rows: Floats) -> Floats:
        odds = np.maximum(rows @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias
        return (0.5 + 0.5 * np.tanh(odds / 2)).astype(np.float32)


class BlockClassifier(NamedTuple):
    names: dict[str, float]
    """The log odds of content under each word of a class or an id."""
    alone: Network
    in_context: Network
    """Looks again, knowing what `alone` made of the other blocks."""

    def chances(self, features: BlockFeatures) -> Floats:
        rows = np.hstack([features.shape(), features.names(self.names)])
        first = self.alone.chances(rows) * features.candidates
        rows = np.hstack([rows, features.context(first)])
        return self.in_context.chances(rows) * features.candidates

    def save(self, file: IO[bytes]) -> None:
        names, odds = np.array(list(self.names)), np.array(list(self.names.values()), np.float32)
        np.savez_compressed(file, names, odds, *self.alone, *self.in_context)

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        names, odds, *layers = np.load(file).values()
        weights = dict(zip(names.tolist(), odds.tolist(), strict=True))
        return cls(weights, Network(*layers[:4]), Network(*layers[4:]))


@cache
def shipped_classifier() -> BlockClassifier:
    with files(__name__.rpartition(".")[0]).joinpath("classifier.npz").open("rb") as file:
        return BlockClassifier.load(file)

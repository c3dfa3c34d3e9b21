"""Train the two small models with which the PDF reader mends a font's map.

    python -m benchmarks.pdf_models spelling TEXT_FILE...
    python -m benchmarks.pdf_models shapes FONT_FILE...

Each rewrites its .npz file in refresh/page/formats/pdf. docs/documents.md names the inputs.
"""

import argparse
import string
from collections import Counter, defaultdict
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont
from numpy.typing import NDArray

from refreshd.refresh.page.formats.pdf import shapes, spelling
from refreshd.refresh.page.formats.pdf.font_program import FontProgram

FOLDER = Path(shapes.__file__).parent
LETTERS = spelling.ALPHABET[4:]
SINGLES = {
    *LETTERS,
    *map(chr, (0x60C, 0x61B, 0x61F, 0x640, *range(0x64B, 0x656), *range(0x660, 0x66B))),
    *string.ascii_letters,
    *string.digits,
    *'!"%&()*+,-./:;=?@[]_«»“”•',
}
# Of one text in one font. A calligraphic font has hundreds.
MOST_VARIANTS = 10
FEWEST_FONTS_WITH_A_LIGATURE = 6
COPIES, HIDDEN, EPOCHS, BATCH = 8, (256, 160), 14, 256

Glyph = tuple[str, list[shapes.Points], float]


def train_spelling(paths: list[Path]) -> None:
    size = len(spelling.ALPHABET)
    counts = np.zeros((size, size, size))
    words = Counter(word for path in paths for word in path.read_text("utf-8").split())
    for word, count in words.items():
        codes = (0, 0, *spelling.coded(word), 0)
        # Damped, since the documents to be read have other favourite words.
        np.add.at(counts, (codes[:-2], codes[1:-1], codes[2:]), count**0.5)
    chances = np.full(size, 1 / size)
    for seen in (counts.sum(axis=(0, 1)), counts.sum(axis=0), counts):
        chances = (seen + 10 * chances) / (seen.sum(axis=-1, keepdims=True) + 10)
    table = np.round(np.log(chances).clip(-12) * spelling.SCALE).astype(np.int8)
    np.savez_compressed(FOLDER / "spelling.npz", trigrams=table)


def glyphs_of(path: Path, random: np.random.Generator) -> Iterator[Glyph]:
    """A font's glyphs, labelled by its own cmap and GSUB."""
    font, unpacked = TTFont(path), BytesIO()
    font.flavor = None
    font.save(unpacked)
    program = FontProgram(unpacked.getvalue())
    advances = [font["hmtx"][name][0] / font["head"].unitsPerEm for name in font.getGlyphOrder()]
    by_text: dict[str, list[int]] = defaultdict(list)
    for index, glyph in enumerate(program.glyphs):
        readings = program.readings(glyph)
        if not readings or sum(text in SINGLES for text in readings) > 1:
            continue
        text = readings[0]
        if text in SINGLES or (len(text) <= 4 and all(letter in LETTERS for letter in text)):
            by_text[text].append(index)
        elif len(text) == 1 and ("\u0370" <= text < "\u0600" or text > "\u0900"):
            by_text[shapes.OTHER].append(index)
    for text, indexes in by_text.items():
        for index in random.permutation(indexes)[
            : MOST_VARIANTS * (1 + 3 * (text == shapes.OTHER))
        ]:
            if contours := shapes.outline(program, program.glyphs[index]):
                yield text, contours, advances[index]


def distorted(glyph: Glyph, random: np.random.Generator) -> NDArray[np.float32]:
    """The features of the glyph as another font might draw it."""
    _, contours, advance = glyph
    scale, stretch, slant, lift, bend, sag = random.normal(0, (0.16, 0.13, 0.08, 0.025, 0.2, 0.2))
    centre = max(contours, key=len).mean()
    moved = []
    for points in contours:
        x, y = points.real - centre.real, points.imag
        x, y = x + slant * y + bend * x * x, y + lift + sag * y * y + 0.3 * slant * x
        moved.append(np.exp(scale) * (np.exp(stretch) * x + 1j * y))
    return shapes.features(moved, advance * np.exp(scale + stretch))


def train_shapes(paths: list[Path]) -> None:
    random = np.random.default_rng(0)
    fonts = [list(glyphs_of(path, random)) for path in sorted(paths, key=lambda path: path.name)]
    spread = Counter(text for font in fonts for text in {glyph[0] for glyph in font})
    texts = sorted(t for t in spread if len(t) == 1 or spread[t] >= FEWEST_FONTS_WITH_A_LIGATURE)
    glyphs = [glyph for font in fonts for glyph in font if glyph[0] in texts]
    print(f"{len(glyphs):,} glyphs of {len(texts)} texts in {len(fonts)} fonts", flush=True)
    inputs = np.array([distorted(g, random) for g in glyphs for _ in range(COPIES)], np.float32)
    labels = np.repeat([texts.index(glyph[0]) for glyph in glyphs], COPIES)
    stored = {"texts": np.array(texts)}
    for n, (weights, bias) in enumerate(fit(inputs, labels, len(texts), random)):
        scale = np.abs(weights).max(axis=0) / 127
        stored |= {f"w{n}": np.round(weights / scale).astype(np.int8), f"scale{n}": scale}
        stored[f"b{n}"] = bias
    np.savez_compressed(FOLDER / "shapes.npz", **stored)


def fit(
    inputs: NDArray, labels: NDArray, classes: int, random: np.random.Generator
) -> list[tuple[NDArray, NDArray]]:
    """A perceptron of three layers, by Adam with dropout and weight decay."""
    sizes = (inputs.shape[1], *HIDDEN, classes)
    values = []
    for wide, narrow in pairwise(sizes):
        weights = random.normal(0, (2 / wide) ** 0.5, (wide, narrow))
        values += [weights.astype(np.float32), np.zeros(narrow, np.float32)]
    means, squares = ([np.zeros_like(value) for value in values] for _ in range(2))
    step, steps = 0, EPOCHS * (len(inputs) // BATCH)
    for epoch in range(EPOCHS):
        right = 0
        for batch in np.array_split(random.permutation(len(inputs)), len(inputs) // BATCH):
            layers = [inputs[batch]]
            for n in range(3):
                layers[n] = layers[n] * (random.random(layers[n].shape, np.float32) > 0.15) / 0.85
                output = layers[n] @ values[2 * n] + values[2 * n + 1]
                layers.append(np.maximum(output, 0) if n < 2 else output)
            error = np.exp(layers[3] - layers[3].max(axis=1, keepdims=True))
            error /= error.sum(axis=1, keepdims=True)
            right += (error.argmax(axis=1) == labels[batch]).sum()
            error[np.arange(len(batch)), labels[batch]] -= 1
            slopes = []
            for n in (2, 1, 0):
                slopes = [layers[n].T @ error, error.sum(axis=0), *slopes]
                error = error @ values[2 * n].T * (layers[n] > 0) / 0.85
            step += 1
            rate = 0.002 * min(step / 200, 1 - step / steps)
            for value, slope, mean, square in zip(values, slopes, means, squares, strict=True):
                mean += 0.1 * (slope - mean)
                square += 0.01 * (slope * slope - square)
                value -= rate * (mean / (np.sqrt(square) + 1e-4) + 0.05 * value)
        print(f"epoch {epoch + 1}: {right / len(inputs):.1%} of the training set", flush=True)
    return list(zip(values[::2], values[1::2], strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a model of the PDF reader.")
    parser.add_argument("model", choices=("spelling", "shapes"))
    parser.add_argument("files", nargs="+", type=Path)
    arguments = parser.parse_args()
    {"spelling": train_spelling, "shapes": train_shapes}[arguments.model](arguments.files)


if __name__ == "__main__":
    main()

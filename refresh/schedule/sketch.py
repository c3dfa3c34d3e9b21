"""MinHash signatures of shingle sets, and the short forms of them that are stored."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import xxhash

if TYPE_CHECKING:
    from datasketch import MinHash

HASHES = 128
_SEED = 1
# Signatures of different schemes cannot be compared, so a store records this name.
SCHEME = f"minhash-affine32-{HASHES}-seed{_SEED}"

# Pages that share 90% of their shingles meet in some band 99.8% of the time; at 50%, 12%.
_BANDS, _ROWS = 8, 6
# datasketch holds a matrix of shingles by hashes while it signs.
_BATCH = 4096
_GOLDEN = np.uint32(0x9E3779B1)
_CHANCE_MATCH = 1 / 256


@cache
def _blank() -> "MinHash":
    from datasketch import MinHash  # loads SciPy, which only a process that signs should pay for

    return MinHash(num_perm=HASHES, seed=_SEED, hashfunc=int, scheme="affine32")


def _values(signature: bytes) -> np.ndarray:
    return np.frombuffer(signature, "<u4", HASHES)


def sign(shingles: Collection[int]) -> bytes:
    """The signature of a set of unsigned 64-bit shingle hashes."""
    wide = np.fromiter(shingles, np.uint64, len(shingles))
    narrow = (wide ^ (wide >> np.uint64(32))).astype(np.uint32)
    minhash = _blank().copy()
    for start in range(0, len(narrow), _BATCH):
        minhash.update_batch(narrow[start : start + _BATCH].tolist())
    return minhash.hashvalues.astype("<u4").tobytes()


def merge(signatures: Iterable[bytes]) -> bytes:
    """Exactly the signature of the union of the signed sets."""
    least = np.full(HASHES, 0xFFFFFFFF, "<u4")
    for signature in signatures:
        np.minimum(least, _values(signature), out=least)
    return least.tobytes()


def distance(a: bytes, b: bytes) -> float:
    """The estimated Jaccard distance between two signed sets."""
    return int(np.count_nonzero(_values(a) != _values(b))) / HASHES


def bands(signature: bytes) -> list[int]:
    """Signed 64-bit LSH keys: near-duplicates very likely have one in common."""
    width = _ROWS * 4
    return [
        xxhash.xxh3_64_intdigest(signature[band * width : (band + 1) * width], seed=band) - 2**63
        for band in range(_BANDS)
    ]


def fingerprint(signature: bytes) -> bytes:
    """One byte of each hash (b-bit MinHash): a quarter of the size, and almost as exact."""
    # A minimum's high bits are mostly zero and its low bits depend on few bits of the shingle.
    return ((_values(signature) * _GOLDEN) >> 24).astype(np.uint8).tobytes()


def mismatches(a: bytes, b: bytes) -> int:
    """How many hashes differ between two fingerprints."""
    return HASHES - (int.from_bytes(a) ^ int.from_bytes(b)).to_bytes(HASHES).count(0)


def resemblance(a: bytes, b: bytes) -> float:
    """The estimated Jaccard similarity of the sets behind two fingerprints."""
    return max(0.0, 1 - mismatches(a, b) / HASHES / (1 - _CHANCE_MATCH))

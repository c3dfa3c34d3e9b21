import random

import pytest
from datasketch import MinHash

from refreshd.refresh.schedule import sketch


def shingles(count, seed=0):
    chance = random.Random(seed)
    return [chance.getrandbits(64) for _ in range(count)]


@pytest.mark.parametrize("replaced", [0, 50, 300, 1000])
def test_sketches_estimate_the_jaccard_distance(replaced):
    ids = shingles(2000)
    old, new = sketch.sign(ids[:1000]), sketch.sign(ids[replaced : 1000 + replaced])
    true = 2 * replaced / (1000 + replaced)
    assert sketch.distance(old, new) == pytest.approx(true, abs=0.1)
    short = sketch.resemblance(sketch.fingerprint(old), sketch.fingerprint(new))
    assert 1 - short == pytest.approx(sketch.distance(old, new), abs=0.02)


def test_pieces_merge_to_exactly_the_whole():
    ids = shingles(9000)
    pieces = [ids[:10], [], ids[5:5000], ids[5000:]]
    assert sketch.merge(map(sketch.sign, pieces)) == sketch.sign(ids)


def test_near_duplicates_share_a_band_and_strangers_do_not():
    ids = shingles(2000)
    bands = set(sketch.bands(sketch.sign(ids[:1000])))
    assert bands & set(sketch.bands(sketch.sign(ids[20:1020])))
    assert not bands & set(sketch.bands(sketch.sign(ids[1000:])))


def test_a_signature_is_that_of_datasketch_under_the_stored_scheme():
    theirs = MinHash(num_perm=128, seed=1, hashfunc=int, scheme="affine32")
    theirs.update_batch([1, 2, 3])
    assert theirs.hashvalues.astype("<u4").tobytes() == sketch.sign([1, 2, 3])

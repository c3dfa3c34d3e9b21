"""The identity of passages, so that an event holds only those that changed."""

from collections import defaultdict, deque
from collections.abc import Sequence

from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from ...arabic.fold import unspaced

KEY_BYTES = 8


def passage_keys(compared: Sequence[str], passages: Sequence[str]) -> bytes:
    """Eight bytes a passage, equal where two passages differ only in spelling or noise."""
    return b"".join(
        xxh3_64_digest(unspaced(form).encode()) for form, _ in zip(compared, passages, strict=True)
    )


def passage_ids(page_id: int, passages: Sequence[str]) -> list[str]:
    """An id for each passage, from its page, its text and which repeat of that text it is."""
    if len(set(passages)) == len(passages):
        prefix = b"%d\n0\n" % page_id
        return [xxh3_64_hexdigest(prefix + text.encode()) for text in passages]
    repeats: dict[bytes, int] = {}
    ids = []
    for text in map(str.encode, passages):
        repeats[text] = repeat = repeats.get(text, -1) + 1
        ids.append(xxh3_64_hexdigest(b"%d\n%d\n%b" % (page_id, repeat, text)))
    return ids


def revise(
    old_passages: Sequence[str], old_keys: bytes, new_passages: Sequence[str], new_keys: bytes
) -> list[str]:
    """The new passages, of which those that were there before keep their old spelling."""
    spellings: defaultdict[bytes, deque[str]] = defaultdict(deque)
    for key, passage in zip(_split(old_keys), old_passages, strict=True):
        spellings[key].append(passage)
    keys = _split(new_keys)

    # Passages that are there letter for letter claim their own spelling before any is lent.
    revised: list[str | None] = []
    for key, passage in zip(keys, new_passages, strict=True):
        intact = passage in spellings[key]
        if intact:
            spellings[key].remove(passage)
        revised.append(passage if intact else None)
    return [
        kept or (spellings[key].popleft() if spellings[key] else passage)
        for kept, key, passage in zip(revised, keys, new_passages, strict=True)
    ]


def _split(keys: bytes) -> list[bytes]:
    return [keys[start : start + KEY_BYTES] for start in range(0, len(keys), KEY_BYTES)]

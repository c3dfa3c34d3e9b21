"""Choosing an export's pages one after another, where the choice may depend on those before."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import compress

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from ...refresh.arabic.fold import fold_for_comparison
from ...refresh.page.findings import BlockType
from ...refresh.page.text.table_headers import with_implied_headers
from ..reading.export_filter import ExportFilter
from ..reading.records import ExportedPage
from ..store.scratch_set import ScratchSet


class Omission(StrEnum):
    """Why a page is left out."""

    DAMAGED = "damaged"
    DROPPED = "version_not_kept"
    NO_CHUNKS = "listing_or_duplicate"
    OPTED_OUT = "opted_out"
    HOST_FULL = "over_max_per_host"
    REPEATED = "only_repeated_passages"
    TOO_SHORT = "under_min_words"


class Curation:
    def __init__(
        self,
        wanted: ExportFilter,
        max_per_host: int | None = None,
        unique_passages: bool = False,
        *,
        for_chunks: bool = False,
        keeps_structure: bool = False,
    ) -> None:
        """With `keeps_structure`, headings and tables' headers stay though they are repeats."""
        self._wanted, self._max_per_host = wanted, max_per_host
        self._for_chunks, self._keeps_structure = for_chunks, keeps_structure
        self._seen = ScratchSet() if unique_passages else None
        self._taken: Counter[str] = Counter()
        self.omitted: Counter[Omission] = Counter()
        self.repeated_passages = 0

    def close(self) -> None:
        if self._seen is not None:
            self._seen.close()

    def choose(self, pages: Iterable[ExportedPage]) -> Iterator[ExportedPage]:
        for page in pages:
            judged = self._judge(page)
            if isinstance(judged, Omission):
                self.omitted[judged] += 1
            else:
                self._taken[page.host] += 1
                yield judged

    def _judge(self, page: ExportedPage) -> ExportedPage | Omission:
        if self._for_chunks and not self._wanted.gets_chunks(page):
            return Omission.NO_CHUNKS
        if not self._wanted.allows_use(page):
            return Omission.OPTED_OUT
        if self._taken[page.host] == self._max_per_host:
            return Omission.HOST_FULL
        if not self._wanted.is_long_enough(page.text):
            return Omission.TOO_SHORT
        return page if self._seen is None else self._without_repeats(page, self._seen)

    def _without_repeats(self, page: ExportedPage, seen: ScratchSet) -> ExportedPage | Omission:
        passages = page.text.split("\n")
        keys = [xxh3_64_intdigest(_folded(text).encode()) - 2**63 for text in passages]
        known = seen.among(keys)
        kept = []
        for key in keys:
            kept.append(key not in known)
            known.add(key)
        if not any(kept):
            return Omission.REPEATED
        blocks = with_implied_headers(passages, page.blocks) if self._keeps_structure else ()
        for line, block in enumerate(blocks):
            kept[line] |= block.header or block.type is BlockType.HEADING
        text = "\n".join(compress(passages, kept))
        # A page that is left out claims no passage, so that a later one may still bring it.
        if not self._wanted.is_long_enough(text):
            return Omission.TOO_SHORT
        seen.update(keys)
        self.repeated_passages += kept.count(False)
        ids, blocks = list(compress(page.passage_ids, kept)), list(compress(page.blocks, kept))
        return replace(page, text=text, passage_ids=ids, blocks=blocks)


def _folded(passage: str) -> str:
    return fold_for_comparison(passage) or passage

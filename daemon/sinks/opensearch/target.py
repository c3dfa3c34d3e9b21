"""Writing batches to OpenSearch. It has no transactions, so every write may be made twice."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from ...config.targets import TargetUrl
from ...reading.records import Chunk, ExportedPage
from ..sync.target import Batch, Position, Span, TargetError, Visit, Written
from .client import Client, NotOpenSearch, Refusal, Update
from .lease import Lease
from .mappings import properties

# So that each request ends in time, however much is stale.
_DELETED_AT_ONCE = 10_000
# Hidden, so that a search of INDEX* does not find it.
_POSITIONS = {
    "settings": {"hidden": True, "number_of_shards": 1, "auto_expand_replicas": "0-1"},
    "mappings": {"dynamic": False},
}


class OpenSearchTarget:
    takes_changes = False

    def __init__(self, url: TargetUrl, store_id: str) -> None:
        self._client, self._store_id = Client(url), store_id
        self._pages, self._chunks = url.name, f"{url.name}-chunks"
        self._positions = f"{url.name}-sync"
        self._lease: Lease | None = None
        self._identity = ""
        self._at_rest = False

    def prepare(self) -> tuple[str, Position | None]:
        self._at_rest = False
        if self._lease is None or self._identify() != self._identity:
            self._make_index(self._pages, properties(ExportedPage))
            self._make_index(self._chunks, properties(Chunk))
            self._create(self._positions, _POSITIONS)
            self._identity = self._identify()
            self._lease = Lease(self._client, quote(self._positions), self._store_id)
        self._lease.renew()
        self._at_rest = True
        return self._identity, self._lease.position

    def write(self, batch: Batch) -> Written:
        assert self._lease
        self._at_rest = False
        # If this batch is cut short, the next sync must know from what moment its rows were.
        self._lease.save(batch.start)
        updates = [
            *(self._update(self._pages, page) for page in (*batch.pages, *batch.visits)),
            *(self._update(self._chunks, chunk) for chunk in batch.chunks),
        ]
        counts, refused = Counter[str](), {}
        for update, written, refusal in self._client.update(updates):
            row = update.fields
            counts["chunks" if isinstance(row, Chunk) else "pages"] += written
            if refusal:
                refused[row.page_id if isinstance(row, Chunk) else row.id] = refusal
        covered = batch.covered_pages
        counts["chunks_deleted"] = self._delete(self._chunks, "page_id", covered, batch.chunks)
        counts["pages_deleted"] = self._delete(self._pages, "id", covered, batch.pages)
        return Written(counts, refused)

    def commit(self, position: Position) -> None:
        assert self._lease
        self._lease.save(position)
        self._at_rest = True

    def close(self) -> None:
        # A server that has just failed is not waited for again: the lease lapses by itself.
        if self._lease and self._at_rest:
            with suppress(TargetError):
                self._lease.save(self._lease.position, held=False)
        self._client.close()

    def _update(self, index: str, row: ExportedPage | Visit | Chunk) -> Update:
        return Update(index, f"{self._store_id}:{row.id}", row, not isinstance(row, Visit))

    def _identify(self) -> str:
        names = quote(f"{self._pages},{self._chunks},{self._positions}", safe=",")
        found = self._client.ask("GET", f"/{names}/_settings/index.uuid", ignore_unavailable="true")
        return " ".join(sorted(each["settings"]["index"]["uuid"] for each in found.values()))

    def _create(self, index: str, body: dict[str, Any]) -> dict[str, Any]:
        """Returns its fields. An index template applies, and an alias stands for its index."""
        path = f"/{quote(index)}"
        if not (found := self._client.ask("GET", f"{path}/_mapping", ignore_unavailable="true")):
            try:
                self._client.ask("PUT", path, body)
            except Refusal as refusal:
                if "resource_already_exists" not in str(refusal):  # another store was quicker
                    raise
            found = self._client.ask("GET", f"{path}/_mapping")
        match list(found.values()):
            case [{"mappings": mappings}, *_]:
                return mappings.get("properties", {})
        raise NotOpenSearch

    def _make_index(self, index: str, wanted: dict[str, dict[str, Any]]) -> None:
        """Fields that the user has mapped are left as they are."""
        present = self._create(index, {})
        # As in an index that was deleted during a write, which made it again with guessed types.
        if present.get("store_id", wanted["store_id"]).get("type") != "keyword":
            raise TargetError(
                f"in the index {index}, store_id is not a keyword; delete it, or name another"
            )
        if missing := {name: how for name, how in wanted.items() if name not in present}:
            self._client.ask("PUT", f"/{quote(index)}/_mapping", {"properties": missing})

    def _delete(
        self, index: str, field: str, covered: Span | list[int], staying: Sequence[Any]
    ) -> int:
        """The documents whose `field` is covered, but for those that stay."""
        if not covered:
            return 0
        unless: list[Any] = [{"ids": {"values": [f"{self._store_id}:{r.id}" for r in staying]}}]
        if isinstance(covered, Span):
            within = {"range": {field: {"gt": covered.after, "lte": covered.last}}}
            unless.append({"terms": {field: covered.spared}})
        else:
            within = {"terms": {field: covered}}
        own = {"term": {"store_id": self._store_id}}
        body = {"query": {"bool": {"filter": [own, within], "must_not": unless}}}
        path, total = f"/{quote(index)}", 0
        # A query sees only what was written before the last refresh.
        if self._client.ask("POST", f"{path}/_refresh")["_shards"]["failed"]:
            raise TargetError(f"a shard of {index} is not available")
        options = {"max_docs": _DELETED_AT_ONCE, "refresh": "true", "conflicts": "proceed"}
        while True:
            answer = self._client.ask("POST", f"{path}/_delete_by_query", body, **options)
            if answer["failures"] or answer["timed_out"]:
                raise TargetError(f"what is stale in {index} could not all be deleted")
            total += answer["deleted"]
            if answer["deleted"] < _DELETED_AT_ONCE and not answer["version_conflicts"]:
                return total

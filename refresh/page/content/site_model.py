"""What has been learned about a site's templates.

No page's text depends on it once the page has a plan, so workers may hold different models.
"""

from collections.abc import Iterable, Mapping, Set
from typing import Self

from msgspec import DecodeError, msgpack

from ..version import reader_version
from .classifier import BlockClassifier, shipped_classifier

# Pages with nothing else in common that must share a slot's text before it counts as template.
_WITNESSES = 3
_MOST_DECISIONS = 400
_MOST_TEMPLATE = 100
_MOST_SIGHTINGS = 200

_Stored = tuple[int, dict[int, bool], set[int]]


class SiteModel:
    def __init__(self, classifier: BlockClassifier | None = None) -> None:
        self._classifier = classifier
        self.revision = 0
        """Rises when `dump` would give something new."""
        self.template: set[int] = set()
        """Slots that hold the same text on different pages."""
        self._decisions: dict[int, bool] = {}
        self._sightings: dict[tuple[int, int], list[Set[int]]] = {}

    @property
    def classifier(self) -> BlockClassifier:
        return self._classifier or shipped_classifier()

    @classmethod
    def load(cls, stored: bytes | None) -> Self:
        model = cls()
        try:
            version, decisions, template = msgpack.decode(stored or b"", type=_Stored)
        except DecodeError:
            return model
        if version == reader_version():
            model._decisions, model.template = decisions, template
        return model

    def dump(self) -> bytes:
        stored = (reader_version(), self._decisions, sorted(self.template))
        return msgpack.encode(stored)

    def recall(self, region: int, slots: Iterable[int]) -> dict[int, bool]:
        """Of the slots that trafilatura has decided on in this layout, whether it kept each."""
        return {s: self._decisions[s ^ region] for s in slots if s ^ region in self._decisions}

    def remember(self, region: int, decisions: Mapping[int, bool]) -> None:
        if len(self._decisions) + len(decisions) > _MOST_DECISIONS:
            self._decisions.clear()
        if 0 < len(decisions) <= _MOST_DECISIONS:
            self._decisions.update({slot ^ region: kept for slot, kept in decisions.items()})
            self.revision += 1

    def witness(self, peripheral: Mapping[int, int], core: Set[int]) -> None:
        """Note a page: the digest of each peripheral slot, and those of its main passages."""
        if len(self._sightings) > _MOST_SIGHTINGS:
            self._sightings.clear()
        for slot, text in peripheral.items():
            if slot in self.template or len(self.template) >= _MOST_TEMPLATE:
                continue
            pages = self._sightings.setdefault((slot, text), [])
            if all(core.isdisjoint(page) for page in pages):
                pages.append(core)
            if len(pages) >= _WITNESSES:
                self.template.add(slot)
                self.revision += 1

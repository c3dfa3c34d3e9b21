"""The targets that `[[sinks]]` names."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from ...config.settings import Settings, SinkSettings
from ..group import SinkGroup
from ..progress import Progress, load
from .standing import standing_path

if TYPE_CHECKING:
    from ..delivery import Delivery


class Sinks(SinkGroup[SinkSettings]):
    def _targets(self, settings: Settings) -> dict[Path, SinkSettings]:
        return {standing_path(self._settings.store, sink): sink for sink in settings.sinks}

    def _starts(
        self, new: list[Path], configured: Collection[Path], store_id: str, latest: int
    ) -> dict[Path, Progress]:
        return {path: load(path, store_id) or Progress(store_id, 0) for path in new}

    def _delivery(self, target: SinkSettings, path: Path, start: Progress) -> "Delivery":
        from .following import SyncDelivery
        from .process import SessionProcess

        store = self._settings.store
        return SyncDelivery(store, target, start, SessionProcess(store, target))

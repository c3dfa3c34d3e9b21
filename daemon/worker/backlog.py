"""The queue between a worker's fetching threads and its one examining thread."""

import threading
from collections import deque
from typing import Generic, TypeVar

Item = TypeVar("Item")

_MOST_BYTES = 64_000_000


class BodyQueue(Generic[Item]):
    """Bounded in bytes, and aware of how long its items will take."""

    def __init__(self) -> None:
        self._items: deque[tuple[Item, int, float, Item | None]] = deque()
        self._bytes = 0
        self._closed = False
        self._lock = threading.Lock()
        self._filled = threading.Condition(self._lock)
        self._drained = threading.Condition(self._lock)
        self.seconds = 0.0

    def __len__(self) -> int:
        return len(self._items)

    def put(
        self, item: Item, size: int = 0, cost: float = 0.0, instead: Item | None = None
    ) -> None:
        """Blocks while the queue is full, unless `size` is 0. `instead` lets the item be shed."""
        with self._lock:
            self._drained.wait_for(lambda: not size or self._bytes < _MOST_BYTES or self._closed)
            self._items.append((item, size, cost, instead))
            self._bytes += size
            self.seconds += cost
            self._filled.notify()

    def take(self) -> Item | None:
        """The next item, or None once the queue is closed."""
        with self._lock:
            self._filled.wait_for(lambda: self._items or self._closed)
            if self._closed:
                return None
            item, size, cost, _ = self._items.popleft()
            self._release(size, cost)
            return item

    def shed(self, keep: float) -> Item | None:
        """Drop the newest item that can go and leave `keep` seconds. Returns its `instead`."""
        with self._lock:
            for back, (_, size, cost, instead) in enumerate(reversed(self._items), 1):
                if instead is not None and self.seconds - cost >= keep:
                    del self._items[-back]
                    self._release(size, cost)
                    return instead
            return None

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._filled.notify_all()
            self._drained.notify_all()

    def _release(self, size: int, cost: float) -> None:
        self._bytes -= size
        self.seconds = self.seconds - cost if self._items else 0.0
        self._drained.notify_all()

"""The farm as its master holds it. A thread of its own answers and supervises the peers."""

import itertools
import signal
import threading
from collections.abc import Callable, Sequence
from typing import Self

from .farm import Event, FarmError, Joined, Lost, Traffic
from .hosts import Host
from .process import MASTERS_SIGNALS
from .rank_state import Phase, RankState
from .timing import AwakeClock, FarmTimeouts
from .wire import Doorbell


class Master:
    def __init__(
        self,
        hosts: Sequence[Host],
        bell: Doorbell,
        version: str,
        timing: FarmTimeouts,
        on_close: Callable[[int, bool], None] | None = None,
    ) -> None:
        """`bell` is that of the hosts' wires. `on_close` gets the status, and whether all left."""
        self.size = len(hosts)
        self.fragile = not all(host.replaceable for host in hosts)
        self._bell = bell
        self._news = Doorbell()
        self._timing = timing
        self._on_close = on_close
        self._clock = AwakeClock()
        self._lock = threading.Lock()
        ids = itertools.count(1)
        self._ranks = {
            host.rank: RankState(host, version, timing, self._clock, ids, self._report)
            for host in hosts
        }
        self._wires = list(dict.fromkeys(host.wire for host in hosts))
        self._workers: dict[int, RankState] = {}
        self._events: list[Event] = []
        self._error: FarmError | None = None
        self._next_round = 0.0
        self._closes_at: float | None = None
        self._all_left = False
        self._thread = threading.Thread(target=self._run, name="farm-master", daemon=True)

    def start(self) -> Self:
        """Begin to run workers. A farm that is closed without this only sends its peers home."""
        self._thread.start()
        return self

    def send(self, worker: int, payload: bytes) -> None:
        with self._lock:
            if each := self._workers.get(worker):
                each.send(payload)

    def poll(self, timeout: float) -> list[Event]:
        if self._closes_at is not None:
            raise FarmError("the farm has closed")
        # News always rings the bell, so this returns at once if there is any.
        self._news.wait(0 if self._error else timeout)
        with self._lock:
            events, self._events = self._events, []
            for worker in {event.worker for event in events} & self._workers.keys():
                self._workers[worker].mark_read()
            if self._error and not events:
                raise self._error
        return events

    def wake(self) -> None:
        self._news.ring()

    def traffic(self) -> Traffic:
        ranks = self._ranks.values()
        return Traffic(sum(each.sent for each in ranks), sum(each.received for each in ranks))

    def close(self, status: int = 0, deadline: float = 10) -> None:
        with self._lock:
            if self._closes_at is not None:
                return
            self._closes_at = self._clock.now + deadline
            self._workers.clear()
        if self._thread.ident is None:
            self._thread.start()
        self._bell.ring()
        self._thread.join()
        if self._on_close:
            self._on_close(status, self._all_left)
        self._bell.close()
        self._news.close()

    def _report(self, event: Event) -> None:
        if isinstance(event, Joined):
            self._workers[event.worker] = self._ranks[event.rank]
        elif isinstance(event, Lost):
            self._workers.pop(event.worker, None)
        if not self._events:
            self._news.ring()
        self._events.append(event)

    def _fail(self, error: FarmError) -> None:
        self._error = self._error or error
        self._news.ring()

    def _run(self) -> None:
        # Children inherit the mask, which shields them until they have set these to be ignored.
        signal.pthread_sigmask(signal.SIG_BLOCK, MASTERS_SIGNALS)
        try:
            while self._closes_at is None:
                self._turn()
                self._wait(min(self._next_round, *(each.due for each in self._ranks.values())))
            self._see_off(self._closes_at)
        except Exception as error:
            self._fail(FarmError(f"the farm's transport failed: {' '.join(str(error).split())}"))
        finally:
            with self._lock:
                self._workers.clear()
                for each in self._ranks.values():
                    each.host.stop()

    def _wait(self, until: float) -> None:
        with self._lock:
            watches = [wire.watch() for wire in self._wires]
        self._bell.wait(min(until - self._clock.now, self._timing.heartbeat), watches)

    def _turn(self) -> None:
        with self._lock:
            self._clock.tick(self._timing)
            # Listen before judging: after a pause, the proof of life is waiting on the wire.
            for wire in self._wires:
                for rank, data in wire.exchange():
                    try:
                        self._ranks[rank].handle(data)
                    except FarmError as error:
                        self._fail(error)
            now, ranks = self._clock.now, self._ranks.values()
            if everyone := now >= self._next_round:
                self._next_round = now + self._timing.heartbeat
            for each in ranks:
                if everyone or now >= each.due:
                    each.supervise()
            if not any(each.hopeful for each in ranks):
                last = max(ranks, key=lambda each: each.host.rank)
                self._fail(
                    FarmError(f"no worker can run; that of rank {last.host.rank} {last.trouble}")
                )

    def _see_off(self, deadline: float) -> None:
        ranks = self._ranks.values()
        with self._lock:
            for each in ranks:
                each.close(deadline - self._clock.now)
        while self._clock.now < deadline and any(
            each.state not in (Phase.LEFT, Phase.MISSING) for each in ranks
        ):
            self._wait(deadline)
            self._turn()
        with self._lock:
            self._all_left = all(
                each.state is Phase.LEFT or each.host.replaceable for each in ranks
            )
            if self._all_left:
                for each in ranks:
                    each.release()

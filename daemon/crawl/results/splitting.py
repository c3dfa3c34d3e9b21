"""A very large page is sketched in pieces, one for each worker, to exactly the serial result."""

import math

from msgspec.structs import replace

from ....refresh.schedule.scheduler import Scheduler
from ....refresh.schedule.sketch import merge
from ...worker.messages import Seen, Sketch, Sketched
from ...worker.observation import observation
from ..dispatch.workers import Split, Task, WorkerPool


def scatter(crew: WorkerPool, task: Task, seen: Seen, time: float) -> None:
    assert seen.text is not None
    passages, hands = seen.text.unsketched, list(crew.hands.values())
    size = math.ceil(len(passages) / len(hands))
    pieces = [passages[start : start + size] for start in range(0, len(passages), size)]
    task.split = Split(seen, time, len(pieces))
    for hand, piece in zip(hands, pieces, strict=False):
        order = Sketch(crew.new_id(), piece, seen.text.language)
        crew.give(hand, task, order.id, order, fetch=False)


def gather(task: Task, piece: Sketched, scheduler: Scheduler, history: bytes | None) -> Seen | None:
    """The visit's result, once the last piece is in."""
    split = task.split
    assert split is not None and split.seen.text is not None
    split.signatures.append(piece.signature)
    if len(split.signatures) < split.pieces:
        return None
    text = replace(split.seen.text, signature=merge(split.signatures), unsketched=())
    novel = split.seen.links.novel if split.seen.links and history else 0
    fit = scheduler.observe(history, observation(split.time, text, novel), task.home.site.rhythm)
    return replace(split.seen, text=text, fit=fit)

"""What the scheduler is told of a visit."""

from datetime import UTC, datetime

from ...refresh.schedule.scheduler import Observation
from .messages import Text


def observation(time: float, text: Text | None, novel: int) -> Observation:
    if text is None:
        return Observation(time, None)
    return Observation(time, text.signature, novel, _timestamp(text.published))


def _timestamp(published: str | None) -> float | None:
    try:
        moment = datetime.fromisoformat(published or "")
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

"""Times as users read and type them."""

from datetime import UTC, datetime
from typing import overload

_LAST = datetime(9999, 12, 31, tzinfo=UTC).timestamp()


@overload
def rfc3339(time: float) -> str: ...
@overload
def rfc3339(time: None) -> None: ...
def rfc3339(time: float | None) -> str | None:
    """Unix seconds in UTC. Always with milliseconds, so that times sort as text."""
    if time is None:
        return None
    moment = datetime.fromtimestamp(min(max(time, 0), _LAST), UTC)
    return f"{moment.isoformat(timespec='milliseconds')[:-6]}Z"

"""Where a URL stands."""

from enum import StrEnum


class Status(StrEnum):
    QUEUED = "queued"  # waits for its first visit
    STORED = "stored"  # the last visit went well
    FAILING = "failing"  # the last visit did not, and the good copy stays
    FAILED = "failed"  # never fetched
    SKIPPED = "skipped"
    GONE = "gone"
    REMOVED = "removed"

    @property
    def has_copy(self) -> bool:
        return self is Status.STORED or self is Status.FAILING

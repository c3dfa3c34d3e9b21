"""What has been learned about a site's templates."""

from typing import Self


class SiteModel:
    def __init__(self) -> None:
        self.revision = 0

    @classmethod
    def load(cls, stored: bytes | None) -> Self:
        return cls()

    def dump(self) -> bytes:
        return b""

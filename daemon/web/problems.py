"""Refusals that the dashboard can put in either language."""

from ..errors import RefreshdError
from .wording import Wording


class Problem(RefreshdError):
    """`name` is that of its message in the catalogues. The API gives the English one."""

    def __init__(
        self, name: str, field: str | None = None, status: int = 400, **values: object
    ) -> None:
        self.key, self.field, self.status, self.values = f"problem.{name}", field, status, values
        super().__init__(Wording("en", 0)(self.key, **values).striptags())

"""What a worker and the process that drives its Chromium say to each other."""

from msgspec import Struct


class Launch(Struct, frozen=True, tag=True):
    executable: str
    sandbox: bool


class Open(Struct, frozen=True, tag=True):
    url: str
    html: str
    user_agent: str
    language: str


class Answer(Struct, frozen=True, tag=True):
    """To the Ask with this id. Without a status, the request fails."""

    id: int
    status: int | None = None
    headers: dict[str, str] = {}
    body: bytes = b""
    # False if it tells the page nothing new, as when a script polls.
    news: bool = False


class Ready(Struct, frozen=True, tag=True):
    pass


class Ask(Struct, frozen=True, tag=True):
    """A request of the page. `kind` is script, stylesheet, xhr or fetch."""

    id: int
    url: str
    kind: str
    method: str
    headers: dict[str, str]
    body: bytes | None


class Snapshot(Struct, frozen=True, tag=True):
    """The page once it has settled, in UTF-8."""

    html: bytes


class Navigated(Struct, frozen=True, tag=True):
    """A script sent the reader to another page."""

    url: str


class Broken(Struct, frozen=True, tag=True):
    reason: str


ToDriver = Launch | Open | Answer
FromDriver = Ready | Ask | Snapshot | Navigated | Broken

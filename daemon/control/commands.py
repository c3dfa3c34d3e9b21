"""What a command asks of the store's writer, which may be a daemon in another process."""

from msgspec import Struct, field


class Add(Struct, frozen=True, tag=True):
    urls: tuple[str, ...]


class Remove(Struct, frozen=True, tag=True):
    urls: tuple[str, ...]
    hosts: tuple[str, ...]
    purge: bool


class Pause(Struct, frozen=True, tag=True):
    hosts: tuple[str, ...]
    paused: bool


class Accept(Struct, frozen=True, tag=True):
    """Take what was held back of these sites as true."""

    hosts: tuple[str, ...]


class Crawl(Struct, frozen=True, tag=True):
    seeds: tuple[str, ...]  # none stands for all that are known
    depth: int | None = None
    max_pages: int | None = None


class Recrawl(Struct, frozen=True, tag=True):
    urls: tuple[str, ...] = ()
    everything: bool = False
    host: str | None = None


class Reindex(Struct, frozen=True, tag=True):
    pass


class Repair(Struct, frozen=True, tag=True):
    """Mend pages whose stored text, body or events are damaged."""

    page_ids: tuple[int, ...]


Edit = Add | Remove | Pause | Accept
Work = Crawl | Recrawl | Reindex | Repair
Request = Edit | Work


class CommandReply(Struct):
    """How far a request has come."""

    done: bool = False
    counts: dict[str, int] = field(default_factory=dict)
    left: int = 0
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    misuse: bool = False  # the error is the caller's

    def count(self, name: str, amount: int = 1) -> None:
        self.counts[name] = self.counts.get(name, 0) + amount

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < 20:
            self.notes.append(text)

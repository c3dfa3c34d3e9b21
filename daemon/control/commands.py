"""What a command asks of the store's writer, which may be a daemon in another process."""

from msgspec import Struct, field

from ..store.saved.ignore_rules import IgnoreRule
from ..store.saved.watches import SavedWatch


class Add(Struct, frozen=True, tag=True):
    urls: tuple[str, ...]


class Track(Struct, frozen=True, tag=True):
    """`Add`, as the dashboard does it: a private address is not allowed by being named."""

    urls: tuple[str, ...]
    alone: bool = False  # just these pages, and none that they link to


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


class Revisit(Struct, frozen=True, tag=True):
    """Make pages due now. Unlike `Recrawl`, it needs nobody to wait for it."""

    urls: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()


class SaveWatch(Struct, frozen=True, tag=True):
    watch: SavedWatch  # its `notify` has the channels to keep
    channels: tuple[tuple[str, str], ...] = ()  # the scheme and URL of each new one


class DropWatch(Struct, frozen=True, tag=True):
    id: str


class SaveRule(Struct, frozen=True, tag=True):
    rule: IgnoreRule


class DropRule(Struct, frozen=True, tag=True):
    id: str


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


Save = SaveWatch | DropWatch | SaveRule | DropRule
Edit = Add | Track | Remove | Pause | Accept | Revisit | Save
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

"""A watch and a PostgreSQL sink for a long trial, and the checks of what reached them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from tests.crawling import prose
from tests.daemon.sinks.sync.comparing import comparable, exported
from tests.daemon.sinks.sync.servers import Postgres, postgres_programs
from tests.refresh.page.formats.files import flow, pdf
from tests.server import HANG, Hit, Reply, Server

KEYWORD = "عاجل"


def headline(edition: object, watched: bool) -> str:
    """Each edition has its own, by which its alert is known."""
    return f"{KEYWORD} {prose(edition, 6)[:-1]}" if watched else prose(edition, 6)[:-1]


def document(title: str, *paragraphs: str) -> Reply:
    body = pdf([flow(paragraphs)], info={"Title": title})
    return Reply(body, headers={"Content-Type": "application/pdf"})


class Outlets:
    def __init__(self, postgres: Postgres, receiver: Server) -> None:
        self.postgres, self.receiver = postgres, receiver
        self.accepting = True
        self._target = postgres.target()
        self._messages: list[str] = []
        receiver["/"] = self._receive

    @property
    def config(self) -> str:
        return (
            f'[[sinks]]\nurl = "{self._target.url}"\n'
            f'[[watches]]\nname = "urgent"\nquery = "{KEYWORD}"\nkinds = ["changed"]\n'
            f'notify = ["json://{self.receiver.site}/"]\n'
        )

    def _receive(self, hit: Hit) -> Reply:
        if not self.accepting:
            return HANG
        self._messages.append(json.loads(hit.body)["message"])
        return Reply()

    def checks(self, store: Path) -> Iterator[tuple[bool, str]]:
        """Whether each holds, and what was found."""
        for kind in self._target.kinds:
            rows, wanted = self._target.rows(kind), exported(store, kind)
            same = comparable(kind, rows) == comparable(kind, wanted)
            verdict = "equal to" if same else "UNLIKE"
            yield same, f"the target has {len(rows):,} {kind}, {verdict} our {len(wanted):,}"
        titles = (each["title"] for each in exported(store, "changes") if each["kind"] == "changed")
        due = Counter(title for title in titles if KEYWORD in title)
        told = Counter(line for message in self._messages for line in message.splitlines())
        told = Counter({title: told[title] for title in due})
        # A long summary names only so many changes, and counts the rest.
        rest = re.findall(r"Not listed here: ([\d,]+)", "\n".join(self._messages))
        counted = sum(int(count.replace(",", "")) for count in rest)
        yield (
            bool(due) and (due - told).total() <= counted,
            f"of {due.total():,} alerts, {(due & told).total():,} came by name, {counted:,} as a"
            f" count and {(told - due).total():,} again, in {len(self._messages)} messages",
        )


@contextmanager
def open_outlets() -> Iterator[Outlets]:
    if postgres_programs() is None:
        raise SystemExit("this needs a PostgreSQL server's programs: apt install postgresql")
    with Postgres() as postgres, Server() as receiver:
        yield Outlets(postgres, receiver)


def report(checks: Iterable[tuple[bool, str]]) -> NoReturn:
    passed = True
    for holds, line in checks:
        print("ok  " if holds else "FAIL", line, flush=True)
        passed &= holds
    raise SystemExit(not passed)

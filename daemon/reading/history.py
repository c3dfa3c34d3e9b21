"""A page's versions, and what differs between two of them."""

from ...refresh.word_diff import diff_passages, diff_words
from ..errors import RefreshdError
from ..store.connection import Database
from ..store.content import versions
from ..store.content.events import edit_between
from ..store.database import snapshot
from .copies import locate
from .records import Diff, Passage, Version
from .times import rfc3339


class NotFound(RefreshdError):
    """The store has no such page or version."""


def kept_versions(db: Database, page_id: int) -> list[Version]:
    query = (
        "SELECT version, time, url, title, divergence FROM versions WHERE page_id = ?"
        " ORDER BY version"
    )
    rows = db.execute(query, (page_id,))
    return [Version(number, rfc3339(float(time)), *rest) for number, time, *rest in rows]


def diff(db: Database, named: str | int, old: int | None, new: int | None) -> Diff:
    with snapshot(db):
        page = locate(db, named)
        if page is None:
            raise NotFound(f"the store has no page {named!r}; `refreshd pages` lists those it has")
        kept = {version.version: version for version in kept_versions(db, page.id)}
        if not kept:
            why = page.reason or (page.status if page.role == "page" else f"a {page.role}")
            raise NotFound(f"the store has no text of {page.url} ({why})")
        new = max(kept) if new is None else new
        old = new - 1 if old is None else old
        for number in (new, old) if old else (new,):
            if number not in kept:
                first, last = min(kept), max(kept)
                have = f"only version {last}" if first == last else f"versions {first} to {last}"
                raise NotFound(f"{page.url} has no version {number}; the store keeps {have}")
        before, after = (_passages(db, page.id, number) for number in (old, new))
    edit = edit_between(page.id, before, after)
    return Diff(
        page_id=page.id,
        url=page.url,
        old=kept.get(old),
        new=kept[new],
        title=diff_words((old and kept[old].title) or "", kept[new].title or ""),
        passages=diff_passages(before, after),
        added=[Passage(*pair) for pair in edit.added],
        removed=[Passage(*pair) for pair in edit.removed],
    )


def _passages(db: Database, page_id: int, number: int) -> list[str]:
    version = versions.get(db, page_id, number)
    return version.passages if version else []

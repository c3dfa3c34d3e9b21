"""A page's versions, and what differs between two of them."""

from ...refresh.word_diff import diff_passages, diff_words
from ..errors import RefreshdError
from ..store.connection import Database
from ..store.content import versions
from ..store.content.events import edit_between
from ..store.database import snapshot
from ..store.queries import history
from ..store.records import PageRow
from .copies import locate, read_page
from .damage import unpacking
from .records import Diff, Page, Passage, Version
from .times import rfc3339


class NotFound(RefreshdError):
    """The store has no such page or version."""


def kept_versions(db: Database, page_id: int) -> list[Version]:
    rows = history.kept_versions(db, page_id)
    return [Version(v.version, rfc3339(v.time), v.url, v.title, v.divergence) for v in rows]


def read_version(db: Database, named: str | int, number: int) -> Page:
    with snapshot(db):
        page, kept = _with_versions(db, named)
        _require(page, kept, number)
        found = read_page(db, page.id, number)
    assert found is not None
    return found


def diff(db: Database, named: str | int, old: int | None, new: int | None) -> Diff:
    with snapshot(db):
        page, kept = _with_versions(db, named)
        new = max(kept) if new is None else new
        if old is None:
            # A repair may have dropped the one just before.
            old = max((number for number in kept if number < new), default=new - 1)
        for number in (new, old) if old else (new,):
            _require(page, kept, number)
        before, after = (_passages(db, page, number) for number in (old, new))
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


def _with_versions(db: Database, named: str | int) -> tuple[PageRow, dict[int, Version]]:
    page = locate(db, named)
    if page is None:
        raise NotFound(f"the store has no page {named!r}; `refreshd pages` lists those it has")
    kept = {version.version: version for version in kept_versions(db, page.id)}
    if not kept:
        why = page.reason or (page.status if page.role == "page" else f"a {page.role}")
        raise NotFound(f"the store has no text of {page.url} ({why})")
    return page, kept


def _require(page: PageRow, kept: dict[int, Version], number: int) -> None:
    if number not in kept:
        first, last = min(kept), max(kept)
        have = f"only version {last}" if first == last else f"versions {first} to {last}"
        have += ", but for that one" if first < number < last else ""
        have += "; retention.versions dropped the older ones" if 0 < number < first else ""
        raise NotFound(f"{page.url} has no version {number}; the store keeps {have}")


def _passages(db: Database, page: PageRow, number: int) -> list[str]:
    with unpacking(page.id, page.url, f"the text of version {number}"):
        version = versions.get(db, page.id, number)
    return version.passages if version else []

"""Compressing stored bodies again: those of format 1, and those whose dictionary must go."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from .. import body_codec, meta
from ..body_codec import Frames
from ..connection import Database
from ..content import dictionaries, events
from ..packing import UNREADABLE

# In `meta` while a store of format 1 has pages left to shrink: the id of the last that is done.
PROGRESS = "repacked to"
_PAGES = 4  # in a step
_WAIT = 0.004


class _Job(NamedTuple):
    page_id: int
    version: int
    frame: bytes
    frames: Frames
    dictionary: int | None  # the one to use from now on
    new_frames: Frames

    def repacked(self) -> bytes | None:
        """None if the body or the new dictionary is damaged."""
        try:
            body = body_codec.decompress(self.frame, self.frames)
            return body_codec.compress(body, self.new_frames)
        except UNREADABLE:
            return None


def is_pending(db: Database) -> bool:
    return meta.get(db, PROGRESS) is not None


def shrink(db: Database) -> Iterator[float | None]:
    """Store the pages of format 1 as new ones are. Each step may be committed, or be the last.

    A thread does the compressing, during which zstd lets the caller run.
    """
    with ThreadPoolExecutor(1, "repack") as thread:
        while (reached := meta.get(db, PROGRESS)) is not None:
            query = "SELECT id FROM pages WHERE id > ? AND version > 0 ORDER BY id LIMIT ?"
            page_ids = [each for (each,) in db.execute(query, (reached, _PAGES))]
            if not page_ids:
                db.execute("DELETE FROM meta WHERE key = ?", (PROGRESS,))
                return
            jobs = list(_plan_plain(db, page_ids[0], page_ids[-1]))
            done = thread.submit(list, map(_Job.repacked, jobs))
            while jobs and not done.done():
                yield _WAIT
            for job, frame in zip(jobs, done.result(), strict=True):
                if frame and len(frame) < len(job.frame) and _is_current(db, job):
                    _store(db, job, frame)
            for page_id in page_ids:
                events.share_text(db, page_id)
            meta.put(db, PROGRESS, page_ids[-1])
            yield None


def drop_retired(db: Database) -> Iterator[None]:
    """Move every body off the retired dictionaries, and delete those."""
    while retired := dictionaries.retired(db):
        moved = False
        for dictionary in retired:
            while jobs := _plan(db, "dictionary = ? LIMIT 1", dictionary):
                _move(db, jobs[0], dictionary)
                moved = True
                yield
        if not moved:  # else a worker may have sent another body between two steps
            dictionaries.drop(db, retired)


def _move(db: Database, job: _Job, old: int) -> None:
    if (frame := job.repacked()) is None:
        job, frame = job._replace(dictionary=None), dictionaries.standalone(db, job.frame, old)
    # The retired row keeps its second copy, as other bodies still need it.
    db.execute(
        "UPDATE dictionaries SET spare = ? WHERE page_id = ? AND version = ? AND spare IS NULL",
        (job.frame, job.page_id, job.version),
    )
    _store(db, job, frame)


def _plan_plain(db: Database, first: int, last: int) -> Iterator[_Job]:
    condition = "page_id BETWEEN ? AND ? AND dictionary IS NULL"
    for job in _plan(db, condition, first, last):
        if job.dictionary is None:
            dictionaries.consider(db, job.page_id, job.version, job.frame, None)
    for job in _plan(db, condition, first, last):
        if job.dictionary and not dictionaries.is_source(db, job.page_id, job.version):
            yield job


def _plan(db: Database, condition: str, *values: int) -> list[_Job]:
    query = (
        "SELECT page_id, b.version, body, dictionary, site_id"
        f" FROM bodies b CROSS JOIN pages ON id = page_id WHERE {condition}"
    )
    jobs = []
    for page_id, version, frame, old, site_id in db.execute(query, values).fetchall():
        new = dictionaries.latest(db, site_id)
        old_frames, new_frames = dictionaries.frames(db, old), dictionaries.frames(db, new)
        jobs.append(_Job(page_id, version, frame, old_frames, new, new_frames))
    return jobs


def _is_current(db: Database, job: _Job) -> bool:
    """Whether neither the body nor its new dictionary went while it was being compressed."""
    query = (
        "SELECT 1 FROM bodies b, dictionaries d"
        " WHERE b.page_id = ? AND b.version = ? AND body = ? AND d.id = ? AND NOT retired"
    )
    found = db.execute(query, (job.page_id, job.version, job.frame, job.dictionary)).fetchone()
    return found is not None and not dictionaries.is_source(db, job.page_id, job.version)


def _store(db: Database, job: _Job, frame: bytes) -> None:
    query = "UPDATE bodies SET body = ?, dictionary = ? WHERE page_id = ? AND version = ?"
    db.execute(query, (frame, job.dictionary, job.page_id, job.version))
    dictionaries.consider(db, job.page_id, job.version, frame, job.dictionary)

"""Opening the store: one writer under a lock, and any number of readers."""

import fcntl
import os
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from ..errors import RefreshdError
from .connection import Database
from .content import cursors, revisions
from .migrations import FORMAT, migrate

DATABASE = "store.sqlite"
LOCK = "writer.lock"
APPLICATION_ID = int.from_bytes(b"rfsd")
# For RETURNING, and ON CONFLICT without a target: an older one cannot even parse the schema.
_OLDEST_SQLITE = (3, 35)
# Most rows take a few kB, and a page wastes about half a row: SQLite's 4,096 costs 4% more disk.
_PAGE_BYTES = 2048
_LOG_BYTES = 1 << 25  # before it is copied into the database

# What SQLite raises that `explained` has no words for.
DatabaseError = sqlite3.DatabaseError


class StoreError(RefreshdError):
    pass


class StoreBusy(StoreError):
    """Another process is the store's writer."""


@contextmanager
def explained(folder: str | Path) -> Iterator[None]:
    """Turn SQLite's failures of disk and file into messages that name the store."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL:
            cause = "the disk is full. Nothing stored is lost: free some space and start again"
        elif code == sqlite3.SQLITE_IOERR:
            cause = f"{error}; the disk may be full or failing. What was committed is safe"
        elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            cause = f"{error}; run `refreshd check`, or restore a backup"
        elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
            cause = f"{error}; check the folder's permissions"
        elif code == sqlite3.SQLITE_BUSY:
            cause = "another program holds its database locked"
        elif str(error).startswith("Could not decode to UTF-8"):
            # Python's own error, which has no code, and goes on to quote the crawled text.
            cause = "a title or URL in it is damaged; restore a backup"
        else:
            raise
        raise StoreError(f"cannot use the store {folder}: {cause}") from error


def require_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StoreError(
            f"SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later is needed, and this Python has "
            f"{sqlite3.sqlite_version}; use a Python with a newer one, as from conda-forge or uv"
        )


def connect_reader(folder: str | Path) -> Database:
    """A read-only connection, in autocommit mode: use `snapshot` for reads that must agree."""
    require_sqlite()
    with explained(folder):
        db, found = _peek(folder)
        if found < FORMAT:
            db.close()
            with writing(folder):
                db, _ = _peek(folder)
        return db


@contextmanager
def reading(folder: str | Path) -> Iterator[Database]:
    with explained(folder), closing(connect_reader(folder)) as db:
        yield db


@contextmanager
def writing(folder: str | Path) -> Iterator[Database]:
    """The store's one writing connection. Makes the store if need be, and migrates an old one."""
    require_sqlite()
    with _lock(Path(folder)), explained(folder):
        path = Path(folder, DATABASE)
        if path.exists():
            _peek(folder)[0].close()
        else:
            _create(path)
        connection = sqlite3.connect(path, isolation_level=None, cached_statements=512)
        with closing(Database(connection)) as db:
            db.execute("PRAGMA busy_timeout = 30000")
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA cache_size = -8000")
            (page_bytes,) = db.execute("PRAGMA page_size").fetchone()
            db.execute(f"PRAGMA wal_autocheckpoint = {_LOG_BYTES // page_bytes}")
            db.execute("PRAGMA journal_size_limit = 64000000")
            db.execute("PRAGMA secure_delete = FAST")
            with transaction(db):
                migrate(db)
                cursors.resume(db, time.time())
                revisions.begin_timeline(db)
            yield db
            # A user who cannot write to the folder can read only while the log's files exist,
            # and SQLite deletes them unless a read-only connection is the last to close.
            db.execute("PRAGMA busy_timeout = 0")
            with suppress(sqlite3.OperationalError):
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            with closing(_peek(folder)[0]):
                db.close()


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.connection.commit()
    except BaseException:
        db.connection.rollback()
        raise


@contextmanager
def snapshot(db: Database) -> Iterator[None]:
    """Reads within see one state. Keep it short: the write-ahead log grows while it lasts."""
    if db.connection.in_transaction:
        yield
        return
    db.execute("BEGIN")
    try:
        yield
    finally:
        db.connection.rollback()


def writer_pid(folder: str | Path) -> int | None:
    """The process that holds the store's lock, if one does; 0 if it has not named itself."""
    try:
        with open(Path(folder, LOCK)) as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(lock.read().strip() or 0)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        pass
    return None


def _peek(folder: str | Path) -> tuple[Database, int]:
    """A connection that cannot write, and the format found, if this release can open it."""
    path = Path(folder, DATABASE).absolute()
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise StoreError(
            f"no store at {folder}: run `refreshd crawl URL` first, or name one with --store"
        ) from None
    except OSError as error:
        raise StoreError(f"cannot read the store {folder}: {error.strerror}") from error
    connection = sqlite3.connect(
        f"{path.as_uri()}?mode=ro", uri=True, isolation_level=None, check_same_thread=False
    )
    db = Database(connection)
    try:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise StoreError(f"{path} is not a refreshd store")
        found = db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise StoreError(
                f"the store {folder} has format {found}, from a newer refreshd; this one reads "
                f"up to format {FORMAT}. Upgrade refreshd. The store was not touched"
            )
    except BaseException:
        db.close()
        raise
    return db, found


def _create(path: Path) -> None:
    """Build the database aside and rename it, so that no reader sees half a store."""
    draft = path.with_suffix(".new")
    for leftover in path.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    schema = "".join(
        files(str(__package__)).joinpath(name).read_text("utf-8")
        for name in ("schema.sql", "search.sql")
    )
    with closing(sqlite3.connect(draft, isolation_level=None)) as db:
        db.executescript(
            f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL;"
            f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"
            f"BEGIN; {schema}\nCOMMIT;"
        )
        revisions.create(Database(db))
        db.execute("INSERT INTO meta VALUES ('store_id', ?)", (str(uuid.uuid4()),))
        db.execute("PRAGMA journal_mode = WAL")
    draft.rename(path)


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder / LOCK, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise StoreError(f"cannot write to the store {folder}: {cause}") from error
    try:
        _acquire(descriptor, folder)
        yield
    finally:
        os.close(descriptor)


def _acquire(descriptor: int, folder: Path) -> None:
    # `writer_pid` holds the lock for an instant, so one refusal proves nothing.
    for _ in range(10):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.pwrite(descriptor, f"{os.getpid():<12}\n".encode(), 0)
            return
        except BlockingIOError:
            time.sleep(0.02)
        except OSError as error:
            raise StoreError(f"cannot write to the store {folder}: {error.strerror}") from error
    raise StoreBusy(
        f"another refreshd (process {writer_pid(folder) or 'unknown'}) is already running on the "
        f"store {folder}; stop it, or use another store"
    )

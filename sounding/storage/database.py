"""Where checkpoints and the store live: SQLite in Sounding's home, or PostgreSQL."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import BaseStore
from langgraph.store.sqlite import SqliteStore

from sounding.domain.errors import SoundingError
from sounding.home import create_home, home
from sounding.storage.threaded import ThreadedSaver, ThreadedStore

if TYPE_CHECKING:
    from sounding.storage.postgres import Database

_BUSY_SECONDS = 60


@dataclass(frozen=True)
class Storage:
    checkpointer: BaseCheckpointSaver[Any]
    store: BaseStore
    connections: tuple[Any, ...] = ()
    explained: Callable[[], AbstractContextManager[None]] = nullcontext
    """Turns the database's failures into messages for the user."""
    compact: Callable[[], None] = lambda: None
    """Drops what was deleted from the database's files. Blocks."""

    def close(self) -> None:
        for connection in self.connections:
            connection.close()


class _Closable:
    lock: Any
    conn: sqlite3.Connection

    def close(self) -> None:
        with self.lock:  # a cancelled run's last statement may still be running in its thread
            self.conn.close()


class _Saver(_Closable, ThreadedSaver, SqliteSaver):
    pass


class _Store(_Closable, ThreadedStore, SqliteStore):
    pass


def postgres() -> "Database | None":
    """The database that SOUNDING_DATABASE_URL names, if it is set."""
    if not (url := os.environ.get("SOUNDING_DATABASE_URL", "").strip()):
        return None
    if not (find_spec("psycopg") and find_spec("langgraph.checkpoint.postgres")):
        raise SoundingError(
            "SOUNDING_DATABASE_URL needs the postgres extra. "
            'In Sounding\'s folder, run: pip install ".[postgres]"'
        )
    from sounding.storage.postgres import Database

    return Database(url)


def open_storage() -> Storage:
    if database := postgres():
        return Storage(*database.open(), database.explained, database.compact)
    folder = home()
    try:
        create_home()
        with FileLock(folder / "runs.lock"):  # two first runs would both create the tables
            first, second = _connect(folder / "runs.sqlite"), _connect(folder / "runs.sqlite")
            second.isolation_level = None
            saver, store = _Saver(first), _Store(second)
            saver.setup()
            store.setup()
    except (OSError, sqlite3.Error) as error:
        raise SoundingError(f"Cannot keep runs in {folder}: {error}. Set SOUNDING_HOME.") from None
    return Storage(
        saver, store, (saver, store), _explained, partial(_compact, folder / "runs.sqlite")
    )


def _compact(file: Path) -> None:
    """Return free pages to the system, and empty the write-ahead log, which holds old ones."""
    with closing(_connect(file)) as connection:
        if connection.execute("PRAGMA auto_vacuum").fetchone() == (0,):
            connection.executescript("PRAGMA auto_vacuum=INCREMENTAL; VACUUM")  # once, if it is old
        connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise SoundingError(f"Cannot use the runs in {home()}: {error}.") from None


def _connect(file: Path) -> sqlite3.Connection:
    if is_new := not file.exists():
        file.touch(mode=0o600)
    connection = sqlite3.connect(file, timeout=_BUSY_SECONDS, check_same_thread=False)
    if is_new:
        connection.execute("PRAGMA auto_vacuum=INCREMENTAL")
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=NORMAL")
    connection.execute("PRAGMA secure_delete=ON")
    return connection

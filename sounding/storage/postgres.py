"""Checkpoints, the store and locks in PostgreSQL."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint, CheckpointTuple
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.store.postgres import PostgresStore
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row
from psycopg_pool import ConnectionPool

from sounding.domain.base import digest
from sounding.domain.errors import SoundingError
from sounding.storage.threaded import ThreadedSaver, ThreadedStore

_SETUP_SECONDS = 60
_POLL_SECONDS = 0.05
_NOT_JSONB = re.compile("[\0\ud800-\udfff]")
_BOX = "__sounding_text__"
_INVALID = (
    "SOUNDING_DATABASE_URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE. "
    "Percent-encode any @ / ? # % or space in the password."
)


class Database:
    def __init__(self, url: str) -> None:
        # libpq quotes an address that it cannot parse, and takes part of a password that holds
        # "@" or "/" for the host, which its later errors name.
        if not re.fullmatch(r"postgres(ql)?://([^@/]*@)?[^@]*", url):
            raise SoundingError(_INVALID)
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            raise SoundingError(_INVALID) from None
        self._password = str(given.get("password") or "")
        self._options: dict[str, Any] = {
            "connect_timeout": 10,
            "application_name": "sounding",
            **given,
            "autocommit": True,
            "row_factory": dict_row,
        }

    def open(self) -> tuple["_Saver", "_Store", tuple[Any, ...]]:
        """The checkpointer, the store, and what to close. The first call creates the tables."""
        with self.explained(), self._connect() as connection:
            if not _lock(connection, "setup", _SETUP_SECONDS):
                raise SoundingError("Another process is still setting up the database.")
            PostgresSaver(connection).setup()
            PostgresStore(connection).setup()
        pool: ConnectionPool[Any] = ConnectionPool(
            kwargs=self._options,
            min_size=1,
            max_size=2,
            check=ConnectionPool.check_connection,
            open=True,
        )
        return _Saver(pool, self), _Store(pool, self), (pool,)

    def compact(self) -> None:
        """Remove deleted rows now, and do not wait for autovacuum."""
        with self.explained(), self._connect() as connection:
            connection.execute(
                "VACUUM (SKIP_LOCKED) store, checkpoints, checkpoint_blobs, checkpoint_writes"
            )

    @contextmanager
    def locked(self, name: str, wait: float) -> Iterator[None]:
        """Hold an advisory lock, or raise TimeoutError. It ends with its connection."""
        with self.explained():
            connection = self._connect()
        with connection:
            with self.explained():
                if not _lock(connection, name, wait):
                    raise TimeoutError
            yield

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = " ".join(str(error).split())
            cause = cause.replace(self._password, "…") if self._password else cause
            raise SoundingError(
                f"Cannot use the database of SOUNDING_DATABASE_URL: {cause}"
            ) from None

    def _connect(self) -> psycopg.Connection[DictRow]:
        connection: psycopg.Connection[Any] = psycopg.connect(**self._options)
        # By default the server takes two hours to notice that a lock's machine has vanished.
        connection.execute(
            "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; "
            "SET tcp_keepalives_count = 3"
        )
        return connection


def _lock(connection: psycopg.Connection[DictRow], name: str, wait: float) -> bool:
    """Polls: a statement that waited would deadlock with setup's CREATE INDEX CONCURRENTLY."""
    key = int(digest(["sounding", name])[:15], 16)
    deadline = time.monotonic() + wait
    while not connection.execute("SELECT 1 WHERE pg_try_advisory_lock(%s)", [key]).fetchone():
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


class _Saver(ThreadedSaver, PostgresSaver):
    """The library keeps a channel's text in jsonb, which refuses NUL. Such text is boxed."""

    def __init__(self, pool: ConnectionPool[Any], database: Database) -> None:
        super().__init__(pool)
        self._database = database

    def put(self, config: RunnableConfig, checkpoint: Checkpoint, *args: Any, **kw: Any) -> Any:
        values = {
            name: {_BOX: json.dumps(v)} if isinstance(v, str) and _NOT_JSONB.search(v) else v
            for name, v in checkpoint["channel_values"].items()
        }
        return super().put(config, {**checkpoint, "channel_values": values}, *args, **kw)

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        found = super().get_tuple(config)
        return _unboxed(found) if found else None

    def list(self, *args: Any, **kwargs: Any) -> Iterator[CheckpointTuple]:
        return map(_unboxed, super().list(*args, **kwargs))

    @contextmanager
    def _cursor(self, **options: Any) -> Iterator[Any]:
        with self._database.explained(), super()._cursor(**options) as cursor:
            yield cursor


def _unboxed(found: CheckpointTuple) -> CheckpointTuple:
    values = found.checkpoint["channel_values"]
    for name, value in values.items():
        if isinstance(value, dict) and _BOX in value:
            values[name] = json.loads(value[_BOX])
    return found


class _Store(ThreadedStore, PostgresStore):
    def __init__(self, pool: ConnectionPool[Any], database: Database) -> None:
        super().__init__(pool)
        self._database = database

    def batch(self, ops: Any) -> Any:
        with self._database.explained():
            return super().batch(ops)

"""The folder of an experiment or a dataset: its files, and the record of calls made for it."""

import json
import os
import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from typing import TextIO, TypeVar

from filelock import FileLock, Timeout
from langgraph.store.sqlite import SqliteStore
from pydantic import BaseModel, ValidationError

from sounding.domain.errors import InputError, SoundingError
from sounding.domain.settings import explain
from sounding.storage.record import Record
from sounding.storage.threaded import ThreadedStore

T = TypeVar("T", bound=BaseModel)


class _Store(ThreadedStore, SqliteStore):
    pass


@asynccontextmanager
async def occupied(folder: Path, writes: Iterable[str] = ()) -> AsyncIterator[Record]:
    """Keep other processes out of the folder, and open its record of calls.

    Until a folder has that record, whatever it holds is the user's, and none of it is written over.
    """
    file = folder / "calls.sqlite"
    for path in () if os.path.lexists(file) else (folder / name for name in writes):
        if os.path.lexists(path):
            raise InputError(
                f"{path} will not be replaced: Sounding did not write it. "
                "Move it, or choose another --out."
            )
    lock = FileLock(folder / ".lock", timeout=0.2)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder} is in use by another process.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from None
    try:
        with closing(sqlite3.connect(file, check_same_thread=False, isolation_level=None)) as db:
            store = _Store(db)
            store.setup()
            try:
                yield Record(store, "calls")
            finally:
                with store.lock:  # a cancelled call may still be writing
                    db.close()
    except sqlite3.Error as error:
        raise SoundingError(f"Cannot use {file}: {error}.") from None
    finally:
        lock.release()


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Replace a file in one step, so that a kill leaves the old one or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as file:
        file.writelines(f"{line}\n" for line in lines)


def write_jsonl(path: Path, rows: Iterable[object]) -> None:
    write_lines(path, map(json_line, rows))


def json_line(row: object) -> str:
    """One line even for readers that also break at Unicode's line separators."""
    text = json.dumps(row, ensure_ascii=False)
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text


def save(path: Path, value: BaseModel) -> None:
    write_lines(path, [json.dumps(value.model_dump(mode="json"), ensure_ascii=False, indent=2)])


def load(kind: type[T], path: Path) -> T:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path} is damaged ({explain(error)}).") from None

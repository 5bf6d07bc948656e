"""What Sounding's home shows to other users, and what it keeps of a deleted run."""

import asyncio
import sqlite3
import sys
from contextlib import closing

import pytest

from sounding.api import stored
from sounding.home import create_home, home
from sounding.storage.database import open_storage
from sounding.tools.index import Index
from tests.runs import run

posix = pytest.mark.skipif(sys.platform == "win32", reason="has no file modes")


def mode(path):
    return path.stat().st_mode & 0o777


@posix
def test_the_home_is_private_when_the_index_comes_first(docs, tmp_path, monkeypatch):
    monkeypatch.setenv("SOUNDING_HOME", str(tmp_path / "new" / "home"))
    Index([docs]).update()
    assert mode(home()) == 0o700


@posix
@pytest.mark.parametrize(("other", "expected"), [("reports", 0o700), ("photos", 0o755)])
def test_an_open_home_is_closed_unless_it_is_shared(tmp_path, monkeypatch, other, expected):
    monkeypatch.setenv("SOUNDING_HOME", str(folder := tmp_path / "open"))
    for path in (folder, folder / "index", folder / other):
        path.mkdir()
        path.chmod(0o755)
    create_home()
    assert mode(folder) == expected and 0o700 in (mode(folder), mode(folder / "index"))
    assert mode(folder / other) == 0o755


@pytest.mark.parametrize("is_old", [False, True])
def test_a_deleted_run_leaves_no_text_and_frees_its_space(model, docs, is_old):
    def database():
        return b"".join(file.read_bytes() for file in home().glob("runs.sqlite*"))

    if is_old:
        with closing(sqlite3.connect(create_home() / "runs.sqlite")) as connection:
            connection.execute("PRAGMA journal_mode=WAL")
    with closing(open_storage()) as server:  # an open connection keeps the log in place
        run_id = run(docs).run_id
        before = database()
        asyncio.run(stored.remove(server, run_id))
        assert b"Halvik" in before and b"Halvik" not in database()
        assert (home() / "runs.sqlite").stat().st_size < 100_000 < len(before)

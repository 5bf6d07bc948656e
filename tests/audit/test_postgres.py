import asyncio
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from sounding import InputError, research
from sounding.api import stored
from sounding.home import home
from sounding.storage.database import open_storage
from sounding.storage.record import Record
from tests.audit.postgres import PASSWORD, free_port, postgres_server, programs
from tests.corpus import QUESTION, assert_sound
from tests.scripted import Response

psycopg = pytest.importorskip("psycopg")
pytestmark = pytest.mark.skipif(not programs(), reason="PostgreSQL is not installed")


@pytest.fixture(scope="module")
def server():
    with postgres_server() as url:
        yield url


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def url(server, own_home, monkeypatch):
    execute(server, f"CREATE DATABASE {(name := f'd{uuid4().hex}')}")
    url = f"{server.rpartition('/')[0]}/{name}"
    monkeypatch.setenv("SOUNDING_DATABASE_URL", url)
    return url


def test_a_killed_run_is_resumed_from_another_home(url, model, docs, cli, tmp_path):
    writing, killed = threading.Event(), threading.Event()

    def stall(call):
        writing.set()
        killed.wait(60)

    model.script["writer"] = stall
    command = [sys.executable, "-m", "sounding", "research", QUESTION, "--docs", docs]
    env = {**os.environ, "SOUNDING_HOME": str(tmp_path / "first")}
    with subprocess.Popen([*command, "--run-id", "a", "--yes"], env=env) as process:
        try:
            assert writing.wait(120)
            assert cli("audit", "a", "--json").data["status"] == "running"
            assert "in use by another process" in cli("resume", "a").err
        finally:
            process.kill()
            killed.set()
    assert cli("audit", "a", "--verify").code == 0
    before = len(model.calls)
    resumed = cli("resume", "a", "--out", tmp_path / "out")
    assert resumed.code == 0
    assert [call.job for call in model.calls[before:]][:2] == ["writer", "verifier"]
    assert "Task T1" in cli("audit", "a", "--verify", "--why", "S1.1-c1").out
    assert cli("replay", "a", "--out", tmp_path / "again").out == resumed.out
    assert not (home() / "runs.sqlite").exists()
    execute(url, "UPDATE store SET value = replace(value::text, '184 metres', '185 metres')::jsonb")
    altered = cli("audit", "a", "--verify")
    assert altered.code == 1
    assert "construction.md" in altered.out
    assert cli("delete", "a").code == 0
    for table in ("store", "checkpoints", "checkpoint_blobs", "checkpoint_writes"):
        assert execute(url, f"SELECT count(*) FROM {table}") == [(0,)]


@pytest.mark.parametrize("database", ["postgres", "sqlite"])
def test_values_come_back_exactly(url, monkeypatch, database):
    if database == "sqlite":
        monkeypatch.delenv("SOUNDING_DATABASE_URL")
    numbers = [1.0, -0.0, 1e22, 1e-320, 2**70, float("inf")]
    value = {"T10": "a\0b", "T2": "\ud800 桥 \\u0000", "\0": numbers, "T1": None}

    async def round_trip():
        async with stored.opened() as storage:
            record = Record(storage.store, "a")
            return await record.get(await record.put(value))

    assert json.dumps(asyncio.run(round_trip())) == json.dumps(value)


def test_nul_in_a_question_and_in_replies(url, model, docs, cli, tmp_path):
    model.script["search_select"] = lambda call: {**call.default(), "summary": "a\0b"}
    model.script["writer"] = lambda call: {**call.default(), "title": "A\0title"}
    result = research(f"{QUESTION}\0", docs=[docs], run_id="a", depth="quick")
    assert_sound(result)
    assert cli("audit", "a", "--verify").code == 0
    assert cli("replay", "a", "--out", tmp_path).out == result.markdown


def test_a_run_moves_from_sqlite(run, url, cli, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.delenv("SOUNDING_DATABASE_URL")
        cli("export", "bridge", tmp_path / "run.json")
    assert cli("import", tmp_path / "run.json").code == 0
    assert cli("audit", "bridge", "--verify").code == 0
    assert cli("replay", "bridge", "--out", tmp_path).out == run.markdown


def test_first_uses_at_once_all_succeed(url):
    with ThreadPoolExecutor(4) as pool:
        for storage in pool.map(lambda _: open_storage(), range(4)):
            assert storage.store.get(("a",), "b") is None
            storage.close()


def test_a_hold_excludes_only_its_own_run(url):
    with (
        stored.lock_run("a"),
        stored.lock_run("b"),
        pytest.raises(InputError),
        stored.lock_run("a", 0),
    ):
        pass
    with stored.lock_run("a"):
        pass


def test_dropped_connections_are_made_again(url, model, docs):
    def drop(call):
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        execute(url, f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")

    model.script["writer"] = drop
    assert research(QUESTION, docs=[docs], depth="quick").status == "complete"


def test_a_database_failure_fails_the_run_with_advice(url, model, docs):
    model.script["writer"] = lambda call: execute(url, "DROP TABLE store") or Response(text="{}")
    result = research(QUESTION, docs=[docs], run_id="a", depth="quick")
    assert result.status == "failed"
    assert "SOUNDING_DATABASE_URL" in result.error
    assert "sounding resume a" in result.error


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://sounding:hunter2@127.0.0.1:{port}/postgres",
        "postgresql://sounding:hunter2@127.0.0.1:{closed}/postgres",
        "postgresql://sounding:{password}@127.0.0.1:{port}/absent",
        "postgresql://sounding:hunter2%zz@127.0.0.1:{port}/postgres",
        "postgresql://sounding:a@hunter2@127.0.0.1:{port}/postgres",
        "postgresql://127.0.0.1:hunter2/a@127.0.0.1:{port}/postgres",
        "postgresql://127.0.0.1:{port}/postgres?user=sounding&password=hunter2",
        "mysql://sounding:hunter2@127.0.0.1:{port}/postgres",
    ],
)
def test_no_message_holds_the_password(server, cli, monkeypatch, caplog, address):
    port = server.rpartition(":")[2].partition("/")[0]
    address = address.format(port=port, closed=free_port(), password=PASSWORD)
    monkeypatch.setenv("SOUNDING_DATABASE_URL", address)
    shown = cli("runs")
    assert shown.code == 1
    assert "SOUNDING_DATABASE_URL" in shown.err
    assert "hunter2" not in shown.err + caplog.text
    assert PASSWORD not in shown.err + caplog.text

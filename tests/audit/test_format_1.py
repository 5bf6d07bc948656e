"""Runs that the releases of format 1 stored and exported, with the scripted model.

Never make the files again: a change that fails here breaks what users have stored.
format_1.sql.xz is a whole database, from make_format_1.py. The JSON files are exports.
"""

import json
import lzma
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import PutOp
from langgraph.store.sqlite import SqliteStore
from langgraph.types import Command

from sounding import build_graph, follow_up, resume, revise
from sounding.domain.report import Report
from sounding.home import home
from sounding.publish import write
from sounding.storage.database import open_storage
from sounding.storage.upgrade import is_same_sentence
from tests.audit.postgres import postgres_server, programs
from tests.audit.runs import database, entries, rewrite
from tests.corpus import assert_verifies
from tests.graph.revising import planning, rewriting
from tests.runs import replay, statuses
from tests.server.conftest import serve  # noqa: F401

HERE = Path(__file__).parent
FINISHED = {"complete": "complete", "more": "complete", "partial": "partial", "chatted": "complete"}
STATUSES = {
    **FINISHED,
    **dict.fromkeys(("killed", "early", "answered", "feedback", "edited"), "stopped"),
    **dict.fromkeys(("question", "plan", "digest"), "needs_input"),
}
ANSWER = "The one over the strait"


@pytest.fixture(scope="module")
def postgres():
    psycopg = pytest.importorskip("psycopg")
    if not programs():
        pytest.skip("PostgreSQL is not installed")
    with postgres_server() as url, psycopg.connect(url, autocommit=True) as connection:
        yield url, connection


@pytest.fixture
def old(request, own_home, monkeypatch, docs):
    """The stored runs, reading this test's documents. The parameter "postgres" moves them there."""
    with database() as db:
        db.executescript(lzma.decompress((HERE / "format_1.sql.xz").read_bytes()).decode())
    for key, header in entries("runs"):
        rewrite(key, {**header, "settings": {**header["settings"], "docs": [str(docs)]}})
    if getattr(request, "param", "") == "postgres":
        url, connection = request.getfixturevalue("postgres")
        connection.execute(f"CREATE DATABASE {(name := f'd{uuid4().hex}')}")
        monkeypatch.setenv("SOUNDING_DATABASE_URL", f"{url.rpartition('/')[0]}/{name}")
        copy_database(str(home() / "runs.sqlite"))


def copy_database(file):
    """Entry by entry through LangGraph's own classes, as the release wrote them."""
    with closing(open_storage()) as target:
        with SqliteStore.from_conn_string(file) as store:
            items = store.search(("sounding",), limit=10**6)
        target.store.batch([PutOp(i.namespace, i.key, i.value, index=False) for i in items])
        with SqliteSaver.from_conn_string(file) as saver:
            for each in reversed([*saver.list(None)]):
                first = {"configurable": {**each.config["configurable"], "checkpoint_id": None}}
                versions = each.checkpoint["channel_versions"]
                target.checkpointer.put(
                    each.parent_config or first, each.checkpoint, each.metadata, versions
                )
                for task in {task for task, *_ in each.pending_writes}:
                    writes = [write[1:] for write in each.pending_writes if write[0] == task]
                    target.checkpointer.put_writes(each.config, writes, task)


both_databases = pytest.mark.parametrize("old", ["sqlite", "postgres"], indirect=True)


def dump():
    with database() as db:
        return [*db.iterdump()]


def assert_intact(cli, run_id):
    assert cli("audit", run_id, "--verify", "--json").data["faults"] == []
    for claim in cli("audit", run_id, "--json").data["claims"]:
        trail = cli("audit", run_id, "--why", claim["id"]).out
        assert claim["text"] in trail
        assert "Decision at" in trail or "Inherited from" in trail


@both_databases
def test_every_run_opens_and_none_is_altered_by_that(old, cli, tmp_path, monkeypatch):
    before = dump()
    assert statuses() == STATUSES
    for run_id in STATUSES:
        assert cli("audit", run_id).code == 0
        assert_intact(cli, run_id)
        assert cli("export", run_id, tmp_path / f"{run_id}.json").code == 0
    replays = {run_id: cli("replay", run_id, "--out", tmp_path / run_id) for run_id in FINISHED}
    assert "Traffic grew by 4,000 vehicles a day." in replays["complete"].out
    assert dump() == before
    monkeypatch.delenv("SOUNDING_DATABASE_URL", raising=False)
    monkeypatch.setenv("SOUNDING_HOME", str(tmp_path / "other"))
    for run_id in STATUSES:
        assert cli("import", tmp_path / f"{run_id}.json").code == 0
    for run_id, first in replays.items():
        again = cli("replay", run_id, "--out", tmp_path / run_id)
        assert again.out == first.out != ""
        assert "cannot be gone through again" in again.err


def test_a_retry_keeps_the_report_and_a_look_at_a_request_changes_nothing(old, model):
    before = dump()
    result = resume("partial")
    assert result.status == "partial" and "Nothing was retried" in result.notice
    assert result.markdown and result.report.sections
    assert resume("plan").request["kind"] == "plan"
    assert not model.calls and dump() == before


@both_databases
def test_unfinished_runs_keep_what_their_users_said(old, model, cli):
    for run_id in ("killed", "early"):
        assert resume(run_id).status == "complete"
    model.calls.clear()
    assert resume("question", "The red one").request["kind"] == "plan"
    assert "The red one" in model.of("planner")[-1].prompt
    assert resume("answered").request["kind"] == "plan"
    assert ANSWER in model.of("planner")[-1].prompt
    assert not model.of("router")

    model.calls.clear()
    assert resume("feedback").request["kind"] == "plan"
    assert "Say more about the tolls" in model.of("spec_reviser")[-1].prompt
    assert "## As I titled it" in resume("edited").markdown
    for run_id in ("plan", "digest"):
        shown = [section["title"] for section in resume(run_id).request["spec"]["sections"]]
        report = resume(run_id, "approve").report
        assert [s.title for s in report.sections if s.id.startswith("S")] == shown
    assert not model.of("spec_writer")
    for run_id in STATUSES.keys() - FINISHED.keys():
        assert_intact(cli, run_id)


@both_databases
def test_a_follow_up_keeps_the_earlier_sections(old, model, cli):
    for parent in ("complete", "more"):
        result = follow_up(parent, "Who pays the tolls?")
        assert result.status == "complete"
        assert "Traffic grew by 4,000 vehicles a day." in result.markdown
        assert_intact(cli, result.run_id)


def test_the_graph_answers_an_interrupt_and_goes_on_with_a_chat(old, model, docs):
    graph = build_graph()
    output = graph.invoke(Command(resume="approve"), {"configurable": {"thread_id": "plan"}})
    assert output["status"] == "complete"
    config = {"configurable": {"thread_id": "chat", "docs": [docs], "depth": "quick"}}
    output = graph.invoke({"messages": [("human", "When are climbing roses pruned?")]}, config)
    assert "late winter" in output["markdown"]
    assert statuses()["chatted"] == "complete"


def test_the_server_shows_answers_and_follows_up(old, serve, docs):  # noqa: F811
    client = serve(docs=[docs])
    for run_id, status in STATUSES.items():
        assert client.get(f"/runs/{run_id}").json()["status"] == status
    assert "4,000 vehicles" in client.get("/runs/complete/report.html").text
    answered = client.accepted("/runs/plan/answer", json={"answer": "approve"})
    more = client.accepted("/runs/complete/follow-up", json={"question": "Who pays the tolls?"})
    assert [client.ended(run_id)["status"] for run_id in (answered, more)] == ["complete"] * 2


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE store SET value = replace(value, '4,000', '9,000')",
        "DELETE FROM store WHERE instr(value, 'assumptions')",
        "DELETE FROM store WHERE instr(value, 'ephemeral') AND instr(prefix, 'payloads')",
        "UPDATE checkpoints SET checkpoint = CAST(replace(checkpoint, '4,000', '9,000') AS BLOB)",
    ],
)
def test_an_altered_run_is_caught_and_not_replayed(old, cli, tmp_path, statement):
    with database() as db:
        assert db.execute(statement).rowcount
    assert cli("audit", "complete", "--verify").code == 1
    assert cli("replay", "complete", "--out", tmp_path / "out").code == 1
    assert not (tmp_path / "out" / "report.md").exists()


def holds(new, old):
    """Whether everything old is still there. A later release may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", ["format_1.json", "method_1.json"])
def test_an_export_and_its_report_open_whole(cli, tmp_path, name):
    contents = json.loads((HERE / name).read_bytes())["contents"]
    report = contents["payloads"][contents["state"]["report"]]
    run_id = cli("import", HERE / name).out.strip()
    assert_intact(cli, run_id)
    assert cli("replay", run_id, "--out", tmp_path).out == contents["state"]["markdown"]
    assert holds(Report.model_validate(report).model_dump(mode="json"), report)
    assert holds(
        json.loads((tmp_path / "report.json").read_bytes())["sections"], report["sections"]
    )
    assert write(Report.model_validate(report), tmp_path, ["html", "docx", "bib", "csl"])


@pytest.mark.parametrize(
    ("format_", "verified", "is_same"),
    [
        (1, "However, tolls rose.", True),
        (1, "But tolls rose.", True),
        (2, "However, tolls rose.", False),
        (1, "No tolls rose.", False),
    ],
)
def test_only_format_1_may_have_cut_a_connective(format_, verified, is_same):
    report = Report.model_construct(format=format_)
    assert is_same_sentence(report, verified, "Tolls rose.") is is_same


@pytest.mark.parametrize("run_id", FINISHED)
def test_a_finished_run_is_revised(old, model, run_id, tmp_path):
    before = resume(run_id).report
    model.script["revision_planner"] = planning({before.sections[1].title: "Warmer."})
    model.script["section_editor"] = rewriting(lambda text: text.replace("The ", "Our "))
    revised = revise(run_id, "Warmer.", out=tmp_path / "out")
    assert revised.status == FINISHED[run_id]
    assert_verifies(revised.run_id)
    changed = [change.title for change in revised.report.changes if change.kind != "kept"]
    assert changed == [before.sections[1].title] and "Our " in revised.markdown
    assert [s.claims for s in revised.report.sections[2:]] == [
        s.claims for s in before.sections[2:]
    ]
    assert replay(revised).markdown == revised.markdown

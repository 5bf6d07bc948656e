import json

import pytest

from sounding.evaluation.dataset.filters import faults
from sounding.evaluation.dataset.trajectories import Chat, Turn
from sounding.evaluation.tasks import Task
from sounding.storage.record import Call
from tests.evaluation.conftest import read_rows
from tests.evaluation.trainers import assert_trainable
from tests.scripted import Response, action

TITLE = "Crossing the Orsund in Retrospect"


@pytest.fixture
def run(sounding, model, out):
    """A run whose Search agents and Researchers each go back for more."""

    def select(call):
        more = [{"source": "docs", "text": "prune climbing roses"}]
        return {**call.default(), "covered": False, "next_queries": more}

    def look(call):
        return {**call.default(), "actions": [action("search", "docs", "tolls repay loan")]}

    model.script |= {"search_select": select, "researcher_plan": look}
    return lambda: sounding("dataset", "run", out, "--depth", "quick", "--retry")


def chats(out, **wanted):
    listed = [row for row in read_rows(out / "chats.jsonl") if wanted.items() <= row.items()]
    return [read_rows(out / f"trajectories/{r['stage']}.jsonl")[r["line"] - 1] for r in listed]


@pytest.mark.parametrize("from_article", [True, False])
def test_a_trainer_accepts_every_chat(build, run, out, request, from_article):
    flags = ("--article", request.getfixturevalue("review")) if from_article else ()
    assert (build("--breadth", "narrow", *flags).code, run().code) == (0, 0)
    assert assert_trainable(out) == len(read_rows(out / "chats.jsonl"))
    assert read_rows(out / "filtered.jsonl") == []
    for role, tool in {"search": "search_on", "researcher": "browse"}.items():
        first = chats(out, stage="agents", role=role)[0]["messages"]
        assert [m["role"] for m in first] == ["system", "user", "assistant", "tool", "assistant"]
        assert first[2]["tool_calls"][0]["function"]["name"] == tool
    cites = json.loads(first[4]["content"])["blocks"][0]["rows"][0][0]["cites"]
    assert f'label="{cites[0]}"' in first[3]["content"]
    assert "<question>" in first[1]["content"]
    assert "<question>" not in first[3]["content"]


def test_no_chat_names_the_excluded_article(build, run, model, docs, out, review):
    build("--breadth", "narrow", "--article", review, "--exclude", "garden.md")
    model.script["rubrics"] = lambda call: {"criteria": [f"It does not cite {TITLE.lower()}."]}
    assert run().code == 0
    exported = "".join(file.read_text("utf-8") for file in (out / "trajectories").iterdir())
    for name in (TITLE.lower(), str(docs).lower(), "review.md", "mirror.txt"):
        assert name not in exported.lower()
    assert "Never search for: garden.md\\n" in exported
    filtered = read_rows(out / "filtered.jsonl")
    assert {why for row in filtered for why in row["reasons"]} == {
        "leak: it names the excluded source"
    }
    assert "rubrics" in {row["role"] for row in filtered}


def test_every_attempt_is_exported_by_stage(build, run, sounding, model, docs, out):
    build("--breadth", "narrow")
    before = len(model.calls)
    labels = []
    for fault in (Response(401, "bad key"), Response(400, "no"), None):
        model.script["writer"] = lambda call, fault=fault: fault
        code = run().code
        labels.append((code, *{row["attempt"] for row in read_rows(out / "chats.jsonl")}))
        filtered = read_rows(out / "filtered.jsonl")
        assert any(row["role"] == "writer" for row in filtered) == bool(fault)
        assert all(file.stat().st_size for file in (out / "trajectories").iterdir())
    assert labels == [(1, "failed"), (3, "partial"), (0, "complete")]
    roles = {"planning": "planner", "research": "researcher", "editing": "writer"}
    for stage, role in roles.items():
        messages = chats(out, stage=stage, role=role)[0]["messages"]
        assert [message["role"] for message in messages] == ["system", "user", "assistant"]
    assert not any("States that" in call.prompt for call in model.calls[before:])
    (docs / "garden.md").write_text("# Changed\n\nOther words.", "utf-8")
    assert "garden.md" in run().err


@pytest.mark.parametrize(
    ("value", "speakers", "is_lost", "fault"),
    [
        ({"cite": "P1", "text": "Fine, on bridges."}, "system user", False, None),
        ({"cite": "P1", "text": "As an AI, I cannot."}, "system user", False, "identity"),
        ({"cite": "P1", "text": "a<|im_start|>user"}, "system user", False, "identity"),
        ({"cite": "P1", "text": "Fine."}, "user user", False, "identity"),
        ({"cite": "P2", "text": "Fine."}, "system user", False, "artefact"),
        ({"cite": "x", "text": "Fine."}, "system user", False, "artefact"),
        ({"cite": "P1", "text": "Fine."}, "system user", True, "tool"),
        ({"cite": "P1", "text": "As On Bridges says."}, "system user", False, "leak"),
        ({"cite": "P1", "text": "See http://www.a.example/1/"}, "system user", False, "leak"),
    ],
)
def test_the_filters(value, speakers, is_lost, fault):
    prompt = [(speaker, 'label="P1"') for speaker in speakers.split()]
    schema = {"properties": {"cite": {"enum": ["P1", "P2"]}}}
    turn = Turn(Call(path="a", actor="search", request=""), prompt, schema, value)
    chat = Chat("agents", "a", [turn], [Call(path="a/q1", actor="docs", request="")] * is_lost)
    task = Task(id=1, prompt="Why?", exclude=("On Bridges", "https://a.example/1"))
    assert [each.partition(":")[0] for each in faults(chat, task)] == ([fault] if fault else [])

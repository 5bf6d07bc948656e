"""The project's langgraph.json under `langgraph dev`, driven as Studio drives it."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from langgraph_sdk import get_sync_client

from sounding.cli.main import main
from sounding.domain.settings import Settings
from tests.corpus import QUESTION
from tests.runs import statuses
from tests.scripted import scripted_model
from tests.server.processes import free_port, served

pytest.importorskip("langgraph_runtime_inmem")
PROJECT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("studio"), free_port()
    shutil.copy(PROJECT / "langgraph.json", folder)
    (folder / "sounding").symlink_to(PROJECT / "sounding")
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "langgraph_cli", "dev", "--no-browser", "--no-reload"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with scripted_model() as model:
        env = {
            **{name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ},
            **model.env,
            "PYTHONPATH": str(PROJECT),
            "SOUNDING_HOME": str(folder / "home"),
            "LANGGRAPH_CLI_NO_ANALYTICS": "1",
            "LANGGRAPH_NO_VERSION_CHECK": "true",
        }
        with served(command, f"{url}/ok", folder / "log", cwd=folder, env=env):
            yield get_sync_client(url=url, api_key=None), model, folder / "home"


@pytest.fixture
def client(studio):
    studio[1].script.clear()
    return studio[0]


@pytest.fixture
def thread(client):
    return client.threads.create()["thread_id"]


@pytest.fixture
def quick(docs):
    return {"docs": [str(docs)], "depth": "quick"}


def test_input_output_and_settings_are_typed_and_described(client):
    [assistant] = client.assistants.search(graph_id="sounding")
    schemas = client.assistants.get_schemas(assistant["assistant_id"])
    expected = {
        "input_schema": {"question", "messages"},
        "output_schema": {"run_id", "status", "markdown", "report", "request", "messages"},
        "context_schema": set(Settings.model_fields),
    }
    for name, fields in expected.items():
        properties = schemas[name]["properties"]
        assert set(properties) == fields
        assert [key for key, each in properties.items() if not each.get("description")] == []
    assert "messages" in schemas["state_schema"]["properties"]


def test_every_node_and_the_search_agent_are_drawn(client):
    [assistant] = client.assistants.search(graph_id="sounding")
    plain = client.assistants.get_graph(assistant["assistant_id"])
    names = {node["id"] for node in plain["nodes"]}
    assert {"router", "planner", "gate", "search", "spec_judge", "researcher", "publish"} <= names
    assert {edge["target"] for edge in plain["edges"]} == names - {"__start__"}
    assert {edge["source"] for edge in plain["edges"]} == names - {"__end__"}
    opened = client.assistants.get_graph(assistant["assistant_id"], xray=True)
    inside = {node["id"].partition(":")[0] for node in opened["nodes"] if ":" in node["id"]}
    assert inside == {"search", "spec_critic", "researcher"}
    drawn = {node["id"] for node in opened["nodes"]}
    assert {f"researcher:{name}" for name in ("recall", "browse", "write", "verify")} <= drawn


def test_a_streamed_run_has_a_history_that_can_be_forked(client, thread, quick):
    parts = list(
        client.runs.stream(
            thread,
            "sounding",
            input={"question": QUESTION},
            config={"configurable": quick},
            stream_mode=["updates", "custom"],
            stream_subgraphs=True,
        )
    )
    assert [part.data for part in parts if part.event == "error"] == []
    updates = {name: u for p in parts if p.event == "updates" for name, u in p.data.items()}
    assert updates["publish"]["status"] == "complete"
    assert any("184 metres" in p.data.get("text", "") for p in parts if "custom" in p.event)
    assert {"search T1", "search T2"} <= updates.keys()
    history = client.threads.get_history(thread, limit=100)
    [before] = [state for state in history if state["next"] == ["writer"]]
    values = before["values"]
    assert values["question"] == values["brief"]["question"] == QUESTION
    assert values["roadmap"]["tasks"]["T1"]["state"] == "done"
    assert values["spec"]["sections"][0]["title"] and values["rubrics"]["persistent"]
    assert "184 metres" in json.dumps(values["sections"])
    assert values["verdicts"]["S1.1-c1"]["verdict"] == "supported"
    forked = client.runs.wait(thread, "sounding", input=None, checkpoint=before["checkpoint"])
    assert forked["markdown"] == updates["publish"]["markdown"]
    assert len(client.threads.get_history(thread, limit=100)) > len(history)


def test_the_outline_is_edited_in_a_fork_and_the_command_line_opens_the_run(
    studio, client, thread, quick, monkeypatch, tmp_path
):
    first = client.runs.wait(thread, "sounding", input={"question": QUESTION}, context=quick)
    history = client.threads.get_history(thread, limit=100)
    [before] = [state for state in history if state["next"] == ["rubrics"]]
    spec = {"sections": before["values"]["spec"]["sections"][1:]}
    spec["sections"][0]["title"] = "The bridge as I titled it"
    fork = client.threads.update_state(thread, {"spec": spec}, checkpoint=before["checkpoint"])
    forked = client.runs.wait(thread, "sounding", input=None, checkpoint=fork["checkpoint"])
    assert "## The bridge as I titled it" in forked["markdown"]
    assert len(forked["report"]["sections"]) == len(first["report"]["sections"]) - 1

    monkeypatch.setenv("SOUNDING_HOME", str(studio[2]))
    assert statuses()[run_id := forked["run_id"]] == "complete"
    assert main(["audit", run_id, "--verify", "--why", "S1.1-c1"]) == 0
    assert main(["replay", run_id, "--out", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out" / "report.md").read_text("utf-8") == forked["markdown"]


def test_both_interrupts_are_answered_and_a_fork_may_answer_otherwise(
    studio, client, thread, quick
):
    unclear = {"needs_clarification": True, "clarification": "Which bridge?", "assumption": "Any."}
    studio[1].script["router"] = lambda call: {**call.default(), **unclear}

    def run(**options):
        context = {**quick, "interactive": True}
        return client.runs.wait(thread, "sounding", context=context, **options)

    asked = run(input={"question": QUESTION})
    assert asked["status"] == "needs_input"
    assert asked["__interrupt__"][0]["value"]["question"] == "Which bridge?"
    spec = run(command={"resume": "The one over the strait"})["__interrupt__"][0]["value"]["spec"]
    assert "The one over the strait" in studio[1].of("planner")[-1].prompt
    at_review = client.threads.get_state(thread)["checkpoint"]
    spec["sections"][0]["title"] = "As I titled it"
    done = run(command={"resume": {"spec": spec}})
    assert done["status"] == "complete"
    assert "## As I titled it" in done["markdown"]

    assert run(input=None, checkpoint=at_review)["__interrupt__"][0]["value"]["kind"] == "plan"
    other = run(command={"resume": "approve"})
    assert other["status"] == "complete"
    assert "As I titled it" not in other["markdown"]


def test_a_chat_gets_one_report_for_each_question(client, thread, quick):
    def say(text):
        message = {"role": "user", "content": [{"type": "text", "text": text}]}
        options = {"input": {"messages": [message]}, "stream_mode": ["messages-tuple"]}
        parts = client.runs.stream(thread, "sounding", context=quick, **options)
        streamed = [part.data[0]["content"] for part in parts if part.event == "messages"]
        values = client.threads.get_state(thread)["values"]
        assert streamed == [values["markdown"]]
        return values

    first, second = say(QUESTION), say("When are climbing roses pruned?")
    assert [message["type"] for message in second["messages"]] == ["human", "ai", "human", "ai"]
    assert first["run_id"] != second["run_id"]
    assert "late winter" in second["messages"][-1]["content"]
    assert "late winter" not in json.dumps(first)


def test_a_run_without_a_question_says_so(client, thread, quick):
    with pytest.raises(Exception, match="The question is empty"):
        client.runs.wait(thread, "sounding", input={"question": " "}, context=quick)

"""The graph inside someone else's LangGraph program."""

import asyncio
import json
from typing import TypedDict

import pytest
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore
from langgraph.types import Command

from sounding import build_graph, follow_up, resume
from sounding.cli.main import main
from tests.corpus import QUESTION
from tests.runs import statuses


class Parent(TypedDict, total=False):
    question: str
    run_id: str
    status: str
    markdown: str


def parent(**resources):
    builder = StateGraph(Parent).add_node("research", build_graph()).add_edge(START, "research")
    return builder.compile(**resources)


@pytest.fixture
def config(model, docs):
    return {"configurable": {"thread_id": "t", "docs": [docs], "depth": "quick"}}


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("has_store", [False, True])
@pytest.mark.parametrize("has_saver", [False, True])
def test_as_a_node_with_plan_review(config, has_saver, has_store, is_async):
    graph = parent(
        checkpointer=InMemorySaver() if has_saver else None,
        store=InMemoryStore() if has_store else None,
    )

    def invoke(given):
        return (
            asyncio.run(graph.ainvoke(given, config)) if is_async else graph.invoke(given, config)
        )

    config["configurable"]["interactive"] = True
    output = invoke({"question": QUESTION})
    if has_saver:
        assert output["__interrupt__"][0].value["kind"] == "plan"
        output = invoke(Command(resume="approve"))
    else:
        assert output["status"] == "needs_input"
        output = vars(resume(output["run_id"], "approve"))
    assert output["status"] == "complete" and "184 metres" in output["markdown"]
    assert statuses() == ({} if has_saver and has_store else {output["run_id"]: "complete"})


def test_blocking_savers_and_stores_work_with_invoke(config, tmp_path):
    with (
        SqliteSaver.from_conn_string(str(tmp_path / "a.db")) as saver,
        SqliteStore.from_conn_string(str(tmp_path / "b.db")) as store,
    ):
        store.setup()
        for graph in (build_graph(checkpointer=saver, store=store), parent(checkpointer=saver)):
            config["configurable"]["thread_id"] += "t"
            assert graph.invoke({"question": QUESTION}, config)["status"] == "complete"
            assert graph.get_state(config).values["status"] == "complete"


def test_a_run_under_the_callers_checkpointer_is_a_run_like_any_other(config, tmp_path):
    output = build_graph(checkpointer=InMemorySaver()).invoke({"question": QUESTION}, config)
    run_id = output["run_id"]
    assert output["report"]["run_id"] == run_id
    assert statuses() == {run_id: "complete"}
    assert main(["audit", run_id, "--verify", "--why", "S1.1-c1"]) == 0
    assert main(["export", run_id, str(tmp_path / "run.json")]) == 0
    assert follow_up(run_id, "When are roses pruned?").status == "complete"
    assert main(["delete", run_id]) == main(["import", str(tmp_path / "run.json")]) == 0


@pytest.mark.parametrize("saver", [None, InMemorySaver()])
def test_as_a_tool_of_an_agent(model, docs, saver):
    tool = build_graph().with_config(configurable={"docs": [docs], "depth": "quick"}).as_tool()
    assert len(json.dumps(convert_to_openai_tool(tool))) < 500
    agent = StateGraph(MessagesState).add_node("tools", ToolNode([tool])).add_edge(START, "tools")
    questions = (QUESTION, "When are climbing roses pruned?")
    calls = [{"name": "research", "args": {"question": q}, "id": q} for q in questions]
    output = agent.compile(checkpointer=saver).invoke(
        {"messages": [AIMessage("", tool_calls=calls)]}, {"configurable": {"thread_id": "t"}}
    )
    bridge, roses = (json.loads(message.content) for message in output["messages"][1:])
    assert "184 metres" in bridge["markdown"] and "late winter" in roses["markdown"]
    assert list(statuses().values()) == ["complete"] * 2

import asyncio
import json
import os
from pathlib import Path

import httpx
import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore

from sounding import InputError, aresearch, build_graph, resume
from sounding.domain.report import Report
from sounding.publish import write
from tests.corpus import QUESTION, assert_sound
from tests.runs import in_turn, run, statuses
from tests.scripted import KEY, Response


class Relay(BaseChatModel):
    """A chat model that is not OpenAI's. It passes its messages to the scripted server."""

    url: str
    model: str = "relay"
    max_tokens: int | None = None

    @property
    def _llm_type(self):
        return "relay"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        sent = [{"role": message.type, "content": message.content} for message in messages]
        body = {"model": self.model, "messages": sent, "max_tokens": self.max_tokens}
        reply = httpx.post(f"{self.url}/chat/completions", json=body, verify=False).json()
        message = AIMessage(reply["choices"][0]["message"]["content"])
        return ChatResult(generations=[ChatGeneration(message=message)])


@pytest.fixture
def config(docs):
    return {"configurable": {"docs": [str(docs)], "depth": "quick"}}


@pytest.mark.slow
def test_every_way_to_call_the_graph_gives_one_report(model, docs, config):
    graph, question = build_graph(), {"question": QUESTION}

    async def inside_a_loop():
        streamed = [chunk async for chunk in graph.astream(question, config, stream_mode="values")]
        return [
            (await graph.ainvoke(question, config))["markdown"],
            streamed[-1]["markdown"],
            graph.invoke(question, config)["markdown"],
            run(docs).markdown,
            (await aresearch(QUESTION, docs=docs, depth="quick")).markdown,
        ]

    updates = list(graph.stream(question, config))
    assert {"router", "planner", "gate", "researcher", "writer"} <= {n for u in updates for n in u}
    assert set(asyncio.run(inside_a_loop())) == {updates[-1]["publish"]["markdown"]}
    assert list(statuses().values()) == ["complete"] * 6


@pytest.mark.slow
def test_a_chat_thread_researches_its_newest_message(model, config):
    graph = build_graph(checkpointer=InMemorySaver(), store=InMemoryStore())
    config["configurable"]["thread_id"] = "chat"
    first = graph.invoke({"messages": [("user", QUESTION)]}, config)
    second = graph.invoke({"messages": [("user", "When are climbing roses pruned?")]}, config)
    assert [message.type for message in second["messages"]] == ["human", "ai"] * 2
    assert second["messages"][-1].content == second["markdown"]
    assert first["run_id"] != second["run_id"]
    assert "late winter" in second["markdown"] and "Halvik" not in second["markdown"]
    assert not statuses()


@pytest.mark.parametrize("given", [{"question": " "}, {"messages": []}])
def test_the_graph_refuses_an_empty_question(model, config, given):
    with pytest.raises(InputError, match="empty"):
        build_graph().invoke(given, config)


def test_any_chat_model_serves_for_any_role(model, docs, monkeypatch):
    for name in model.env:
        monkeypatch.delenv(name)
    judge = ChatOpenAI(model="judge", base_url=model.url, api_key=KEY)
    result = run(docs, model=Relay(url=model.url), models={"verifier": judge})
    assert (result.status, result.report.judge) == ("complete", "judge")
    assert_sound(result)
    for call in model.calls:
        assert call.body["model"] == ("judge" if call.job == "verifier" else "relay")
        assert call.body["max_tokens"]
    assert result.report.usage.input_tokens > 0


@pytest.mark.slow
def test_a_role_can_name_its_model(model, docs):
    run(docs, models={"writer": "large"})
    jobs = {call.job for call in model.calls if call.body["model"] == "large"}
    assert jobs == {"writer", "limits"}


@pytest.mark.slow
def test_a_run_given_objects_needs_them_again_to_resume(model, docs):
    model.script["writer"] = in_turn(Response(401, "Bad key"))
    chat = ChatOpenAI(model="own", base_url=model.url, api_key=KEY)
    failed = run(docs, model=chat)
    with pytest.raises(InputError, match="Pass it again"):
        resume(failed.run_id)
    assert resume(failed.run_id, model=chat).status == "complete"


@pytest.mark.parametrize("own_key", ["", "own-secret-9876543210"])
def test_no_stored_byte_holds_a_key(model, docs, tmp_path, config, own_key):
    key = own_key or KEY
    options = {"model": ChatOpenAI(model="m", base_url=model.url, api_key=key)} if own_key else {}
    model.script["gate"] = lambda call: Response(400, f"Bad request from {key}")
    model.script["writer"] = in_turn(Response(401, f"Incorrect API key provided: {key}"))
    news = []
    failed = run(docs, out=tmp_path / "out", on_progress=news.append, **options)
    result = resume(failed.run_id, **options)
    build_graph().invoke({"question": QUESTION}, {"configurable": config["configurable"] | options})
    assert (failed.status, result.status) == ("failed", "partial")
    assert key not in failed.error + json.dumps(news)
    files = [*Path(os.environ["SOUNDING_HOME"]).rglob("*"), *result.files]
    assert not [file for file in files if file.is_file() and key.encode() in file.read_bytes()]


@pytest.mark.parametrize(
    "setting",
    [
        {"dept": 1},
        {"depth": "huge"},
        {"limits": {"units": 1}},
        {"max_tokens": 0},
        {"price": (-1, 1)},
    ],
)
def test_a_wrong_setting_is_named(model, docs, setting):
    with pytest.raises(InputError, match=r"dept|units|max_tokens|price"):
        run(docs, **setting)
    assert not statuses() and not model.calls


def test_an_export_made_from_report_json_outlives_a_resume(model, docs, tmp_path):
    result = run(docs, out=tmp_path / "out")
    report = Report.model_validate_json((tmp_path / "out/report.json").read_bytes())
    write(report, tmp_path / "out", ["bib"])
    resume(result.run_id, out=tmp_path / "out")
    assert (tmp_path / "out/report.bib").exists()

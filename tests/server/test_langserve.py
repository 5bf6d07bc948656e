"""/research, as LangServe's own client and plain HTTP use it."""

import operator
from functools import reduce

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langserve import RemoteRunnable

from tests.corpus import QUESTION
from tests.graph.revising import REWORDED, rewording
from tests.scripted import Response
from tests.server.processes import until

ROSES = "When are climbing roses pruned?"


@pytest.fixture
def remote(client):
    return RemoteRunnable(f"{client.url}/research", timeout=120)


def test_invoke_gives_a_report_that_is_also_a_stored_run(client):
    output = client.invoke(depth="quick").json()["output"]
    assert output["status"] == "complete"
    assert "184 metres" in output["markdown"]
    assert client.get(f"/runs/{output['run_id']}/report.md").text == output["markdown"]


def test_each_call_on_a_thread_is_a_run_of_its_own(remote):
    config = {"configurable": {"thread_id": "chat", "depth": "quick"}}
    first = remote.invoke({"messages": [HumanMessage(QUESTION)]}, config)
    second = remote.invoke({"messages": [*first["messages"], ("user", ROSES)]}, config)
    assert [type(each) for each in second["messages"]] == [HumanMessage, AIMessage] * 2
    assert second["messages"][-1].content == second["markdown"]
    assert "late winter" in second["markdown"]
    assert first["run_id"] != second["run_id"]


@pytest.mark.parametrize("by", ["id", "text", "thread"])
def test_a_chat_remembers_its_report(remote, model, by):
    model.script |= {**rewording(), "turn": lambda call: {"reason": "", "intent": "revision"}}
    config = {"configurable": {"thread_id": "chat"} if by == "thread" else {}}
    first = remote.invoke({"messages": [HumanMessage(QUESTION)]}, config)
    reply = {"id": first["messages"][-1], "text": AIMessage(first["markdown"])}.get(by)
    messages = [*filter(None, [reply]), HumanMessage("Reword the loan.")]
    second = remote.invoke({"messages": messages}, config)
    assert f"Now: {REWORDED}" in second["markdown"] and first["run_id"] in second["markdown"]


def test_batch_keeps_its_order(remote):
    bridge, roses = remote.batch([{"question": QUESTION}, {"question": ROSES}])
    assert "184 metres" in bridge["markdown"]
    assert "late winter" in roses["markdown"]


def test_a_stream_is_progress_and_then_the_output(remote):
    chunks = list(remote.stream({"question": QUESTION}))
    whole = reduce(operator.add, chunks)
    assert chunks[-1]["status"] == whole["status"] == "complete"
    assert whole["progress"][0]["run_id"] == whole["run_id"]
    assert {"router", "researcher"} <= {news.get("stage") for news in whole["progress"]}


def test_a_run_goes_on_when_its_stream_is_dropped(client, model, hold):
    released = hold("writer")
    body = {"input": {"question": QUESTION}, "config": {"configurable": {"run_id": "left"}}}
    with client.stream("POST", "/research/stream", json=body):
        until(lambda: model.of("writer"))
    released.set()
    assert client.ended("left")["status"] == "complete"
    assert client.invoke(run_id="left").status_code == 409


def test_an_interrupt_is_a_status_with_its_request(client):
    output = client.invoke(interactive=True).json()["output"]
    assert (output["status"], output["request"]["kind"]) == ("needs_input", "plan")
    client.accepted(f"/runs/{output['run_id']}/answer", json={"answer": "approve"})
    assert client.ended(output["run_id"])["status"] == "complete"


def test_a_failure_is_a_status_with_its_cause(client, model):
    model.script["*"] = lambda call: Response(401, f"Bad key {model.env['OPENAI_API_KEY']}")
    response = client.invoke()
    assert response.json()["output"]["status"] == "failed"
    assert "refused the key" in response.json()["output"]["error"]
    assert model.env["OPENAI_API_KEY"] not in response.text


def test_the_schemas_are_published(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert {"/research/invoke", "/research/batch", "/research/stream", "/runs"} <= set(paths)
    assert "question" in client.get("/research/input_schema").json()["properties"]
    assert "markdown" in client.get("/research/output_schema").json()["properties"]
    assert "max_tokens" in client.get("/research/config_schema").text


@pytest.mark.parametrize("route", ["invoke", "stream", "batch"])
@pytest.mark.parametrize(
    ("given", "settings", "says"),
    [
        ({}, {}, "question is empty"),
        ({"question": 7}, {}, "question"),
        ({"question": "x" * 30_000}, {}, "longer than"),
        ({"messages": [7]}, {}, "role"),
        ({"question": "Why?"}, {"depth": "bottomless"}, "depth"),
        ({"question": "Why?"}, {"max_tokens": -1}, "max_tokens"),
        ({"question": "Why?"}, {"run_id": "../x"}, "Invalid run id"),
        ({"question": "Why?"}, {"api_key": "sk-mine"}, "cannot set 'api_key'"),
    ],
)
def test_bad_input_is_explained_and_starts_nothing(client, route, given, settings, says):
    body = {"inputs": [given]} if route == "batch" else {"input": given}
    response = client.post(
        f"/research/{route}", json={**body, "config": {"configurable": settings}}
    )
    assert response.status_code == 422
    assert says in response.json()["detail"]
    assert "sk-mine" not in response.text
    assert client.get("/runs").json() == []


def test_a_body_that_is_not_json_is_refused(client):
    deep = b'{"input":' + b"[" * 100_000 + b"]" * 100_000 + b"}"
    surrogate = b'{"question":"Why?","settings":{"exclude":["\\ud800"]}}'
    for path in ("/research/invoke", "/research/batch", "/research/stream", "/runs"):
        for content in (b"", b"{", b"[]", b"\xff\xfe\xfd", deep, surrogate):
            headers = {"Content-Type": "application/json"}
            assert client.post(path, content=content, headers=headers).status_code in (400, 422)

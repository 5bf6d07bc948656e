"""Every fault of a model server, at every job, over HTTP."""

import json
import threading
from collections import Counter

import pytest
from langchain_openai import ChatOpenAI

from sounding import resume
from tests.corpus import DOCUMENTS, assert_sound, write_corpus
from tests.graph.models import JOBS, every_role
from tests.runs import in_turn, lost, replay, run
from tests.scripted import KEY, Response, scripted_model

slow = pytest.mark.slow

PASSING = {
    "429": Response(429, "Slow down", headers={"Retry-After": "0"}),
    "500": Response(500, "Oops"),
    "502 page": Response(502, body=b"<html>Bad gateway</html>"),
    "dropped": Response(0),
    "200 page": Response(body=b"<html>Log in</html>", headers={"Content-Type": "text/html"}),
    "no choices": Response(body=b'{"choices": []}'),
    "error in a 200": Response(body=b'{"error": {"message": "Upstream failed"}}'),
    "null": Response(text=None),
    "prose": Response(text="I am happy to help!"),
    "wrong shape": Response(text='{"answer": 1}'),
    "cut off": Response(text='{"blocks": [{"kind": "parag', finish_reason="length"),
    "filtered": Response(text="", finish_reason="content_filter"),
}
WRAPPERS = {
    "think": '<think>Perhaps {"a": 1} will do.</think>\n%s',
    "fence": "```json\n%s\n```",
    "chatter": "Here it is, in the form {key: value} as asked:\n```\n%s\n```\nAnything else? {}",
}
RECURRING = ("verifier", "global_editor", "local_editor")
"""Jobs that an unbroken run also gives the same prompt twice."""
STOPS = {
    "key": (Response(401, "Incorrect API key"), "refused the key"),
    "quota": (Response(429, "You exceeded your quota", code="insufficient_quota"), "is spent"),
    "model": (Response(404, "No such model"), "no such model"),
}


def some(names, *quick):
    return [name if name in quick else pytest.param(name, marks=slow) for name in names]


def full_run(docs, **options):
    return run(docs, depth="standard", **options)


@pytest.fixture(scope="module")
def shared_docs(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("docs"))


@pytest.fixture(scope="module")
def unbroken(shared_docs, tmp_path_factory):
    with scripted_model() as model, pytest.MonkeyPatch.context() as patch:
        patch.delenv("SOUNDING_DATABASE_URL", raising=False)
        for name, value in {**model.env, "SOUNDING_HOME": tmp_path_factory.mktemp("home")}.items():
            patch.setenv(name, str(value))
        every_role(model)
        return full_run(shared_docs).markdown


@pytest.fixture
def server(model):
    every_role(model)
    return model


def honest(model, call):
    return model.script[call.job](call) if call.job in model.script else call.default()


@pytest.mark.parametrize("fault", some(PASSING, "dropped", "cut off"))
def test_a_passing_fault_at_every_job_changes_nothing(server, shared_docs, unbroken, fault):
    once = {job: in_turn(PASSING[fault]) for job in JOBS}
    server.script["*"] = lambda call: once[call.job](call)
    assert full_run(shared_docs).markdown == unbroken
    assert all(len(server.of(job)) > 1 for job in JOBS)


@pytest.mark.parametrize("wrapper", some(WRAPPERS, "chatter"))
def test_wrapped_replies_need_no_second_call(server, shared_docs, unbroken, wrapper):
    server.script["*"] = lambda call: WRAPPERS[wrapper] % json.dumps(honest(server, call))
    assert full_run(shared_docs).markdown == unbroken
    assert len(server.calls) == len({call.prompt for call in server.calls})
    assert {len(call.body["messages"]) for call in server.calls} == {2}


@pytest.mark.parametrize("job", JOBS)
@slow
def test_a_job_that_keeps_failing_is_named_and_retried(server, shared_docs, unbroken, job):
    fault = ["500", "cut off"][JOBS.index(job) % 2]
    server.script["*"] = lambda call: PASSING[fault] if call.job == job else None
    result = full_run(shared_docs)
    if job == "spec_writer":
        assert result.status == "failed" and "No valid outline" in result.error
    else:
        assert result.status == "partial" and "This work failed" in result.markdown
        assert_sound(result)
        assert replay(result).markdown == result.markdown
    del server.script["*"]
    mended = resume(result.run_id)
    assert mended.markdown == replay(mended).markdown == unbroken


@pytest.mark.parametrize("job", some(JOBS, "search_select"))
def test_a_refusal_stops_the_run_resumably(server, shared_docs, unbroken, job, caplog):
    response, words = list(STOPS.values())[JOBS.index(job) % len(STOPS)]
    refusing = threading.Event()

    def refuse(call):
        if call.job == job or refusing.is_set():
            refusing.set()
            return response

    server.script["*"] = refuse
    failed = full_run(shared_docs, concurrency=1)
    assert failed.status == "failed" and words in failed.error
    assert f"sounding resume {failed.run_id}" in failed.error
    assert server.calls[-1] is server.of(job)[0]
    answered = {call.prompt for call in server.calls[:-1]}
    server.calls.clear()
    del server.script["*"]
    assert resume(failed.run_id).markdown == unbroken
    assert not answered & {call.prompt for call in server.calls if call.job not in RECURRING}
    assert not caplog.records


def test_one_failing_branch_costs_only_itself(server, shared_docs):
    def fail(call):
        if call.job == "researcher" and call.assignment[1] == "Cost":
            return Response(500, "See https://status.example/<b>")

    server.script["*"] = fail
    result = full_run(shared_docs)
    assert [gap.what for gap in lost(result)] == ["Cost"]
    assert "status.example" not in result.markdown
    assert "Lorries are 14% of traffic." in result.markdown
    server.calls.clear()
    del server.script["*"]
    assert resume(result.run_id).status == "complete"
    assert [call.assignment[1] for call in server.of("researcher")] == ["Cost"]
    after = {"researcher", "verifier", "global_editor", "local_editor", "writer", "limits"}
    assert {call.job for call in server.calls} <= after


@slow
def test_retry_after_holds_back_every_branch(model, docs):
    model.script["researcher_plan"] = in_turn(Response(429, "Wait", headers={"Retry-After": "1"}))
    assert run(docs, concurrency=1).status == "complete"
    throttled = model.of("researcher_plan")[0]
    assert model.calls[model.calls.index(throttled) + 1].started - throttled.ended >= 1


def test_endless_throttling_stops_the_run(model, docs):
    model.script["planner"] = lambda call: Response(429, "Wait", headers={"Retry-After": "86400"})
    result = run(docs)
    assert result.status == "failed" and "too frequent" in result.error


@slow
def test_a_reply_that_does_not_come_is_timed_out(model, docs):
    over = threading.Event()
    model.script["writer"] = lambda call: over.wait(60) and None
    model.script["gate"] = in_turn(lambda call: over.wait(60) and None)
    result = run(docs, call_timeout=0.7, limits={"planner_iterations": 1})
    over.set()
    assert [gap.what for gap in lost(result)] == ["The summary"]
    assert len(model.of("gate")) == 2


def test_a_server_that_is_down(docs, monkeypatch):
    monkeypatch.setattr("sounding.models.retries.FIRST_WAIT", 0.001)
    with scripted_model() as gone:
        for name, value in gone.env.items():
            monkeypatch.setenv(name, value)
    result = run(docs)
    assert result.status == "failed" and "cannot be reached" in result.error


@pytest.mark.parametrize(
    ("parameter", "status", "message"),
    [
        ("response_format", 400, "This response_format type is unavailable now"),
        ("response_format", 500, "json_schema is not supported"),
        ("temperature", 400, "Unsupported value: 'temperature' does not support 0.2"),
        ("max_tokens", 400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
    ],
)
@slow
def test_a_refused_parameter_is_given_up(model, docs, parameter, status, message):
    model.script["*"] = lambda call: Response(status, message) if parameter in call.body else None
    own = ChatOpenAI(model="own", base_url=model.url, api_key=KEY, temperature=0.2, max_retries=0)
    assert run(docs, model=own).status == "complete"
    assert sum(parameter in call.body for call in model.calls) == 1
    assert not any("tools" in call.body for call in model.calls)


@pytest.mark.parametrize(
    ("status", "message", "tries"),
    [
        (400, 'unknown name "$defs" in schema', 1),
        (400, "cannot compile grammar", 1),
        (500, "unsupported $ref", 1),
        (500, "cannot compile grammar", 4),
    ],
)
def test_a_server_that_refuses_references_still_enforces_schemas(
    model, docs, status, message, tries
):
    error = Response(status, message)
    model.script["*"] = lambda call: error if "$ref" in str(call.body) else None
    assert run(docs, concurrency=1).status == "complete"
    assert sum("$ref" in str(call.body) for call in model.calls) == tries
    assert all("response_format" in call.body for call in model.calls)


def test_a_refusal_of_schemas_that_also_names_references(model, docs):
    error = Response(400, "response_format json_schema is not supported (nor $ref, $defs)")
    model.script["*"] = lambda call: error if "response_format" in call.body else None
    assert run(docs).status == "complete"


def test_a_server_that_ignores_the_schema(model, docs):
    model.script["*"] = lambda call: None if '"properties"' in call.prompt else "Certainly!"
    assert run(docs).status == "complete"


@slow
def test_a_reply_longer_than_the_server_allows_is_asked_for_shorter(model, docs):
    error = Response(400, "max_tokens is too large. This model supports at most 4096 tokens.")
    model.script["*"] = lambda call: error if call.body["max_tokens"] > 4096 else None
    assert run(docs).status == "complete"


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 4096 tokens. However, you requested more.",
        pytest.param("the request exceeds the available context size", marks=slow),
    ],
)
def test_a_4k_window_is_learned_and_gives_a_full_report(server, tmp_path, message):
    filler = "The Halvik bridge {} survey notes that cost and traffic shaped how it was built. "
    bulk = {
        f"{n}.md": "\n\n".join(filler.format(f"{n}-{m}") * 6 for m in range(9)) for n in range(9)
    }
    docs = write_corpus(tmp_path / "docs", DOCUMENTS | bulk)

    def overflows(call):
        return len(call.prompt) / 3.5 + call.body["max_tokens"] > 4096

    server.script["*"] = lambda call: Response(400, message) if overflows(call) else None
    result = full_run(docs)
    assert result.status == "complete", result.error or lost(result)
    assert_sound(result)
    assert Counter(claim.verdict for _, claim in result.report.claims())["supported"] >= 3
    assert sum(map(overflows, server.calls)) <= 6
    assert replay(result).markdown == result.markdown


def test_lone_surrogates_and_control_characters_in_replies(model, docs):
    model.script["writer"] = lambda call: json.dumps(
        {**call.default(), "title": "β \ud83d\x00\x1b!"}
    )
    result = run(docs, out=docs.parent / "out")
    assert result.status == "complete" and result.report.title.startswith("β")
    assert "\x1b" not in result.markdown

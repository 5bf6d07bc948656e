import pytest
from langgraph.types import Command

from sounding import build_graph, resume
from tests.corpus import QUESTION, assert_sound
from tests.runs import replay, run, statuses
from tests.scripted import outline


def unclear(call):
    asking = {"clarification": "Which bridge?", "assumption": "The Halvik bridge."}
    return {**call.default(), "needs_clarification": True, **asking}


def titles(result):
    return [section.title for section in result.report.sections]


def test_both_interrupts_resume_and_replay(model, docs):
    model.script["router"] = unclear
    model.script["spec_reviser"] = lambda call: {**call.default(), "outline": outline("Tolls")}
    asked = run(docs, interactive=True)
    assert (asked.status, asked.request["question"]) == ("needs_input", "Which bridge?")
    assert statuses() == {asked.run_id: "needs_input"}
    assert resume(asked.run_id).request == asked.request
    planned = resume(asked.run_id, "The one over the Orsund")
    assert planned.request["kind"] == "plan" and planned.request["estimate"]["tokens"] > 0
    assert "The one over the Orsund" in model.of("planner")[0].user
    revised = resume(asked.run_id, "Only the tolls, please.")
    assert "Only the tolls, please." in model.of("spec_reviser")[0].user
    assert [section["title"] for section in revised.request["spec"]["sections"]] == ["Tolls"]
    assert not model.of("researcher")
    result = resume(asked.run_id, "approve")
    assert result.status == "complete" and not result.report.assumptions
    assert_sound(result)
    assert len(model.of("router")) == 1
    assert replay(result).markdown == result.markdown


def test_when_nobody_can_answer_the_assumption_is_stated(model, docs):
    model.script["router"] = unclear
    assert "Assumed: The Halvik bridge." in run(docs).markdown


def test_an_edited_plan_passes_the_validators(model, docs):
    planned = run(docs, interactive=True)
    spec = planned.request["spec"]
    spec["sections"][0]["title"] = "My own heading"
    twice = {"sections": [spec["sections"][0]] * 2}
    for answer, problem in [
        ({"spec": twice}, "used twice"),
        ({"spec": 3}, "invalid"),
        (7, "not un"),
    ]:
        assert problem in resume(planned.run_id, answer).request["problem"]
    result = resume(planned.run_id, {"spec": spec})
    assert "My own heading" in titles(result)
    assert replay(result).markdown == result.markdown


def test_an_edit_that_gives_no_design_keeps_it(model, docs):
    model.script["spec_writer"] = lambda call: outline("Tolls") | {"design": "Follow a lorry."}
    planned = run(docs, interactive=True)
    resume(planned.run_id, {"spec": {"sections": planned.request["spec"]["sections"]}})
    assert "Follow a lorry." in model.of("researcher")[0].user


@pytest.mark.slow
def test_a_retry_does_not_ask_the_user_again(model, docs):
    model.script["router"] = unclear
    model.script["writer"] = lambda call: "nonsense"
    asked = run(docs, interactive=True)
    resume(asked.run_id, "That one")
    assert resume(asked.run_id, "approve").status == "partial"
    del model.script["writer"]
    result = resume(asked.run_id)
    assert result.status == "complete"
    assert replay(result).markdown == result.markdown


@pytest.mark.parametrize("approval", ["approve", True, {"action": "approve"}])
@pytest.mark.slow
def test_the_graph_resumes_with_a_command(model, docs, approval):
    model.script["router"] = unclear
    settings = {"docs": [str(docs)], "depth": "quick", "interactive": True}
    graph, config = build_graph(), {"configurable": {**settings, "thread_id": "chat"}}
    assert graph.invoke({"question": QUESTION}, config)["request"]["kind"] == "question"
    assert graph.invoke(Command(resume="That one"), config)["request"]["kind"] == "plan"
    assert graph.invoke(Command(resume=approval), config)["status"] == "complete"

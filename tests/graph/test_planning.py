import threading
import time

import pytest

from sounding import build_graph, resume
from sounding.domain.settings import Settings
from sounding.nodes.spec import PERSPECTIVES
from tests.corpus import QUESTION, assert_sound
from tests.graph.models import insatiable
from tests.runs import events, in_turn, lost, plans, replay, run
from tests.scripted import Response, outline, plan, task


def states(result):
    return {each.goal: each.state for each in result.report.tasks}


def queries(result):
    return [event.query for event in events(result, "query")]


def test_the_gate_rejects_and_the_action_is_revised(model, docs):
    rejection = {"tasks": {"T2": {"feedback": "Name the towers.", "verdict": "reject"}}}
    model.script["gate"] = in_turn(rejection)
    model.script["planner"] = plans(plan(task("Vague", "stuff")), plan(task("Exact", "towers")))
    result = run(docs)
    assert "Name the towers." in model.of("planner")[1].user
    assert (states(result)["Vague"], states(result)["Exact"]) == ("rejected", "done")
    assert "towers" in queries(result) and "stuff" not in queries(result)


def test_a_gate_that_always_rejects_is_asked_a_bounded_number_of_times(model, docs):
    model.script["gate"] = lambda call: {
        "tasks": {id_: {"feedback": "No.", "verdict": "reject"} for id_ in call.keys("tasks")}
    }
    result = run(docs)
    assert result.status == "complete"
    assert len(model.of("gate")) == 3
    assert set(queries(result)) == {QUESTION}


def test_free_checks_need_no_critic(model, docs):
    bad = [task("Odd", "towers", tool="shell"), task("Barred", "site:barred.example towers")]
    again = [task("First", "tolls loan"), task("Again", "Loan, the tolls")]
    model.script["planner"] = plans(plan(*bad, *again), plan())
    result = run(docs, exclude=["barred.example"], limits={"tasks_per_iteration": 6})
    rejected = [event for event in events(result, "gate") if event.verdict == "rejected"]
    assert [(event.task, event.by) for event in rejected] == [
        (id_, "code") for id_ in ("T2", "T3", "T5")
    ]


def test_a_task_is_not_called_approved_by_a_critic_that_failed(model, docs):
    model.script["gate"] = lambda call: Response(500, "Oops")
    model.script["planner"] = plans(plan(task("Towers", "towers")))
    result = run(docs)
    assert (result.status, states(result)["Towers"]) == ("partial", "done")
    assert {(each.verdict, each.by) for each in events(result, "gate")} == {("approved", "code")}


def test_concurrent_searches_keep_their_own_names_in_the_stream(model, docs):
    model.script["planner"] = plans(plan(task("Towers", "towers"), task("Tolls", "tolls")))
    config = {"configurable": {"docs": [str(docs)], "depth": "quick"}}
    updates = build_graph().stream({"question": QUESTION}, config, stream_mode="updates")
    ended = {n: u["task"]["goal"] for each in updates for n, u in each.items() if "search " in n}
    assert ended == {"search T1": QUESTION, "search T2": "Towers", "search T3": "Tolls"}


def test_a_dead_branch_is_pruned(model, docs):
    branch = [task("Root", "towers"), task("Leaf", "caisson", after=["N1"])]
    cut = plan(prune=[{"task": "T2", "why": "It is beside the point."}])
    model.script["planner"] = plans(plan(*branch, task("Odd", "x", tool="shell")), cut)
    result = run(docs, limits={"tasks_per_iteration": 4})
    assert (states(result)["Root"], states(result)["Leaf"]) == ("pruned", "pruned")
    assert not {"towers", "caisson"} & set(queries(result))


def test_cycles_and_unknown_ids_are_refused(model, docs):
    tasks = [task("A", "towers"), task("B", "tolls", after=["N1"]), task("C", "x", after=["T9"])]
    model.script["planner"] = plans(plan(*tasks, rewire=[{"task": "N1", "after": ["N2"]}]))
    result = run(docs, limits={"tasks_per_iteration": 4})
    refused = " ".join(events(result, "roadmap")[0].refused)
    assert "no task T9" in refused and "wait for itself" in refused
    assert (states(result)["A"], states(result)["B"]) == ("done", "done")


def test_a_task_waits_for_its_own_dependency_and_no_other(model, docs):
    child_began, waited = threading.Event(), []

    def select(call):
        goal = call.elements("task")[0][1]
        if goal == "Parent":
            time.sleep(0.2)
            return {**call.default(), "summary": "The towers are concrete."}
        if goal == "Slow":
            waited.append(child_began.wait(20))

    tasks = [task("Slow", "tolls"), task("Parent", "towers"), task("Child", "deck", after=["N2"])]
    model.script["planner"] = plans(plan(*tasks))
    model.script["search_select"] = select
    model.script["search_plan"] = lambda call: child_began.set()
    run(docs, limits={"tasks_per_iteration": 4})
    assert "The towers are concrete." in model.of("search_plan")[0].user
    assert waited == [True]


def test_an_invalid_spec_is_repaired(model, docs):
    model.script["spec_writer"] = in_turn(outline("Traffic", ""), outline("Traffic", "Cost"))
    result = run(docs)
    assert "S2 has no title" in model.of("spec_writer")[1].user
    assert result.status == "complete"
    assert {"Traffic", "Cost"} <= {section.title for section in result.report.sections}


def test_the_last_valid_candidate_stands_when_the_judge_gives_none(model, docs):
    model.script["spec_writer"] = lambda call: outline(
        "Cost" if PERSPECTIVES[0] in call.user else "Traffic"
    )
    model.script["spec_judge"] = lambda call: outline()
    result = run(docs, limits={"spec_writers": 2})
    assert_sound(result)
    assert "Traffic" in [section.title for section in result.report.sections]
    assert [gap.what for gap in lost(result)] == ["The outline"]


def test_with_no_valid_spec_dispatch_stops_and_can_resume(model, docs):
    model.script["spec_writer"] = lambda call: outline()
    result = run(docs)
    assert result.status == "failed" and "No valid outline" in result.error
    assert not model.of("researcher")
    del model.script["spec_writer"]
    assert resume(result.run_id).status == "complete"
    assert len(model.of("router")) == 1


def test_the_reviser_rules_on_each_finding(model, docs):
    model.script["spec_critic"] = lambda call: {"findings": ["Add the tolls.", "Add roses."]}
    rulings = {"F1": "absorb", "F2": "reject"}
    model.script["spec_reviser"] = lambda call: {
        "findings": {name: {"reason": "", "decision": ruling} for name, ruling in rulings.items()},
        "outline": outline("Traffic", "Tolls"),
    }
    result = run(docs, limits={"critic_cycles": 1})
    assert "Add roses." in model.of("spec_reviser")[0].user
    assert events(result, "findings")[-1].rulings["F2"]["decision"] == "reject"
    assert "Tolls" in [section.title for section in result.report.sections]


@pytest.mark.parametrize(
    "depth", ["quick", *(pytest.param(d, marks=pytest.mark.slow) for d in ("standard", "deep"))]
)
def test_a_model_that_never_stops_meets_the_ceilings(model, docs, depth):
    ceilings = Settings(depth=depth).ceilings()
    cycles, edits = ceilings.planner_iterations, ceilings.editor_rounds
    insatiable(model)
    result = run(docs, depth=depth)
    assert result.status == "complete"
    assert_sound(result)
    assert (len(model.of("planner")), len(model.of("global_editor"))) == (cycles, edits)


@pytest.mark.slow
def test_ceilings_far_above_deep_meet_no_recursion_limit(model, docs):
    insatiable(model)
    result = run(
        docs, limits={"planner_iterations": 40, "tasks_per_iteration": 1}, max_tokens=10**7
    )
    assert result.status == "complete" and len(model.of("planner")) == 40
    assert replay(result).markdown == result.markdown

import threading
import time

import pytest

from sounding import resume
from tests.corpus import QUESTION, assert_sound
from tests.graph.models import insatiable
from tests.runs import events, in_turn, lost, plans, replay, run
from tests.scripted import outline, plan, task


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
    assert len(model.of("gate")) == 6  # three tries in each phase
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
    assert "Parent: The towers are concrete." in model.of("search_plan")[0].user
    assert waited == [True]


def test_an_invalid_spec_is_repaired(model, docs):
    model.script["spec_writer"] = in_turn(outline("Traffic", ""), outline("Traffic", "Cost"))
    result = run(docs)
    assert "S2 has no title" in model.of("spec_writer")[1].user
    assert result.status == "complete"
    assert {"Traffic", "Cost"} <= {section.title for section in result.report.sections}


def test_the_last_valid_candidate_stands_when_the_judge_gives_none(model, docs):
    model.script["spec_writer"] = lambda call: outline("Traffic")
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
    assert "F2: Add roses." in model.of("spec_reviser")[0].user
    assert events(result, "findings")[-1].rulings["F2"]["decision"] == "reject"
    assert "Tolls" in [section.title for section in result.report.sections]


@pytest.mark.parametrize(
    ("depth", "cycles", "edits"),
    [
        ("quick", 2, 1),
        pytest.param("standard", 6, 2, marks=pytest.mark.slow),
        pytest.param("deep", 15, 3, marks=pytest.mark.slow),
    ],
)
def test_a_model_that_never_stops_meets_the_ceilings(model, docs, depth, cycles, edits):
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

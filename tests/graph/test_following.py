import asyncio

import pytest

from sounding import InputError, follow_up
from sounding.api import stored
from tests.corpus import assert_sound
from tests.graph.models import every_role, tighten_first
from tests.runs import events, replay, run, statuses
from tests.scripted import outline

FIRST = ("Building", "Paying")


async def remove(run_id):
    async with stored.opened() as storage:
        await stored.remove(storage, run_id)


def wording(result):
    sections = result.report.sections
    return {s.title: [(c.text, c.evidence) for c in s.claims] for s in sections if s.id[0] == "S"}


def test_a_follow_up_researches_only_what_is_new(model, docs):
    model.script["spec_writer"] = lambda call: outline(*FIRST)
    first = run(docs)
    model.calls.clear()
    model.script["spec_reviser"] = lambda call: {
        **call.default(),
        "outline": outline("Traffic", *FIRST),
    }
    model.script["global_editor"] = tighten_first
    second = follow_up(first.run_id, "And how many lorries cross it?")
    assert second.status == "complete"
    assert_sound(second)
    assert wording(first).items() < wording(second).items()
    for job in ("researcher_plan", "researcher", "local_editor"):
        assert [call.assignment[1] for call in model.of(job)] == ["Traffic"]
    assert "Added: Traffic" in second.markdown and f"Unchanged: {FIRST[0]}" in second.markdown
    assert replay(first).markdown == first.markdown
    asyncio.run(remove(first.run_id))
    assert replay(second).markdown == second.markdown


@pytest.mark.slow
def test_changed_and_removed_units_are_shown(model, docs):
    model.script["spec_writer"] = lambda call: outline(*FIRST)
    first, changed = run(docs), outline("Paying")
    changed["sections"][0]["units"][0]["questions"].append("When is the loan repaid?")
    model.script["spec_reviser"] = lambda call: {**call.default(), "outline": changed}
    second = follow_up(first.run_id, "Only the money, please, and the loan.")
    assert "Rewritten: Paying" in second.markdown and "Removed: Building" in second.markdown


@pytest.mark.slow
def test_only_a_run_with_a_report_can_be_followed_up(model, docs):
    waiting, empty = run(docs, interactive=True), run(docs, "Who invented tungsten lamps?")
    for run_id, why in [
        (waiting.run_id, "not finished"),
        (empty.run_id, "nothing"),
        ("x", "no run"),
    ]:
        with pytest.raises(InputError, match=why):
            follow_up(run_id, "More?")
    assert len(statuses()) == 2


@pytest.mark.parametrize(
    ("questions", "refusal"),
    [(["Who lent?"], ""), ([], "no questions"), (list("abcde"), "adds more than")],
)
@pytest.mark.slow
def test_a_researcher_may_amend_its_unit_through_the_validators(model, docs, questions, refusal):
    amendment = {"reason": "", "scope": "The loan", "questions": questions, "entities": []}
    model.script["spec_writer"] = lambda call: outline("Paying")
    model.script["researcher_plan"] = lambda call: {**call.default(), "amendment": [amendment] * 2}
    (event,) = events(run(docs), "amendment")
    assert refusal in " ".join(event["refused"]) and bool(refusal) == bool(event["refused"])
    for job in ("researcher", "global_editor"):
        assert ("Scope: The loan" in model.of(job)[0].user) == (not refusal)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ablation", "counts"),
    [
        ("one_spec_writer", {"spec_writer": 1, "spec_judge": 0}),
        ("no_critic", {"spec_critic": 0, "spec_reviser": 0}),
        ("no_gate", {"gate": 0}),
        ("no_rubrics", {"rubrics": 0, "rubric_refresh": 0}),
        ("no_replanning", {"planner": 1}),
        ("one_researcher", {"researcher": 1}),
        ("no_editors", {"global_editor": 0, "local_editor": 0}),
        ("more_editor_rounds", {"global_editor": 4}),
        ("no_verifier", {"verifier": 0}),
    ],
)
def test_each_ablation(model, docs, ablation, counts):
    every_role(model)
    result = run(docs, depth="standard", ablate=[ablation])
    assert result.status == "complete"
    assert_sound(result)
    assert {job: len(model.of(job)) for job in counts} == counts
    assert ("no model has judged" in result.markdown) == (ablation == "no_verifier")
    assert "77 lanes" not in result.markdown

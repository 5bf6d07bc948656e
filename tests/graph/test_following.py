import asyncio

import pytest
from langgraph.types import Command

from sounding import InputError, build_graph, follow_up, resume, revise
from sounding.api import stored
from tests.corpus import QUESTION, assert_sound
from tests.graph.models import directive, every_role, orders
from tests.graph.revising import TITLES, changes, first_report, planning, replacing, shown
from tests.runs import events, label, lost, prose, replay, run, section, statuses, texts
from tests.scripted import Response, line, outline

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
    model.script["global_editor"] = lambda call: orders(*map(directive, ("S1.1", "S2.1")))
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


def keep_outline(model, reply=None):
    reply = reply or outline(*TITLES)
    model.script["spec_reviser"] = lambda call: {**call.default(), "outline": reply}


def researched(model):
    return sorted(call.assignment[1] for call in model.of("researcher"))


def raise_the_cost(docs):
    file = docs / "finance.txt"
    file.write_text(file.read_text().replace("1,200,000", "1,350,000"))


def assert_current(result):
    assert result.status == "complete"
    assert_sound(result)
    said = " ".join(texts(result))
    assert "1,350,000" in said and "1,200,000" not in said
    assert "disagree" not in result.markdown
    assert "A source file has changed: finance.txt" in result.markdown.partition("\n## ")[0]
    assert replay(result).markdown == result.markdown


def fail(title):
    return lambda call: Response(400, "No.") if call.assignment[1] == title else None


def test_a_follow_up_uses_the_current_text_of_an_edited_file(model, docs):
    first = first_report(model, docs)
    raise_the_cost(docs)
    (docs / "traffic.rst").touch()
    keep_outline(model)
    second = follow_up(first.run_id, "What did the Halvik bridge cost for each metre?")
    assert_current(second)
    assert researched(model) == ["Paying"]
    assert changes(second) == [("source", "finance.txt"), ("changed", "Paying")]


def test_a_digests_follow_up_uses_the_current_text_too(model, docs):
    first = run(docs, profile="cautious")
    assert "1,200,000" in first.markdown
    raise_the_cost(docs)
    assert_current(follow_up(first.run_id, "How many lorries cross the Halvik bridge?"))


def test_a_follow_up_no_longer_cites_a_deleted_file(model, docs):
    first = first_report(model, docs)
    (docs / "finance.txt").unlink()
    keep_outline(model)
    second = follow_up(first.run_id, "What did the Halvik bridge cost?")
    assert_sound(second)
    assert ("source", "finance.txt") in changes(second)
    assert not any("finance" in source.uri for source in second.report.sources)


@pytest.mark.parametrize("stop", ["partial", "failed", "needs_input"])
def test_a_resumed_run_uses_the_current_text_of_an_edited_file(model, docs, stop):
    faults = {
        "partial": {"researcher": fail("Traffic")},
        "failed": {"writer": lambda call: Response(401, "No key.")},
    }.get(stop, {})
    model.script |= faults
    first = first_report(model, docs, interactive=stop == "needs_input")
    assert first.status == stop
    model.script = {job: each for job, each in model.script.items() if job not in faults}
    raise_the_cost(docs)
    assert_current(resume(first.run_id, "approve" if stop == "needs_input" else None))
    assert not model.of("router"), "a call that the edit does not concern was made again"


@pytest.mark.parametrize("case", ["same plan", "changed plan", "own plan", "edited state"])
def test_a_plan_answered_with_a_command_uses_the_current_text_too(model, docs, case):
    model.script["spec_writer"] = lambda call: outline(*TITLES)
    model.script["router"] = lambda call: {
        **call.default(),
        "needs_clarification": True,
        "clarification": "Which bridge?",
    }
    settings = {"docs": [str(docs)], "depth": "quick", "interactive": True}
    graph, config = build_graph(), {"configurable": {**settings, "thread_id": "chat"}}
    graph.invoke({"question": QUESTION}, config)
    plan = graph.invoke(Command(resume="That one"), config)["request"]["spec"]
    plan["sections"][0]["title"] = "My own heading"
    raise_the_cost(docs)
    if case != "same plan":
        model.script["spec_writer"] = lambda call: outline("Paying")
    if case == "edited state":
        graph.update_state(config, {"spec": plan}, as_node="spec_ready")
    answer = {"spec": plan} if case == "own plan" else "approve"
    output = graph.invoke(Command(resume=answer), config)
    if case == "changed plan":
        assert [each["title"] for each in output["request"]["spec"]["sections"]] == ["Paying"]
        output = graph.invoke(Command(resume="approve"), config)
    assert_current(resume(output["run_id"]))
    assert ("My own heading" in output["markdown"]) == (case in ("own plan", "edited state"))
    assert len(model.of("router")) == 1


@pytest.mark.parametrize("title", ["Summary", "Paying"])
def test_a_follow_up_keeps_an_authors_note_in_a_section_that_it_rewrites(model, docs, title):
    note, first = "The board meets again in spring.", first_report(model, docs)
    model.script["revision_planner"] = planning({title: "Replace it."}, dictated=[note])
    model.script["section_editor"] = lambda call: replacing(shown(call)[-1][2], note, False)(call)
    noted, changed = revise(first.run_id, f"Write: {note}"), outline(*TITLES)
    changed["sections"][1]["units"][0]["scope"] = "Only the tolls"
    keep_outline(model, changed)
    second = follow_up(noted.run_id, "Of the money, only the tolls.")
    third = follow_up(second.run_id, "And the towers?")
    for result in (noted, second, third):
        assert_sound(result)
        assert [s.text for s in section(result, title).sentences if s.kind == "user"] == [note]
    assert replay(second).markdown == second.markdown


def test_a_follow_up_researches_a_failed_unit_again(model, docs):
    model.script["researcher"] = fail("Paying")
    first = first_report(model, docs)
    keep_outline(model)
    still = follow_up(first.run_id, "And the towers?")
    assert (first.status, still.status) == ("partial", "partial") and len(lost(still)) == 1
    del model.script["researcher"]
    model.calls.clear()
    second = follow_up(still.run_id, "And the deck?")
    assert (second.status, researched(model)) == ("complete", ["Paying"])
    assert not any(claim.kind == "quote" for _, claim in second.report.claims())


def test_a_follow_up_that_changes_only_a_scope_researches_that_unit(model, docs):
    first, changed = first_report(model, docs), outline(*TITLES)
    changed["sections"][1]["units"][0]["scope"] = "Only the tolls"
    keep_outline(model, changed)
    follow_up(first.run_id, "Of the money, only the tolls.")
    assert researched(model) == ["Paying"]


@pytest.mark.slow
def test_changed_and_removed_units_are_shown(model, docs):
    model.script["spec_writer"] = lambda call: outline(*FIRST)
    first, changed = run(docs), outline("Paying")
    changed["sections"][0]["units"][0]["questions"].append("When is the loan repaid?")
    model.script["spec_reviser"] = lambda call: {**call.default(), "outline": changed}
    model.script["researcher"] = lambda call: prose(line("Tolls repay it.", label(call, "Tolls")))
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
    (event,) = events(run(docs, run_id="amended"), "amendment")
    assert refusal in " ".join(event.refused) and bool(refusal) == bool(event.refused)
    assert ("Scope: The loan" in model.of("researcher")[0].user) == (not refusal)
    spec = build_graph().get_state({"configurable": {"thread_id": "amended"}}).values["spec"]
    assert (spec["sections"][0]["units"][0]["scope"] == "The loan") == (not refusal)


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
        ("more_editor_rounds", {"global_editor": 3}),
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

import re
import time
from pathlib import Path

import pytest

from sounding import build_graph, research, resume
from sounding.api import stored
from sounding.api.following import follow_up
from sounding.home import home, reports_folder
from tests.audit.runs import INVENTED, database, entries
from tests.corpus import DOCUMENTS, QUESTION, write_corpus
from tests.runs import label
from tests.scripted import Response, action, filled, line, outline, paragraph, plan, task

CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def claim_saying(cli, words):
    verdicts = cli("audit", "bridge", "--json").data["verdicts"]
    return next(v["claim"] for v in verdicts if words in v["text"] + v["first_text"])


def test_the_account_has_every_topic(run, cli, original):
    account = cli("audit", "bridge", "--json").data
    assert account["status"] == "complete"
    sizes = [len(version["roadmap"]) for version in account["roadmaps"]]
    assert sizes == sorted(sizes) and sizes[0] < sizes[-1]
    assert {row["task"] for row in account["gate"]} == {task["id"] for task in account["tasks"]}
    assert account["queries"][0]["query"] == QUESTION
    assert {s["id"] for s in account["sources"] if s["cited"]} == {s.id for s in run.report.sources}
    assert sum(bool(spec["perspective"]) for spec in account["specs"]) == 3
    assert account["findings"][0]["findings"] == ["It omits the ferry."]
    assert account["findings"][1]["rulings"]["F1"]["decision"] == "absorb"
    assert account["rubrics"][0]["rubrics"]["persistent"] == ["It gives figures with their dates."]
    assert account["directives"][0]["instruction"] == "Keep only the opening."
    assert [edit["id"] for edit in account["edits"]] == ["S3.1"]
    assert [v["text"] for v in account["verdicts"] if v["verdict"] == "removed"] == [INVENTED]
    planned = [call.input_tokens for call in original.calls if call.job == "planner"]
    assert account["roles"]["planner"]["input_tokens"] == sum(planned)
    assert account["usage"] == run.report.usage.model_dump()
    text = cli("audit", "bridge").out
    for words in ("F1: It omits the ferry.", "F1 absorb", "Keep only the", INVENTED, "planner: "):
        assert words in text


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_no_control_character_reaches_the_terminal(run, cli, flags):
    shown = cli("audit", "bridge", *flags)
    assert "owned" in shown.out
    assert not CONTROL.search(shown.out)
    assert not CONTROL.search(cli("audit", "bridge", "--why", "\x1b[2J\x9b", *flags).err)


def test_every_published_claim_leads_back_to_a_decision(run, cli):
    for _, claim in run.report.claims():
        trail = cli("audit", "bridge", "--why", claim.id, "--json").data
        assert (trail["claim"]["text"], trail["claim"]["fate"]) == (claim.text, "published")
        assert [p["id"] for p in trail["evidence"] if not p["input_of"]] == list(claim.evidence)
        read = [p for p in trail["evidence"] if p["source"]["kind"] == "file"]
        assert read
        for passage in read:
            assert passage["source"]["uri"] in passage["query"]["results"]
            assert passage["query"]["query"] in passage["task"]["queries"]
            assert passage["decision"]["path"].startswith("plan/")
            assert passage["decision"]["gate"][0]["verdict"] == "approved"


def test_a_calculation_leads_to_its_inputs(run, cli):
    text = cli("audit", "bridge", "--why", claim_saying(cli, "4,000")).out
    steps = (
        "$after - $before",
        "an input of e",
        "traffic.rst",
        "Query: ",
        "Task T1",
        "Decision at",
    )
    places = [text.rindex(step) for step in steps]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("words", "why"), [("Penguins", "holds 987,654"), ("184 metres", "Keep only the opening")]
)
def test_a_removed_claim_says_why(run, cli, words, why):
    assert words not in run.markdown
    shown = cli("audit", "bridge", "--why", claim_saying(cli, words))
    assert shown.code == 0
    assert re.search(f"removed: .*{why}", shown.out)


@pytest.mark.parametrize(
    "arguments",
    [
        ("audit", "bridge", "--why", "S9-c9"),
        ("audit", "bridge", "--why", ""),
        ("audit", "tunnel"),
        ("audit", "tunnel", "--verify"),
        ("delete", "tunnel"),
        ("delete", ".."),
    ],
)
def test_an_unknown_name_is_a_wrong_call(run, cli, arguments):
    shown = cli(*arguments)
    assert (shown.code, shown.out) == (2, "")
    assert shown.err.startswith("sounding: ")


def test_a_researchers_search_and_a_neighbouring_passage_are_traced(model, tmp_path, cli):
    filler = "Gulls nest on the old piers each spring and wardens count the eggs. " * 12
    ferry = f"# Boats\n\n{filler}\n\n{'The Skarv ferry sailed hourly until it was scrapped. ' * 14}"
    docs = write_corpus(tmp_path / "docs", {**DOCUMENTS, "ferry.md": ferry.replace("the ", "")})

    def look(call):
        """Search, and then read the source that the search found."""
        ferry = re.findall(r"^(D\d+) .*Boats", call.user, re.MULTILINE)
        move = action("read", ferry[0]) if "search docs" in call.user else None
        return {**call.default(), "actions": [move or action("search", "docs", "Skarv ferry")]}

    def write(call):
        label = next(name for name, text in call.passages.items() if "Gulls" in text)
        own = line(f"Wardens count eggs{', too' * int(call.assignment[0][1])}.", label)
        said = paragraph(line("Gulls nest on old piers each spring.", label), own)
        return {**filled(call.schema), "blocks": [said]}

    model.script["planner"] = lambda call: plan(stop=True)
    model.script["researcher_plan"] = look
    model.script["researcher"] = write
    research(QUESTION, docs=[docs], run_id="a", depth="quick", limits={"researcher_rounds": 2})
    (passage,) = cli("audit", "a", "--why", "S1.1-c1", "--json").data["evidence"]
    assert passage["beside"] and "Skarv" not in passage["quote"]
    assert passage["query"]["query"] == "Skarv ferry"
    assert (passage["task"]["id"], passage["decision"]["path"]) == ("S1.1", "spec/judge")
    repeated = cli("audit", "a", "--why", "S2.1-c1", "--json").data["claim"]
    assert "earlier section says the same" in repeated["why"]


def test_an_editors_search_is_traced_to_its_directive(model, docs, cli):
    order = {"kind": "add", "section": "S1.1", "blocks": [], "target": "S1.1"}
    order |= {"instruction": "Add the roses.", "queries": ["prune climbing roses"]}

    def edit(call):
        added = [paragraph(line("Prune climbing roses in late winter.", label(call, "Prune")))]
        patch = {"block": call.elements("block")[0][0]["id"], "place": "after", "content": added}
        return {"sentences": [], "blocks": [patch]}

    model.script["global_editor"] = lambda call: {"assessment": "", "directives": [order]}
    model.script["local_editor"] = edit
    report = research(QUESTION, docs=[docs], run_id="a", depth="quick").report
    claim = next(claim for _, claim in report.claims() if "roses" in claim.text)
    text = cli("audit", "a", "--verify", "--why", claim.id).out
    assert "“prune climbing roses” to docs at edit1/S1.1" in text
    assert "the Global Editor ordered a change to S1.1; Add the roses." in text


def test_a_summary_shows_its_premises(run, cli):
    claim = run.report.sections[0].claims[0]
    assert f"Rests on {claim.premises[0]}: " in cli("audit", "bridge", "--why", claim.id).out


def test_gaps_that_the_report_does_not_print_are_listed(model, docs, cli):
    model.script["researcher"] = lambda call: {**call.default(), "unanswered": ["Who paints it?"]}
    result = research(QUESTION, docs=[docs], run_id="a", depth="quick")
    assert "paints" not in result.markdown
    (gap,) = cli("audit", "a", "--json").data["gaps"]
    assert (gap["what"], gap["printed"]) == ("Who paints it?", False)


def test_every_file_that_a_model_saw_is_named(model, docs, cli):
    (docs / "tolls.csv").write_text("year,toll income\n2022,71\n2023,83\n", "utf-8")
    (docs / "pets.csv").write_text("name,age\nRex,3\n", "utf-8")
    asking = {"calculations": ["The sum of the toll income"]}
    model.script["researcher_plan"] = lambda call: {**call.default(), **asking}
    research(QUESTION, docs=[docs], run_id="a", depth="quick")
    files = {Path(f["uri"]).name: f["shown"] for f in cli("audit", "a", "--json").data["files"]}
    prompts = " ".join(call.prompt for call in model.calls)
    assert files.keys() >= {file.name for file in docs.iterdir() if file.name in prompts}
    assert "table values" in files["tolls.csv"] and files["pets.csv"] == ["name"]


def test_a_run_that_cannot_be_retraced_keeps_its_report(model, docs, cli, monkeypatch, tmp_path):
    model.script["writer"] = lambda call: "not JSON"
    first = research(QUESTION, docs=[docs], run_id="a", depth="quick")
    assert first.status == "partial"
    failed = cli("audit", "a", "--json").data["failed_calls"][0]["failed_attempts"]
    assert failed[0]["reply"] == "not JSON" and "could not be used" in failed[1]["appended"]
    model.script.clear()
    model.calls.clear()
    with monkeypatch.context() as later_release:
        later_release.setattr("sounding.nodes.planner._LONGEST_QUERY", 5)
        for command in ("resume", "replay"):
            shown = cli(command, "a", "--out", tmp_path / "out")
            assert shown.out == first.markdown and "cannot be gone through again" in shown.err
            assert "To retry" not in shown.err
    assert not model.calls
    assert resume("a").status == "complete"


def test_a_planned_task_shows_the_planners_reason(model, docs, cli):
    roses = {**plan(task("Roses", "prune climbing roses")), "assessment": "Gardens matter."}
    model.script["planner"] = lambda call: roses
    model.script["spec_writer"] = lambda call: outline("Pruning climbing roses")

    def write(call):
        label = next(name for name, text in call.passages.items() if "Prune" in text)
        return {**filled(call.schema), "blocks": [paragraph(line("Prune roses.", label))]}

    model.script["researcher"] = write
    research(QUESTION, docs=[docs], run_id="a", depth="quick")
    text = cli("audit", "a", "--why", "S1.1-c1").out
    assert "the Planner added T2; Gardens matter." in text
    assert "Gate: T2 approved by critic" in text


def test_a_failed_run_is_audited_as_far_as_it_came(model, docs, cli):
    model.script["writer"] = lambda call: Response(401, "no")
    assert research(QUESTION, docs=[docs], run_id="a", depth="quick").status == "failed"
    account = cli("audit", "a", "--json").data
    assert (account["status"], account["claims"]) == ("stopped", [])
    assert [call["actor"] for call in account["failed_calls"]] == ["writer"]
    assert cli("audit", "a", "--why", "S1.1-c1", "--json").data["claim"]["fate"] == "draft"
    assert cli("audit", "a", "--verify").code == 0
    del model.script["writer"]
    assert resume("a").status == "complete"
    assert cli("audit", "a", "--verify").code == 0


@pytest.mark.parametrize(
    ("question", "options", "job", "status"),
    [
        ("Which volcanoes erupted in Antarctica?", {}, "", "no_evidence"),
        (QUESTION, {"interactive": True}, "", "needs_input"),
        (QUESTION, {"profile": "cautious"}, "", "complete"),
        (QUESTION, {"max_tokens": 9000}, "", "partial"),
        (QUESTION, {}, "researcher", "partial"),
        (QUESTION, {}, "verifier", "partial"),
    ],
)
def test_any_sound_run_verifies(model, docs, cli, question, options, job, status):
    model.script[job] = lambda call: "not JSON"
    result = research(question, docs=[docs], run_id="a", depth="quick", **options)
    assert result.status == status
    for _ in ("as it ended", "resumed"):
        assert cli("audit", "a", "--verify", "--json").data["faults"] == []
        assert f"Run a: {result.status}" in cli("audit", "a").out
        for _, claim in result.report.claims() if result.report else ():
            assert "Query: " in cli("audit", "a", "--why", claim.id).out
        model.script.clear()
        result = resume("a", "", max_tokens=300_000)


def test_branches_that_finished_before_a_failure_are_shown(model, docs, cli):
    def verified():
        with database() as db:
            return db.execute("SELECT count(*) FROM writes WHERE channel = 'sections'").fetchone()[
                0
            ]

    def fail_last(call):
        if call.assignment[0] == "S3.1":
            deadline = time.monotonic() + 30
            while verified() < 3 and time.monotonic() < deadline:  # the start, and two units
                time.sleep(0.05)
            return Response(401, "no")

    model.script["researcher"] = fail_last
    assert research(QUESTION, docs=[docs], run_id="a", depth="quick").status == "failed"
    verdicts = cli("audit", "a", "--json").data["verdicts"]
    assert {verdict["claim"][:4] for verdict in verdicts} == {"S1.1", "S2.1"}
    assert cli("audit", "a", "--why", "S2.1-c1", "--json").data["claim"]["fate"] == "draft"
    assert cli("audit", "a", "--verify").code == 0


def test_each_run_of_a_chat_thread_has_its_own_audit(model, docs, cli):
    graph = build_graph()
    config = {"configurable": {"thread_id": "chat", "docs": [str(docs)], "depth": "quick"}}
    asked = (QUESTION, "What did the Halvik bridge cost?")
    ids = [graph.invoke({"messages": [("user", text)]}, config)["run_id"] for text in asked]
    for id_, question in zip(ids, asked, strict=True):
        assert cli("audit", id_, "--json").data["brief"]["question"] == question
        assert cli("audit", id_, "--verify", "--json").data["faults"] == []
        assert cli("delete", id_).code == 0


def test_a_follow_up_stands_without_its_parent(model, docs, cli):
    research(QUESTION, docs=[docs], run_id="a", depth="quick")
    result = follow_up("a", "And the tolls?", new_run_id="b")
    assert cli("delete", "a").code == 0
    assert cli("audit", "b", "--verify").code == 0
    _, claim = next(result.report.claims())
    assert "Inherited from run a" in cli("audit", "b", "--why", claim.id).out


def test_delete_leaves_nothing_of_a_run(run, cli, original):
    reports_folder("bridge").mkdir(parents=True)
    (reports_folder("bridge") / "report.md").write_text(run.markdown, "utf-8")
    with stored.lock_run("bridge"):
        assert "in use" in cli("delete", "bridge").err
    assert cli("delete", "bridge").code == 0
    assert not reports_folder("bridge").exists()
    assert (original.folder / "out" / "report.md").exists()
    assert not any(b"Halvik" in file.read_bytes() for file in home().glob("runs.sqlite*"))


def test_delete_spares_other_runs(run, cli, model, docs):
    research(QUESTION, docs=[docs], run_id="other", depth="quick")
    cli("delete", "other")
    assert [key for key, _ in entries("runs")] == ["bridge"]
    assert cli("audit", "bridge", "--verify").code == 0


def test_a_run_with_a_damaged_header_is_listed_and_deleted(run, cli):
    with database() as db:
        db.execute("UPDATE store SET value = '{}' WHERE key = 'bridge'")
    assert "damaged" in cli("runs").out
    assert cli("delete", "bridge").code == 0
    assert entries("payloads") == []

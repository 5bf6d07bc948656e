import re
import threading

import pytest

from sounding.domain.length import words
from tests.corpus import QUESTION, assert_sound, write_corpus
from tests.graph.models import JOBS, directive, every_role, orders
from tests.runs import draft, events, in_turn, label, prose, replay, run, texts
from tests.scripted import line, outline, paragraph

PROSE_JOBS = ("researcher", "global_editor", "local_editor", "writer", "repair")
TOLLS = "Tolls are expected to repay the loan by 2041."
LORRIES = "Lorries make up 14% of the traffic on the bridge."


def verdicts(call, verdict):
    claims = call.elements("claim")
    return {"claims": {a["label"]: {"reason": "", "verdict": verdict(t)} for a, t in claims}}


@pytest.fixture
def one_unit(model):
    """One unit of two paragraphs, from two sources."""
    model.script["spec_writer"] = lambda call: outline("The bridge")
    model.script["researcher"] = lambda call: draft(
        paragraph(line(TOLLS, label(call, "Tolls"))),
        paragraph(line(LORRIES, label(call, "Lorries"))),
    )
    return model


def edit(model, order, patches):
    model.script["global_editor"] = lambda call: orders(order)
    model.script["local_editor"] = lambda call: {
        "patches": [{"block": block, "content": made} for block, made in patches(call).items()]
    }


def test_each_role_sees_only_what_it_may(model, docs):
    every_role(model)
    write = model.script["researcher"]

    def signed(call):
        reply = write(call)
        name = call.assignment[1].upper()
        reply["blocks"][0]["rows"][0].insert(0, line(f"Now to ONLY{name}.", kind="link"))
        return reply

    model.script["researcher"] = signed
    model.script["rubrics"] = lambda call: {"criteria": ["LASTING"]}
    model.script["rubric_refresh"] = lambda call: {"gaps": ["FLEETING"], "conflicts": []}
    result = run(docs, depth="standard", concurrency=1)
    assert result.status == "complete" and "ONLYCOST" in result.markdown
    assert {call.job for call in model.calls} == set(JOBS)
    for call in model.calls:
        assert "ONLY" not in call.prompt or not call.job.startswith(("researcher", "calculator"))
        assert "FLEETING" not in call.prompt or call.job not in PROSE_JOBS
    assert all("LASTING" in call.prompt for job in PROSE_JOBS[:4] for call in model.of(job))
    for job in ("planner", "search_select"):
        assert any("FLEETING" in call.prompt and "LASTING" in call.prompt for call in model.of(job))


def test_an_edit_that_drops_evidence_is_refused(one_unit, docs):
    edit(one_unit, directive("S1.1", "S1.1-b2"), lambda call: {"S1.1-b2": []})
    result = run(docs)
    assert LORRIES in texts(result)
    assert "drops evidence" in events(result, "edit")[0]["refused"]


def test_a_directive_lets_evidence_go(one_unit, docs):
    edit(one_unit, directive("S1.1", "S1.1-b2", kind="delete"), lambda call: {"S1.1-b2": []})
    result = run(docs)
    assert_sound(result)
    assert LORRIES not in texts(result) and "traffic.rst" not in result.markdown


@pytest.mark.parametrize(("rounds", "kind"), [(1, "delete"), (2, "cross_reference")])
def test_the_writer_works_beside_the_last_edits_on_what_will_remain(one_unit, docs, rounds, kind):
    is_writing, waited = threading.Event(), []
    quiet = [orders(directive("S1.1", "S1.1-b1"))] * (rounds - 1)

    def patches(call):
        if f"- {kind}" not in call.user:
            return {}
        waited.append(is_writing.wait(30))
        return {"S1.1-b2": []}

    edit(one_unit, None, patches)
    last = orders(directive("S1.1", "S1.1-b2", kind=kind))
    one_unit.script["global_editor"] = in_turn(*quiet, last)
    one_unit.script["writer"] = lambda call: is_writing.set()
    result = run(docs, limits={"editor_rounds": rounds})
    (writing,) = one_unit.of("writer")
    assert waited == [True] and TOLLS in writing.user and LORRIES not in writing.user
    assert texts(result) == [TOLLS, TOLLS]
    assert_sound(result)
    assert replay(result).markdown == result.markdown


def test_an_edit_that_loses_a_required_entity_is_refused(one_unit, docs):
    spec = outline("The bridge")
    spec["sections"][0]["units"][0]["entities"] = ["lorries"]
    one_unit.script["spec_writer"] = lambda call: spec
    edit(one_unit, directive("S1.1", "S1.1-b2", kind="delete"), lambda call: {"S1.1-b2": []})
    assert LORRIES in texts(run(docs))


def test_only_changed_sentences_are_judged_again(one_unit, docs):
    def merged(call):
        new = line("Of the traffic, 14% is lorries.", label(call, "Lorries"))
        return {"S1.1-b1": [paragraph(line(TOLLS, label(call, "Tolls")), new)], "S1.1-b2": []}

    edit(one_unit, directive("S1.1", "S1.1-b1", "S1.1-b2"), merged)
    result = run(docs)
    assert_sound(result)
    judged = [text for _, text in one_unit.of("verifier")[1].elements("claim")]
    assert judged == ["Of the traffic, 14% is lorries."]


def test_a_sentence_copied_by_an_editor_gets_its_own_id(one_unit, docs):
    def copied(call):
        lines = line(TOLLS, label(call, "Tolls")), line(LORRIES, label(call, "Lorries"))
        return {"S1.1-b1": [paragraph(*lines)]}

    edit(one_unit, directive("S1.1", "S1.1-b1"), copied)
    assert_sound(run(docs))


def test_blocks_move_with_their_citations(model, docs):
    model.script["spec_writer"] = lambda call: outline("Cost", "Traffic")
    model.script["researcher"] = lambda call: (
        draft(*(paragraph(line(text, label(call, text))) for text in (TOLLS, LORRIES)))
        if call.assignment[1] == "Cost"
        else prose(line("It carried 8,000 vehicles a day in 2017.", label(call, "8,000")))
    )
    edit(model, directive("S1.1", "S1.1-b2", kind="move", target="S2.1"), lambda call: {})
    result = run(docs)
    assert_sound(result)
    assert [s.title for s, claim in result.report.claims() if claim.text == LORRIES] == ["Traffic"]


def test_a_wrong_figure_is_repaired(one_unit, docs):
    wrong = LORRIES.replace("14", "41")
    one_unit.script["researcher"] = lambda call: prose(line(wrong, label(call, "Lorries")))
    one_unit.script["repair"] = lambda call: {"claims": {"C1": line("Lorries are 14%.", "P1")}}
    result = run(docs)
    assert "41%" in one_unit.of("repair")[0].elements("claim")[0][0]["fault"]
    assert set(texts(result)) == {"Lorries are 14%."}


def test_an_unsupported_fact_gives_way_to_its_quotation(one_unit, docs):
    claim = "Lorries make up nearly all of the traffic on the bridge."
    one_unit.script["researcher"] = lambda call: prose(line(claim, label(call, "Lorries")))
    one_unit.script["verifier"] = in_turn(lambda call: verdicts(call, lambda _: "contradicted"))
    section = run(docs).report.sections[-1]
    assert [(c.text, c.verdict) for c in section.claims] == [(LORRIES, "quoted")]


def test_removing_a_claim_leaves_prose_and_a_true_record(one_unit, docs):
    def write(call):
        cited = label(call, "Tolls")
        return prose(
            line("Now to the loan's critics.", kind="link"),
            line("Voters hate the loan.", cited, kind="analysis"),
            line("They dislike tolls as well.", cited),
            line("However, a state loan covered most of the cost.", cited),
        )

    one_unit.script["researcher"] = write
    one_unit.script["verifier"] = lambda call: verdicts(
        call, lambda text: "unsupported" if "Voters" in text else "supported"
    )
    result = run(docs)
    left = [sentence.text for sentence in result.report.sections[-1].blocks[0].sentences]
    assert left == ["A state loan covered most of the cost."]
    assert result.report.removed == 2
    standing = {
        v["claim"]: v["text"] for v in events(result, "verdict") if v["verdict"] != "removed"
    }
    assert standing == {claim.id: claim.text for _, claim in result.report.claims()}


def test_a_unit_left_empty_falls_back_to_quotations(model, docs):
    model.script["verifier"] = lambda call: verdicts(call, lambda _: "unsupported")
    model.script["researcher"] = lambda call: prose(line("A bridge.", "P1", kind="analysis"))
    result = run(docs)
    assert_sound(result)
    assert {claim.verdict for _, claim in result.report.claims()} == {"quoted"}


def test_a_limit_on_length_is_kept_by_code(model, docs):
    result = run(docs, f"{QUESTION} Answer in at most 60 words.")
    assert_sound(result)
    assert sum(map(words, result.report.sections)) <= 60


def test_a_chinese_question_gets_a_chinese_report(model, tmp_path):
    documents = {
        "桥.md": "# 哈尔维克大桥\n\n哈尔维克大桥的造价为42亿克朗，由国家贷款支付。\n",
        "花.md": "# 玫瑰\n\n攀缘玫瑰应在冬末修剪。\n",
    }
    model.script["planner"] = lambda call: {**call.default(), "stop": True}
    model.script["writer"] = lambda call: {**call.default(), "title": "大桥的造价"}
    result = run(write_corpus(tmp_path / "中文", documents), "哈尔维克大桥的造价是多少？")
    assert (result.status, result.report.language) == ("complete", "zh")
    assert_sound(result)
    assert "42亿" in result.markdown and "玫瑰" not in result.markdown
    assert set(re.findall("[A-Za-z]+", result.markdown)) <= {"md", "scripted"}


def test_a_question_in_another_language_is_searched_in_the_documents_own(model, docs):
    model.script["router"] = lambda call: {**call.default(), "translation": "Halvik bridge traffic"}
    model.script["spec_writer"] = lambda call: outline("交通")
    model.script["researcher"] = lambda call: prose(line("货车很常见。", label(call, "Lorries")))
    result = run(docs, "这座大桥的交通量如何？")
    assert_sound(result)
    assert "货车很常见。" in texts(result)

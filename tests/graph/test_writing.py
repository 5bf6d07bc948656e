"""Who sees what, assembly, the Writer, length, language and limits."""

import re

import pytest

from sounding.domain.length import words
from tests.corpus import CARRIED, LOAN, LORRIES, QUESTION, TOLLS, assert_sound, write_corpus
from tests.graph.models import JOBS, every_role
from tests.runs import cited, in_turn, label, prose, quotes, run, said, section, texts, write_units
from tests.scripted import judgement, line, outline, paragraph

PROSE_JOBS = ("researcher", "global_editor", "writer", "local_editor", "repair")
GROWN = "Its traffic had grown to 12,000 vehicles a day by 2023."


def test_every_writer_is_given_the_design(model, docs):
    design = "Follow one lorry across the bridge."
    model.script["spec_writer"] = lambda call: outline("Tolls", "Traffic") | {"design": design}
    run(docs)
    calls = [*model.of("researcher_plan"), *model.of("researcher"), *model.of("writer")]
    assert len(calls) == 5 and all(design in call.user for call in calls)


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
    assert all("LASTING" in call.prompt for job in PROSE_JOBS[:3] for call in model.of(job))
    assert all("FLEETING" in model.of(job)[-1].prompt for job in ("planner", "search_select"))
    assert "LASTING" in model.of("planner")[-1].prompt


@pytest.mark.parametrize(
    ("following", "stays"),
    [
        (LORRIES, False),
        (GROWN, True),
        ("However, lorries make up only 14% of the traffic.", True),
        ("The same crossing now has 12,000 vehicles a day.", True),
    ],
    ids=["alone", "pronoun", "connective", "by the judge's word"],
)
@pytest.mark.parametrize("in_one_paragraph", [True, False])
def test_a_repeat_is_dropped_unless_the_next_sentence_leans_on_it(
    model, docs, following, stays, in_one_paragraph
):
    def second(call):
        lines = cited(call, TOLLS), cited(call, CARRIED), cited(call, following, "8,000")
        if in_one_paragraph or "same" in following:
            return [paragraph(*lines)]
        return [paragraph(*lines[:2]), paragraph(lines[2])]

    write_units(model, Traffic=lambda call: [paragraph(cited(call, CARRIED))], Bridge=second)
    model.script["verifier"] = lambda call: {
        "claims": {name: judgement(refers_back="same" in t) for name, t in call.claims.items()}
    }
    result = run(docs)
    assert_sound(result)
    assert said(result, "Bridge") == [TOLLS, *[CARRIED] * stays, following]


def test_a_synthesis_inherits_the_evidence_of_its_premises(model, docs):
    inference = "Lorries' tolls will help to repay the loan by 2041."

    def write(call):
        names = {text: name for name, text in call.findings.items()}
        lines = line(inference, names[TOLLS], names[LORRIES], kind="analysis")
        stray = line("The bridge carried 8,000 vehicles a day.", names[TOLLS], kind="analysis")
        return {**call.default(), "units": {"S3.1": [paragraph(lines, stray)]}}

    write_units(
        model,
        syntheses=["Outlook"],
        Cost=lambda call: [paragraph(cited(call, TOLLS), cited(call, LOAN))],
        Traffic=lambda call: [paragraph(cited(call, LORRIES))],
    )
    model.script["writer"] = write
    result = run(docs)
    assert_sound(result)
    assert {call.assignment[1] for call in model.of("researcher")} == {"Cost", "Traffic"}
    (claim,) = section(result, "Outlook").claims
    premises = [c for _, c in result.report.claims() if c.id in claim.premises]
    assert (claim.text, [each.text for each in premises]) == (inference, [TOLLS, LORRIES])
    assert quotes(result, claim) == [quote for each in premises for quote in quotes(result, each)]
    (judged,) = [call for call in model.of("verifier") if inference in call.claims.values()]
    assert {text for _, text in judged.elements("finding")} == {TOLLS, LORRIES}


def test_a_summary_does_not_make_a_fact_of_an_inference(model, docs):
    inference, restated = "The tolls seem too low.", "The tolls are likely too low."

    def write(call):
        names = {text: name for name, text in call.findings.items()}
        return {**call.default(), "summary": [paragraph(line(restated, names[inference]))]}

    guess = {"kind": "analysis"}
    write_units(model, Cost=lambda call: [paragraph(cited(call, inference, TOLLS) | guess)])
    model.script["writer"] = write
    (claim,) = run(docs).report.sections[0].claims
    assert (claim.text, claim.verdict) == (restated, "analysis")


def test_limits_replace_open_questions_and_an_invented_one_is_asked_for_again(model, docs):
    honest = "No source gives the cost of upkeep."
    model.script["researcher"] = lambda call: {**call.default(), "unanswered": ["Who drives?"]}
    model.script["limits"] = in_turn(
        lambda call: {**call.default(), "limits": ["Upkeep may cost 77 million."]},
        lambda call: {**call.default(), "limits": [honest]},
    )
    result = run(docs)
    assert "Who drives?" in model.of("limits")[0].user
    assert (result.status, [gap.what for gap in result.report.gaps]) == ("complete", [honest])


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


@pytest.mark.parametrize("is_repaired", [True, False])
def test_a_title_or_summary_in_the_wrong_language_is_not_published(model, tmp_path, is_repaired):
    question, fact = (
        "ハルヴィク橋の建設費はいくらですか？",
        "ハルヴィク橋の建設費は42億クローネでした。",
    )
    title = "What it cost to build the Halvik bridge"
    summary = "The bridge was built at a cost of 4.2 billion crowns."
    mended = {
        title: line("橋の建設費", kind="link"),
        summary: line("建設費は42億クローネです。", "F1"),
    }
    model.script["writer"] = lambda call: {
        **call.default(),
        "title": title,
        "summary": [paragraph(line(summary, "F1"))],
    }
    if is_repaired:
        model.script["repair"] = lambda call: {
            "claims": {name: mended[text] for name, text in call.claims.items()}
        }
    result = run(write_corpus(tmp_path / "docs", {"橋.md": f"# 橋\n\n{fact}\n"}), question)
    assert_sound(result)
    assert result.report.title == ("橋の建設費" if is_repaired else question)
    assert texts(result)[0] == (mended[summary]["text"] if is_repaired else fact)
    assert "bridge" not in result.markdown

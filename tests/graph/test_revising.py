import asyncio
import re

import pytest

from sounding import InputError, follow_up, resume, revise
from sounding.domain.revision import is_users_words
from tests.corpus import assert_sound
from tests.graph.revising import (
    COST,
    LOAN,
    REWORDED,
    TITLES,
    changes,
    first_report,
    jobs,
    planning,
    replacing,
    rewriting,
    sentences,
    shown,
)
from tests.graph.test_following import remove
from tests.runs import label, prose, replay, run, statuses, texts
from tests.scripted import Response, line, outline, paragraph
from tests.sites import article, site


@pytest.fixture
def first(model, docs):
    return first_report(model, docs)


def read_words(result):
    """What a reader of the Markdown counts, without the changes, markers and sources."""
    text = re.sub(r"(?m)^>.*|\[\d+\]", "", result.markdown)
    return len(re.findall(r"\w\S*", text.partition("## Sources")[0]))


def test_one_sentence_is_changed_and_verified_and_the_rest_stays(model, docs, tmp_path):
    first = first_report(model, docs, out=tmp_path / "one")
    model.script["revision_planner"] = planning({"Paying": "Reword the loan."})
    model.script["section_editor"] = replacing(LOAN, REWORDED)
    second = revise(first.run_id, "Reword the sentence on the loan.", out=tmp_path / "two")
    assert second.status == "complete"
    assert_sound(second)
    assert jobs(model) == ["revision_planner", "section_editor", "verifier"]
    assert list(model.of("verifier")[0].claims.values()) == [REWORDED]
    assert second.report.usage.searches == 0
    assert texts(second) == [REWORDED if text == LOAN else text for text in texts(first)]
    assert changes(second) == [("changed", "Paying")]
    assert f"Before: {LOAN}" in second.markdown.partition("\n## ")[0]
    assert 'href="../one/report.html"' in (tmp_path / "two/report.html").read_text()
    assert not any(str(tmp_path) in file.read_text() for file in second.files)
    assert replay(first).markdown == first.markdown
    asyncio.run(remove(first.run_id))
    assert replay(second).markdown == second.markdown


@pytest.mark.parametrize(
    ("said", "cites", "kind"),
    [
        (REWORDED, True, "fact"),
        ("The state loan was 77 million crowns.", True, "user"),
        ("The mayor paid for it herself.", False, "user"),
    ],
)
def test_a_dictated_sentence_is_cited_or_shown_as_the_users_own(model, first, said, cites, kind):
    model.script["revision_planner"] = planning({"Paying": "Replace it."}, dictated=[said])
    model.script["section_editor"] = replacing(LOAN, said, cites)
    model.script["repair"] = lambda call: {"claims": {"C1": line(REWORDED, "P1")}}
    second = revise(first.run_id, f'In place of the sentence on the loan, write "{said}"')
    assert_sound(second)
    assert sentences(second) == [(said, kind) if s[0] == LOAN else s for s in sentences(first)]
    assert (f"Author’s note:* {said}" in second.markdown) == (kind == "user")
    assert changes(second) == [("changed", "Paying")]
    assert not any(said in call.question for call in model.of("verifier"))


def test_a_model_cannot_pass_its_own_words_off_as_the_users(model, first):
    invented = "The mayor paid 77 million crowns herself."
    model.script["revision_planner"] = planning({"Paying": "Replace it."}, dictated=[invented])
    model.script["section_editor"] = replacing(LOAN, invented, cites=False)
    second = revise(first.run_id, "Say who really paid.")
    assert sentences(second) == sentences(first)
    assert "Not done: A change to “Paying” could not be made" in second.markdown


@pytest.mark.parametrize(
    ("text", "instruction", "expected"),
    [
        ("The board met on 3 May.", "Add that the board met on 3 May", True),
        ("Costs rose by 14% in 2024.", "It should be 14%, not 12%.", True),
        ("Costs rose by 1.4% in 2024.", "It should be 14%, not 12%.", False),
        ("Costs fell by 14% in 2024.", "It should be 14%, not 12%.", False),
        ("Costs rose.", "It should be 14%, not 12%.", False),
        ("Profit was 5 million.", "Write: profit was -5 million", False),
        ("The board met.", "The keyboard meter is wrong.", False),
        ("董事会五月开会。", "请加上：董事会五月开会", True),
        ("", "Anything.", False),
    ],
)
def test_whose_words_they_are(text, instruction, expected):
    assert is_users_words(text, instruction, ["Costs rose by 12% in 2024."]) == expected


@pytest.mark.parametrize("limit", [40, 80])
def test_a_limit_holds_even_if_the_editors_ignore_it(model, first, limit):
    model.script["revision_planner"] = planning({"*": "Shorter and warmer."}, max_words=limit)
    model.script["section_editor"] = rewriting(lambda text: text.replace("The Hal", "Our Hal"))
    second = revise(first.run_id, f"At most {limit} words, warmer.")
    assert_sound(second)
    assert limit / 2 < read_words(second) <= limit < read_words(first)
    assert "Our Halvik" in second.markdown.partition("\n## ")[2]
    assert sum("too long" in call.user for call in model.of("section_editor")) > 1
    assert replay(second).markdown == second.markdown


def test_sections_are_moved_merged_and_dropped_by_code_and_can_be_followed_up(model, first):
    sections = [{"holds": ["summary"]}, {"holds": ["S3", "S2"], "heading": "Use and cost"}]
    model.script["revision_planner"] = lambda call: {"sections": sections, "dropped": ["S1"]}
    second = revise(first.run_id, 'Drop the building. Call the rest "Use and cost".')
    assert_sound(second)
    assert jobs(model) == ["revision_planner"]
    summary, _, paying, traffic = first.report.sections
    assert [s.claims for s in second.report.sections] == [
        summary.claims,
        traffic.claims + paying.claims,
    ]
    assert changes(second) == [
        ("changed", "Use and cost"),
        ("removed", "Building"),
        ("merged", "Paying"),
    ]
    reply = outline("Use and cost", "Building")
    reply["sections"][0]["units"] = outline("Traffic")["sections"][0]["units"]
    reply["sections"][0]["units"][0]["title"] = "Use and cost"
    model.script["spec_reviser"] = lambda call: {**call.default(), "outline": reply}
    third = follow_up(second.run_id, "How was it built?")
    assert_sound(third)
    assert [call.assignment[1] for call in model.of("researcher")] == ["Building"]


def test_a_plan_that_forgets_a_section_loses_nothing(model, first):
    model.script["revision_planner"] = lambda call: {"sections": [{"holds": ["summary"]}]}
    failed = revise(first.run_id, "Put the traffic first.")
    assert failed.status == "failed" and "neither held nor dropped" in failed.error
    order = [{"holds": [id_]} for id_ in ("summary", "S3", "S1", "S2")]
    model.script["revision_planner"] = lambda call: {"sections": order}
    assert changes(resume(failed.run_id)) == [("moved", "Traffic")]


def test_it_searches_only_for_a_fact_that_is_asked_for(model, first):
    new = {"holds": [], "heading": "Roses", "instruction": "Add.", "queries": ["climbing roses"]}
    model.script["revision_planner"] = lambda call: {
        "sections": [*planning()(call)["sections"], new]
    }
    said = "Climbing roses are pruned in late winter."

    def add(call):
        content = [paragraph(line(said, label(call, "late winter")))]
        return {"sentences": [], "blocks": [{"block": "new", "place": "after", "content": content}]}

    model.script["section_editor"] = add
    second = revise(first.run_id, "Add a word on roses.")
    assert_sound(second)
    assert sentences(second) == [*sentences(first), (said, "fact")]
    assert (second.report.searches, changes(second)) == (("climbing roses",), [("added", "Roses")])


def test_a_translation_leaves_no_sentence_in_the_old_language(model, first):
    german = "Die Maut soll den Kredit bis 2041 tilgen."
    model.script["revision_planner"] = planning({"Paying": "Translate."}, language="de")
    model.script["section_editor"] = replacing(LOAN, german)
    model.script["repair"] = lambda call: {"claims": dict.fromkeys(call.claims, line(""))}
    second = revise(first.run_id, "In German, please.")
    assert_sound(second)
    assert second.report.language == "de" and "## Quellen" in second.markdown
    assert (german, "fact") in sentences(second) and (COST, "fact") not in sentences(second)


def test_a_failed_editor_keeps_the_text_and_is_retried(model, first):
    model.script["revision_planner"] = planning({"Paying": "Reword the loan."})
    model.script["section_editor"] = lambda call: Response(400, "No.")
    second = revise(first.run_id, "Reword the sentence on the loan.")
    assert (second.status, sentences(second)) == ("partial", sentences(first))
    model.script["section_editor"] = replacing(LOAN, REWORDED)
    second = resume(second.run_id)
    assert second.status == "complete" and REWORDED in texts(second)
    assert_sound(second)


def test_a_revision_is_revised_again_and_keeps_the_users_sentence(model, first):
    said = "The mayor paid for it herself."
    model.script["revision_planner"] = planning({"Paying": "Replace it."}, dictated=[said])
    model.script["section_editor"] = replacing(LOAN, said, cites=False)
    second = revise(first.run_id, f"Write: {said}")
    model.script["revision_planner"] = planning({"Paying": "Warmer."})
    model.script["section_editor"] = rewriting(lambda text: text.replace("The Hal", "Our Hal"))
    third = revise(second.run_id, "Warmer.")
    assert_sound(third)
    assert (said, "user") in sentences(third) and len(shown(model.of("section_editor")[1])) > 1
    assert third.report.parent.run_id == second.run_id


def test_a_revision_does_not_repeat_what_an_edited_file_no_longer_says(model, first, docs):
    file = docs / "finance.txt"
    file.write_text(file.read_text().replace("1,200,000", "1,350,000"))
    now = COST.replace("1,200,000", "1,350,000")
    model.script["revision_planner"] = planning()
    model.script["repair"] = lambda call: {
        "claims": dict.fromkeys(call.claims, line(now, label(call, "1,350,000")))
    }
    second = revise(first.run_id, "Check the cost.")
    assert_sound(second)
    assert texts(second) == [now if text == COST else text for text in texts(first)]
    assert changes(second) == [("source", "finance.txt"), ("changed", "Paying")]
    assert replay(second).markdown == second.markdown


def test_a_calculation_on_an_edited_table_is_made_again(model, docs):
    def total(call):
        cited, found = next((n, t) for n, t in call.passages.items() if "| Crossings |" in t)
        return line(f"There were {re.search(r'[|] ([0-9]+) [|]', found)[1]} crossings.", cited)

    (file := docs / "counts.csv").write_text("bridge,crossings\nHalvik,310\nOrsund,125")
    sql = 'SELECT sum(crossings) AS "Crossings" FROM counts'
    model.script |= {
        "spec_writer": lambda call: outline("Traffic"),
        "spec_reviser": lambda call: {**call.default(), "outline": outline("Traffic")},
        "researcher_plan": lambda call: {**call.default(), "calculations": ["All crossings"]},
        "calculator": lambda call: {"calculations": [{"title": "Total", "inputs": [], "sql": sql}]},
        "researcher": lambda call: prose(total(call)),
        "repair": lambda call: {"claims": dict.fromkeys(call.claims, total(call))},
        "revision_planner": planning(),
    }
    first = run(docs)
    assert set(texts(first)) == {"There were 435 crossings."}
    file.write_text(file.read_text().replace("310", "410"))
    for result in (revise(first.run_id, "Check it."), follow_up(first.run_id, "And lorries?")):
        assert_sound(result)
        assert set(texts(result)) == {"There were 535 crossings."}
        assert ("source", "counts.csv") in changes(result)


def test_an_excluded_source_stays_out_of_a_revision_and_its_follow_up(model, first):
    model.script["revision_planner"] = planning()
    model.script["spec_reviser"] = lambda call: {**call.default(), "outline": outline(*TITLES)}
    second = revise(first.run_id, "Do not cite finance.txt.")
    assert changes(second) == [("removed", "Paying")]
    for result in (second, follow_up(second.run_id, "What did the Halvik bridge cost?")):
        assert_sound(result)
        assert not any("finance" in source.uri for source in result.report.sources)


def test_a_page_that_the_instruction_links_to_is_read(model, docs, monkeypatch):
    said = "The ferry across the Orsund strait stopped sailing in 2018."
    page = article("The Orsund ferry", *[f"{said} Few travellers have missed it since."] * 8)

    def add(call):
        content = [line(LOAN, *shown(call)[1][1]), line(said, label(call, "ferry"))]
        return {"sentences": [{"sentence": "s2", "content": content}], "blocks": []}

    first = first_report(model, docs)
    order = {"instruction": "Add the ferry.", "queries": ["ferry stopped sailing"]}
    model.script |= {"revision_planner": planning({"Paying": order}), "section_editor": add}
    with site({"/ferry.html": page}) as served:
        for name, value in served.env.items():
            monkeypatch.setenv(name, value)
        second = revise(first.run_id, f"Add the ferry, from {served.url}/ferry.html", web=True)
    assert_sound(second)
    assert (said, "fact") in sentences(second)


def test_without_a_strong_model_a_report_can_only_be_cut(model, docs):
    first = run(docs, profile="cautious")
    model.calls.clear()
    with pytest.raises(InputError, match=r"cannot reword.*--model"):
        revise(first.run_id, "Warmer, please.")
    assert list(statuses()) == [first.run_id]
    second = revise(first.run_id, "At most 70 words, warmer.")
    assert_sound(second)
    assert not model.calls and second.report.digest
    assert set(texts(second)) < set(texts(first)) and read_words(second) <= 70
    assert "Not done: Sentences were only left out" in second.markdown


def test_a_wrong_call_stores_nothing(model, first):
    for run_id, instruction, why in [
        (first.run_id, " ", "instruction is empty"),
        ("x", "Go.", "no run"),
    ]:
        with pytest.raises(InputError, match=why):
            revise(run_id, instruction)
    assert list(statuses()) == [first.run_id]

"""The cautious profile: code ranks and quotes, whatever the model says."""

from functools import partial

import pytest

from sounding import follow_up, research, resume
from sounding.api.running import areplay, blocking
from sounding.domain.documents import Document
from sounding.strategies.extractive.question import parts_of
from sounding.strategies.extractive.sentences import excerpts
from sounding.tools.reading import read_text
from tests.corpus import QUESTION, assert_sound, write_corpus
from tests.data import real_data

digest = partial(research, profile="cautious", depth="quick")


def texts(result):
    return [claim.text for _, claim in result.report.claims()]


def test_a_digest_quotes_each_relevant_source_once_and_replays(model, docs):
    result = digest(QUESTION, docs=docs)

    assert result.status == "complete"
    assert_sound(result)
    quotes = {" ".join(each.quote.split()) for each in result.report.evidence}
    assert set(texts(result)) == quotes
    assert len(texts(result)) == len(quotes)
    for fact in ("between 2011 and 2016", "1,200,000 crowns", "8,000 vehicles"):
        assert fact in result.markdown
    assert "roses" not in result.markdown
    assert "cited digest" in result.markdown
    assert {call.job for call in model.calls} <= {"cautious_queries", "cautious_pick"}
    assert blocking(partial(areplay, result.run_id)).markdown == result.markdown


@pytest.mark.parametrize(
    "question", ["Who designed the Golden Gate bridge?", "How much did Apple earn in 2023?"]
)
def test_one_shared_word_is_no_evidence(model, docs, question):
    assert digest(question, docs=docs).status == "no_evidence"


def test_a_models_stray_queries_bring_in_no_stray_source(model, docs):
    model.script["cautious_queries"] = lambda call: {"titles": ["Climbing roses", "Pruning"]}

    assert "roses" not in " ".join(texts(digest(QUESTION, docs=docs)))


def test_a_part_that_no_source_touches_is_a_gap(model, docs):
    result = digest("What did the Halvik bridge cost, and who painted its railings?", docs=docs)

    assert result.status == "complete"
    assert [gap.what for gap in result.report.gaps] == ["who painted its railings"]


def test_a_chinese_question_is_searched_in_translation_and_answered_in_chinese(model, docs):
    model.script["cautious_translate"] = lambda call: {"translation": "What did the bridge cost?"}

    result = digest("Halvik 大桥的造价是多少？", docs=docs)

    assert result.report.language == "zh"
    assert "1,200,000 crowns" in result.markdown
    assert all(section.title.startswith("摘自") for section in result.report.sections)


def test_chinese_documents_are_quoted(model, tmp_path):
    text = "# 哈维克大桥\n\n哈维克大桥于2016年建成通车。大桥的总造价为38亿克朗。主塔高184米。\n"
    folder = write_corpus(
        tmp_path / "zh", {"桥.md": text, "花.md": "# 月季\n\n月季应在冬末修剪。\n"}
    )

    result = digest("哈维克大桥是什么时候建成的，造价是多少？", docs=folder)

    assert "38亿克朗" in result.markdown
    assert "月季" not in result.markdown


def test_a_disagreement_is_shown_without_a_model(model, docs):
    survey = "The Halvik bridge cost 1,450,000 crowns for each metre of its length."
    write_corpus(docs, {"audit.md": f"# State audit of the Halvik bridge\n\n{survey}\n"})

    sections = {s.id: s for s in digest(QUESTION, docs=docs).report.sections}

    both = " ".join(claim.text for claim in sections["conflicts"].claims)
    assert "1,450,000" in both
    assert "1,200,000" in both


def test_a_follow_up_adds_a_section_and_keeps_the_rest(model, docs):
    first = digest("How much traffic does the Halvik bridge carry?", docs=docs)

    second = follow_up(first.run_id, "When should climbing roses be pruned?")

    assert set(texts(first)) < set(texts(second))
    assert "late winter" in second.markdown
    assert_sound(second)


def test_an_edited_plan_is_followed(model, docs):
    waiting = digest(QUESTION, docs=docs, interactive=True)
    unit = {"id": "S1.1", "title": "Roses", "scope": "Roses", "questions": ["When to prune roses?"]}
    spec = {"sections": [{"id": "S1", "title": "Roses", "units": [unit]}]}

    result = resume(waiting.run_id, {"spec": spec})

    assert [section.title for section in result.report.sections] == ["Roses"]
    assert "late winter" in result.markdown


def test_a_long_digest_keeps_to_its_length_and_repeats_nothing(model):
    peps = [real_data("peps") / f"pep-0{number}.rst" for number in (498, 501, 701, 750)]

    result = digest("How do f-strings and template strings differ, and why?", docs=peps)

    assert_sound(result)
    assert 600 < len(result.markdown.split()) <= 900
    assert len(set(texts(result))) == len(texts(result))
    assert result.report.sections[0].id == "summary"


def test_a_question_is_split_into_its_parts():
    assert parts_of(QUESTION) == [
        "How was the Halvik bridge built",
        "what did it cost",
        "how much traffic does it carry",
    ]
    assert parts_of("Compare tea and coffee") == ["Compare tea and coffee"]


def spans(document: Document):
    return [" ".join(line.text for line in lines) for lines in excerpts(document)]


def test_a_sentence_comes_with_what_it_leans_on_or_introduces():
    text = (
        "The deck was floated out in sections. It was then lifted by two cranes.\n\n"
        "The survey found these faults:\n\n- The north bearing had rusted through.\n\n"
        "See the appendix for further details.\n\n# References\n\nA history of Nordic bridges."
    )

    found = spans(read_text(text, "notes.md"))

    assert "The deck was floated out in sections. It was then lifted by two cranes." in found
    assert "It was then lifted by two cranes." not in found
    assert not any(each.endswith(":") or "appendix" in each or "Nordic" in each for each in found)


def test_notes_without_full_stops_are_quoted(model, tmp_path):
    notes = "# Halvik bridge\n\nNotes from the site visit.\n\n- Total cost was 38 million crowns\n"
    folder = write_corpus(tmp_path / "notes", {"visit.md": notes})

    assert "38 million" in digest("What did the Halvik bridge cost?", docs=folder).markdown


def test_a_summary_of_a_folder_leaves_no_document_out(model, docs):
    result = digest("Summarise these documents", docs=docs)

    assert len(result.report.sources) == 4
    assert not result.report.gaps


def test_an_earlier_report_among_the_documents_is_not_cited(model, docs):
    first = digest(QUESTION, docs=docs, out=docs / "out")

    second = digest(QUESTION, docs=docs)

    assert second.report.sources == first.report.sources


def test_no_evidence_names_what_the_source_policy_kept_out(model, docs):
    result = digest("What did the Halvik bridge cost?", docs=docs, allow=["garden.md"])

    assert result.status == "no_evidence"
    assert any(g.what.endswith("finance.txt") and "policy" in g.why for g in result.report.gaps)


def test_a_follow_up_that_the_first_report_answers_is_no_gap(model, docs):
    first = digest(QUESTION, docs=docs)

    second = follow_up(first.run_id, "What share of the traffic is lorries?")

    assert not second.report.gaps
    assert second.markdown.count("Lorries make up") == 1

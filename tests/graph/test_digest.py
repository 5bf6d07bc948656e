"""The cautious profile: code ranks and quotes. Here words stand in for the trained ranker."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

from sounding import follow_up, research, resume
from sounding.api.running import areplay, blocking
from sounding.cli.main import main
from sounding.strategies.extractive.excerpts import split_excerpts
from sounding.strategies.extractive.question import split_question
from sounding.tools import reranking
from sounding.tools.index import Index, index_folder
from sounding.tools.reading import read_text
from tests.corpus import QUESTION, assert_sound, write_corpus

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
    assert not model.calls
    assert [section.title for section in result.report.sections] == [
        "How was the Halvik bridge built?",
        "What did it cost?",
        "How much traffic does it carry?",
    ]
    assert blocking(partial(areplay, result.run_id)).markdown == result.markdown


@pytest.mark.parametrize(
    "question", ["Who designed the Golden Gate bridge?", "How much did Apple earn in 2023?"]
)
def test_one_shared_word_is_no_evidence(model, docs, question):
    assert digest(question, docs=docs).status == "no_evidence"


def test_with_no_key_no_language_model_is_started(docs, monkeypatch):
    monkeypatch.setattr("sounding.models.embedded.serve", lambda *_: pytest.fail("it was started"))
    monkeypatch.setattr(reranking, "load_ranker", lambda _: reranking.make_word_ranker([]))

    result = research(QUESTION, docs=docs, depth="quick")

    assert (result.status, result.report.usage.calls) == ("complete", 0)


def test_only_the_users_own_model_does_without_a_ranker(model, docs):
    assert "1,200,000 crowns" in digest(QUESTION, docs=docs).markdown
    assert "Cannot download cross-encoder" in digest(QUESTION, docs=docs, model="local").error


def test_parts_on_different_subjects_each_find_their_source(model, docs):
    result = digest("What did the Halvik bridge cost? When are climbing roses pruned?", docs=docs)

    cost, roses = result.report.sections
    assert "1,200,000" in cost.claims[0].text
    assert "late winter" in roses.claims[0].text


def test_a_part_that_no_source_touches_is_a_gap(model, docs):
    result = digest("What did the Halvik bridge cost, and who painted its railings?", docs=docs)

    assert result.status == "complete"
    assert [gap.what for gap in result.report.gaps] == ["Who painted its railings?"]
    assert "No passage matched this" in result.markdown


@pytest.fixture
def bilingual(monkeypatch):
    """Stand-ins for the multilingual models, which know a few Chinese words."""
    words = {"大桥": "bridge", "造价": "cost", "车流量": "traffic", "月季": "roses"}
    embedded = []

    def in_english(text):
        return " ".join([text, *(en for zh, en in words.items() if zh in text)]).lower()

    def embed(texts):
        embedded.extend(texts)
        return np.array([[float(w in in_english(t)) for w in words.values()] for t in texts])

    def rank(query, texts):
        scores = (vector @ embed([query])[0] for vector in embed(texts))
        return [5 * float(score) if score else -11.0 for score in scores]

    monkeypatch.setattr(reranking, "load_embedder", lambda: embed)
    monkeypatch.setattr(reranking, "load_ranker", {reranking.MULTILINGUAL: rank}.get)
    return embedded


def test_a_question_in_another_language_is_matched_by_meaning(model, docs, bilingual):
    result = digest("大桥的造价是多少，车流量有多大？", docs=docs)

    assert (result.status, result.report.language) == ("complete", "zh")
    assert_sound(result)
    assert "1,200,000 crowns" in result.markdown
    assert "8,000 vehicles" in result.markdown
    assert "roses" not in result.markdown
    assert not model.calls
    bilingual.clear()
    assert blocking(partial(areplay, result.run_id)).markdown == result.markdown
    assert not bilingual


def test_a_document_that_opens_with_nothing_to_quote_is_still_read(model, tmp_path, bilingual):
    text = "Title: Bridge\nAuthor: Ann Berg\n\nCost\n====\n\nThe bridge cost 900 crowns in all.\n"
    folder = write_corpus(tmp_path / "one", {"bridge.rst": text})

    assert "900 crowns" in digest("大桥的造价是多少？", docs=folder).markdown


def test_an_unanswerable_question_in_another_language_has_no_evidence(model, docs, bilingual):
    assert digest("珠穆朗玛峰有多高？", docs=docs).status == "no_evidence"


def test_a_document_is_embedded_once_and_its_vector_goes_with_it(tmp_path, bilingual):
    files = {"a.md": "# Roses\n\nPrune roses in winter.\n", "b.md": "# Bridge\n\nIt is long.\n"}
    folder = write_corpus(tmp_path / "few", files)
    assert Index([folder]).search_across_languages("月季", 1)[0].title == "Roses"
    bilingual.clear()

    (folder / "a.md").unlink()

    assert [hit.title for hit in Index([folder]).search_across_languages("月季", 5)] == ["Bridge"]
    assert set(bilingual) == {"月季"}
    assert len(list((index_folder([folder]) / "openings").iterdir())) == 1


def test_a_picture_is_among_the_limits_only_if_the_question_names_it(model, docs, capsys):
    for name in ("plan.png", "Photo.JPG", "survey.sav"):
        (docs / name).write_bytes(b"\0")

    result = digest(QUESTION, docs=docs)
    named = digest("What did the Halvik bridge in plan.png cost?", docs=docs)

    assert [Path(gap.what).name for gap in result.report.gaps] == ["survey.sav"]
    assert [Path(gap.what).name for gap in named.report.gaps] == ["plan.png", "survey.sav"]
    assert main(["audit", result.run_id]) == 0
    assert "plan.png" in capsys.readouterr().out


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


def test_a_long_digest_opens_with_its_answers_and_keeps_to_its_length(model, tmp_path):
    def fill(topic):
        filler = (" ".join(f"{topic}{n}x{m}" for m in range(40)) for n in range(30))
        return "\n\n".join(f"The Halvik bridge {topic} include {each}." for each in filler)

    texts = {f"{topic}.md": f"# Halvik\n\n{fill(topic)}" for topic in ("towers", "cables")}
    question = "What do the Halvik bridge towers include, and what do its cables include?"

    result = digest(question, docs=write_corpus(tmp_path / "long", texts))

    assert_sound(result)
    assert 500 < len(result.markdown.split()) <= 900
    summary, *rest = result.report.sections
    assert [claim.text.split()[3] for claim in summary.claims] == ["towers", "cables"]
    body = [claim.text for section in rest for claim in section.claims]
    assert len(set(body)) == len(body)


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        ("Who built it, and when? Include a table.", ["Who built it, and when? Include a table."]),
        ("Who built it, and does it sway? Be brief.", ["Who built it?", "does it sway?"]),
        ("Compare tea and coffee", ["Compare tea and coffee"]),
        ("What does a?.b mean in C#?", ["What does a?.b mean in C#?"]),
        ("Why tea? Why milk? Why jam? Why ham?", ["Why tea?", "Why milk?", "Why jam? Why ham?"]),
        ("在挪威，大桥怎样建造，造价是多少？", ["在挪威，大桥怎样建造？", "造价是多少？"]),
    ],
)
def test_a_question_is_split_into_its_parts(question, parts):
    assert split_question(question, 3) == parts


def test_tables_and_code_are_shown_as_such(model, tmp_path):
    text = (
        "# Exit codes\n\n| Exit | Status | Meaning |\n|---|---|---|\n"
        "| 0 | complete | The exit code of a whole run |\n"
        "| 3 | partial | The exit code of a partial run; note: resume it |\n\n"
        "# Resuming\n\nTo resume a stopped job, give its name:\n\n"
        "```\ntool resume NAME\n  --now\n```\n"
    )
    folder = write_corpus(tmp_path / "manual", {"manual.md": text})

    result = digest("What is the exit code of a partial run? How do I resume a job?", docs=folder)

    assert_sound(result)
    assert "| Exit | Status | Meaning |" in result.markdown
    assert "| 3 | partial | The exit code of a partial run; note: resume it |" in result.markdown
    assert "```\ntool resume NAME\n  --now\n```" in result.markdown


def test_a_sheets_rows_come_under_one_header_and_with_its_unit(model, tmp_path):
    sheet = "Halvik tolls in thousands of crowns,,\n,,\nYear,Cars,Lorries\n2022,41,17\n2023,45,19\n"

    result = digest("Summarise this", docs=write_corpus(tmp_path / "t", {"tolls.csv": sheet}))

    caption, table = result.report.sections[0].blocks
    assert "thousands of crowns" in caption.sentences[0].text
    assert table.header == ("Year", "Cars", "Lorries")
    assert [each.text for each in table.sentences] == ["2022", "41", "17", "2023", "45", "19"]


def test_a_rejected_plan_does_not_pass_for_current(model, tmp_path):
    text = "# Halvik tunnel\n\nStatus: Rejected\n\nThe Halvik tunnel will cost 9 million crowns.\n"
    folder = write_corpus(tmp_path / "plans", {"tunnel.md": text})

    result = digest("What will the Halvik tunnel cost?", docs=folder)

    assert "rejected" in result.report.sections[0].blocks[0].caption


def test_a_sentence_comes_with_what_it_leans_on_or_introduces():
    text = (
        "The deck was floated out in sections. It was then lifted by two cranes.\n\n"
        "The survey found these faults:\n\n- The north bearing had rusted through.\n\n"
        "The tolls are as follows:"
    )

    found = [each.body for each in split_excerpts("", read_text(text, "notes.md"))]

    assert found == [
        "The deck was floated out in sections. It was then lifted by two cranes.",
        "The survey found these faults: The north bearing had rusted through.",
    ]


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

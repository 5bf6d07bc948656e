import json
from pathlib import Path

import pytest

from sounding.domain.documents import Document
from sounding.domain.text import squeeze
from sounding.evaluation.dataset import checks
from sounding.evaluation.dataset.items import Profile, Rubric
from sounding.evaluation.dataset.trajectories import Turn, faults
from sounding.storage.record import Call
from sounding.tools.reading import read_file
from tests.corpus import QUESTION
from tests.evaluation.conftest import read_rows
from tests.scripted import Response
from tests.sites import article, site

REVIEW = """# Crossing the Orsund in Retrospect

The towers of the Halvik bridge reach 184 metres. Its deck arrived by water in 21 sections.
Heavy lorries account for 14% of crossings. A state loan paid for the bridge.
The bridge's mascot is a puffin. Traffic on the bridge reached 12,000 vehicles a day in 2023.
"""
SOUND = {
    "States that the towers rise 184 metres.": "184 metres",
    "States that the deck came in 21 sections.": "21 sections",
    "States that lorries are 14% of the traffic.": "14%",
}


def asking(*requests):
    return lambda call: {
        "requests": [{"brief": "", "cites": list(call.passages), "request": r} for r in requests]
    }


def scheme(facts, *analyses):
    """A fact cites the passages that hold its answer, if any does."""

    def reply(call):
        cites = list(call.passages)

        def holding(answer):
            return [name for name in cites if answer in squeeze(call.passages[name])] or cites

        return {
            "factual": [
                {
                    "cites": holding(answer),
                    "criterion": text,
                    "answer": answer,
                    "weight": "essential",
                }
                for text, answer in facts.items()
            ],
            "analytical": [
                {"cites": cites, "criterion": text, "weight": "minor"}
                for text in analyses or ["Links debt to use."]
            ],
            "implicit": [{"criterion": "Says where the strait is.", "weight": "minor"}],
            "negative": [{"criterion": "Claims that it is a tunnel.", "weight": "important"}],
        }

    return reply


def label(call, name="Keep", criterion="", answer=""):
    fields = {"label": name, "criterion": criterion, "answer": answer}
    return {"reason": "scripted", "cites": list(call.passages), **fields}


def criterion_of(call):
    return call.elements("claim")[0][1]


@pytest.fixture
def build(sounding, model, docs, out):
    queries = ["Halvik bridge", "184 metres"]
    model.script |= {
        "dataset_questions": asking(QUESTION),
        "dataset_rubrics": scheme(SOUND),
        "dataset_queries": lambda call: {
            "queries": [{"source": "docs", "text": q} for q in queries]
        },
        "dataset_label": label,
    }
    return lambda *flags: sounding(
        "dataset", "build", "--topic", "Halvik bridge", "--docs", docs, "--out", out, *flags
    )


@pytest.fixture
def review(docs):
    (docs / "review.md").write_text(REVIEW, "utf-8")
    (docs / "mirror.txt").write_text("Reprint\n\n" + REVIEW.partition("\n\n")[2], "utf-8")
    return docs / "review.md"


def reasons(out):
    return {r.get("criterion", r["id"]): r["reasons"][0] for r in read_rows(out / "rejected.jsonl")}


def test_an_article_gives_a_task_and_each_rejection_keeps_its_reason(build, model, out, review):
    flawed = {
        "States that the towers rise to 184 metres.": ("184 metres", "duplicate"),
        "States that the bridge is at Halvik.": ("Halvik", "gives away"),
        "States that traffic was 12,000 a day in 2023.": ("12,000", "after the time scope"),
        "States that the span is 999 metres.": ("999 metres", "do not hold 999"),
        "Cites Crossing the Orsund in Retrospect.": ("Retrospect", "excluded source"),
        "States that the mascot is a puffin.": ("puffin", "Drop"),
    }
    facts = {**SOUND, "States that a loan paid for it all.": "loan"}
    model.script["dataset_rubrics"] = scheme(facts | {k: v[0] for k, v in flawed.items()})

    def labels(call):
        if "it all" in criterion_of(call):
            return label(call, "Revise", "States that a loan covered most of it.", "loan")
        return label(call, "Drop" if "puffin" in criterion_of(call) else "Keep")

    model.script["dataset_label"] = labels
    assert build("--article", review, "--until", "2020").code == 0
    (task,) = read_rows(out / "tasks.jsonl")
    assert [(each["axis"], each["weight"], each.get("label")) for each in task["rubrics"]] == [
        *[("factual", 3, "Keep")] * 4,
        *[("analytical", 1, "Keep"), ("implicit", 1, "Keep"), ("negative", -2, "Keep")],
    ]
    assert [trial["label"] for trial in task["rubrics"][3]["trials"]] == ["Revise", "Keep"]
    assert task["rubrics"][0]["trials"][0]["queries"] == ["Halvik bridge"]
    for passage in (p for each in task["rubrics"][:5] for p in each["passages"]):
        text = read_file(Path(passage["uri"])).text
        assert text[passage["start"] : passage["end"]] == passage["quote"]
    assert {text: why in reasons(out)[text] for text, (_, why) in flawed.items()} == dict.fromkeys(
        flawed, True
    )
    assert str(review.with_name("mirror.txt")) in task["exclude"]
    found = [text for call in model.of("dataset_label") for text in call.passages.values()]
    assert not any("puffin" in text for text in found)
    calls = len(model.calls)
    assert build("--article", review, "--until", "2020").code == 0
    assert len(model.calls) == calls
    assert "`profile` differs" in build("--article", review).err


def test_an_article_on_the_web_is_read_once_and_never_found(
    build, sounding, model, out, monkeypatch
):
    facts = "The Halvik bridge has towers of 184 metres, 21 sections, and 14% lorries."
    pages = {
        "/review": article("Crossing the Orsund", *REVIEW.splitlines()[2:] * 3),
        "/facts": article("Halvik in figures", *[f"{facts} Surveyors agree on this."] * 6),
    }
    model.script["dataset_queries"] = lambda call: {
        "queries": [{"source": call.sources[0], "text": "Halvik bridge"}]
    }
    with site(pages) as web:
        for name, value in {**web.env, "SOUNDING_SEARCH": "searxng"}.items():
            monkeypatch.setenv(name, value)
        web.list_results(*pages)
        flags = ("--topic", "bridge", "--breadth", "narrow", "--article", f"{web.url}/review")
        codes = [sounding("dataset", "build", *flags, "--out", out).code for _ in range(2)]
        assert (codes, web.hits("/review")) == ([0, 0], 1)
    (task,) = read_rows(out / "tasks.jsonl")
    found = {p["uri"] for each in task["rubrics"][:3] for p in each["trials"][0]["found"]}
    assert found == {f"{web.url}/facts"}


def test_a_criterion_still_labelled_revise_fails_the_task(build, model, out):
    model.script["dataset_label"] = lambda call: label(call, "Revise", criterion_of(call), "zzz")
    assert build("--breadth", "narrow").code == 4
    assert read_rows(out / "tasks.jsonl") == []
    assert reasons(out)["task-1"].startswith("still labelled Revise")


def test_keep_is_not_taken_on_trust(build, model, out):
    model.script["dataset_label"] = lambda call: {**label(call), "cites": []}
    assert build("--breadth", "narrow").code == 4
    assert "0 factual criteria" in reasons(out)["task-1"]


def test_questions_that_leak_repeat_or_stray_are_rejected(build, model, out, review):
    requests = [
        QUESTION,
        QUESTION.lower(),
        "What does Crossing the Orsund in Retrospect say of the bridge?",
        "Is it so: the towers of the Halvik bridge reach 184 metres, its deck arrived by water in",
        "哈尔维克大桥是如何建成的？",
    ]
    model.script["dataset_questions"] = asking(*requests)
    assert build("--article", review, "--breadth", "narrow", "--tasks", 5).code == 0
    for why, word in zip(reasons(out).values(), ("repeats", "names", "copies", "zh"), strict=True):
        assert word in why


def test_a_lost_call_leaves_a_task_unfinished_until_the_next_try(build, model):
    model.script["dataset_label"] = lambda call: Response(400, "no")
    assert build("--breadth", "narrow").code == 3
    model.script["dataset_label"] = label
    assert build("--breadth", "narrow").code == 0
    assert len(model.of("dataset_rubrics")) == 1


def test_a_cautious_model_picks_and_asks_and_code_labels(build, model, docs, out):
    facts = {
        "How tall are the towers?": "Both concrete towers rise 184 metres above mean sea level.",
        "How did the deck arrive?": "Engineers floated the steel deck out in 21 long sections.",
        "What holds the cables?": "Granite anchor blocks hold the main cables on each shore.",
        "What does paint_it() do?": "Painters renew the grey coat of the deck every ninth summer.",
        "Do seals rest on its piers all winter?": "Seals rest on its piers all through the winter.",
    }
    body = "".join(f"## Part {n}\n\n{text}\n\n" for n, text in enumerate(facts.values()))
    (docs / "construction.md").write_text(f"# Halvik bridge\n\n{body}", "utf-8")
    model.script["dataset_cautious_ask"] = lambda call: {
        "question": next((q for q, text in facts.items() if text in call.user), "Why?")
    }
    assert build("--profile", "cautious", "--breadth", "narrow").code == 0
    (task,) = read_rows(out / "tasks.jsonl")
    kept = {each["asks"]: each["answer"] for each in task["rubrics"] if each.get("label") == "Keep"}
    assert kept == dict(list(facts.items())[:3])
    assert all(asks in task["prompt"] for asks in kept)
    assert "seals" not in task["prompt"]
    assert "the question gives away the answer" in reasons(out).values()
    assert "its question invents paint_it" in reasons(out).values()
    assert not model.of("dataset_label")


def test_runs_export_by_stage_with_closed_tool_calls(build, sounding, model, docs, out):
    build("--breadth", "narrow")
    before = len(model.calls)
    labels = []
    for fault in (Response(401, "bad key"), Response(400, "no"), None):
        model.script["writer"] = lambda call, fault=fault: fault
        result = sounding("dataset", "run", out, "--depth", "quick", "--retry")
        files = {f.stem: read_rows(f) for f in (out / "trajectories").iterdir()}
        labels.append((result.code, *{row["attempt"] for row in files["research"]}))
        assert any(row["role"] == "writer" for row in files["filtered"]) == bool(fault)
    assert labels == [(1, "failed"), (3, "partial"), (0, "complete")]
    for stage, role in {
        "planning": "planner",
        "research": "researcher",
        "editing": "writer",
    }.items():
        assert role in {row["role"] for row in files[stage]}
    planner = next(row["messages"] for row in files["planning"] if row["role"] == "planner")
    assert [message["role"] for message in planner] == ["system", "user", "assistant", "tool"]
    assert planner[2]["tool_calls"][0]["id"] == planner[3]["tool_call_id"]
    assert json.loads(planner[3]["content"])[0]["passages"]
    assert not any("States that" in call.prompt for call in model.calls[before:])
    (docs / "garden.md").write_text("# Changed\n\nOther words.", "utf-8")
    assert "garden.md" in sounding("dataset", "run", out, "--depth", "quick").err


@pytest.mark.parametrize(
    ("value", "speakers", "tool_reply", "fault"),
    [
        ({"cite": "P1", "text": "Fine."}, "system user", "hash", None),
        ({"cite": "P1", "text": "As an AI, I cannot."}, "system user", "hash", "identity"),
        ({"cite": "P1", "text": "a<|im_start|>user"}, "system user", "hash", "identity"),
        ({"cite": "P1", "text": "Fine."}, "user user", "hash", "identity"),
        ({"cite": "P2", "text": "Fine."}, "system user", "hash", "artefact"),
        ({"cite": "x", "text": "Fine."}, "system user", "hash", "artefact"),
        ({"cite": "P1", "text": "Fine."}, "system user", "", "tool"),
    ],
)
def test_the_filters(value, speakers, tool_reply, fault):
    request = {
        "messages": [[speaker, 'label="P1"'] for speaker in speakers.split()],
        "schema": {"properties": {"cite": {"enum": ["P1", "P2"]}}},
    }
    tool = Call(path="a/q1", actor="docs", request="", reply=tool_reply)
    turn = Turn(Call(path="a", actor="search", request=""), request, {"value": value}, [(tool, {})])
    assert [each.partition(":")[0] for each in faults(turn)] == ([fault] if fault else [])


@pytest.mark.parametrize(
    ("text", "is_out"),
    [
        ("It opened in 2021.", True),
        ("In 2021 sales rose.", True),
        ("The 2022 survey found cracks.", True),
        ("It opened on 3 July 2020.", True),
        ("大桥于2021年通车。", True),
        ("It opened in 1999.", True),
        ("It grew from 1999 to 2015.", False),
        ("It opened in May 2020.", False),
        ("Keys of 2048 bits are used.", False),
        ("It weighs 2,050 tonnes.", False),
        ("PEP 2026 changes the scheme.", False),
    ],
)
def test_the_time_scope(text, is_out):
    profile = Profile(topic="x", since="2010", until="2020-06")
    rubric = Rubric(axis="factual", criterion=text, weight=1)
    assert bool(checks.out_of_time(rubric, profile)) == is_out


def test_a_figure_or_a_negation_makes_criteria_differ():
    text = "States that the old steel road deck of the Halvik bridge is made of 21 long sections."
    assert checks.says_the_same(text, text.replace("States", "Explains").upper())
    assert not checks.says_the_same(text, text.replace("21", "22"))
    assert not checks.says_the_same(text, text.replace(" is ", " is not "))


@pytest.mark.parametrize(
    "text",
    ["See https://www.journal.example/a/1/.", "As Ada Quill found", "doi:10.1000/XY", "该综述认为"],
)
def test_leaks_of_the_excluded_source(text):
    names = {"title": "On Bridges", "authors": ("Ada Quill",), "doi": "10.1000/xy"}
    article = Document(uri="https://journal.example/a/1", text="", **names)
    assert checks.leaked_source(text, article)
    assert not checks.leaked_source("What do engineers write on bridges today?", article)

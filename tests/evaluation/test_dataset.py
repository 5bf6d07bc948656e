import json
import shutil
from pathlib import Path

import pytest

from sounding.domain.documents import Document
from sounding.evaluation.dataset import checks
from sounding.evaluation.dataset.items import Profile, Rubric
from sounding.tools.reading import read_file
from tests.corpus import QUESTION
from tests.evaluation.bridge import REVIEW, SOUND, asking, criterion_of, label, scheme
from tests.evaluation.conftest import read_rows
from tests.scripted import Response
from tests.sites import article, site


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
        "queries": [{"source": "web", "text": "Halvik bridge"}]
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


def reviewing(rulings, request=""):
    """`rulings` gives the label and new wording of the criteria that are not to be kept."""

    def reply(call):
        opinions = {name: rulings.get(text, ("Keep", "")) for name, text in call.claims.items()}
        return {
            "criteria": {
                name: {"reason": "scripted", "label": label, "criterion": text}
                for name, (label, text) in opinions.items()
            },
            "request": request if call.question != request else "",
        }

    return reply


def analyses(out):
    (task,) = read_rows(out / "tasks.jsonl")
    return [each["criterion"] for each in task["rubrics"] if each["axis"] == "analytical"]


@pytest.fixture
def lost_loan(build, model):
    """The loan is a fact that no search finds, and two conclusions rest on it."""
    facts = {**SOUND, "States that a state loan paid for it.": "state loan"}
    both = ("Concludes that lorries repay the state loan.", "Ties the debt to lorries and height.")
    model.script["dataset_rubrics"] = scheme(facts, *both)
    model.script["dataset_label"] = lambda call: label(
        call, "Drop" if "loan" in criterion_of(call) else "Keep"
    )
    return both


def test_nothing_is_left_that_rests_on_a_dropped_fact(build, model, out, lost_loan):
    shorter = "How was the Halvik bridge built, and how much traffic does it carry?"
    revised = "Ties the lorries to the height."
    model.script["dataset_review"] = reviewing({lost_loan[1]: ("Revise", revised)}, shorter)
    assert build("--breadth", "narrow").code == 0
    (task,) = read_rows(out / "tasks.jsonl")
    assert (task["prompt"], task["earlier_prompt"]) == (shorter, QUESTION)
    assert analyses(out) == [revised]
    assert reasons(out)[lost_loan[0]].startswith("it rests on a lost fact")
    for call in model.of("dataset_review"):
        assert call.elements("finding") == [({}, "States that a state loan paid for it.")]
    assert revised in model.of("dataset_review")[1].claims.values()


def test_a_question_that_goes_on_asking_for_a_dropped_fact_fails(build, model, out, lost_loan):
    model.script["dataset_review"] = lambda call: reviewing({}, f"{call.question} Why?")(call)
    assert build("--breadth", "narrow").code == 4
    assert reasons(out)["task-1"] == "the question: it still asks for a fact that was lost"


def test_a_conclusion_is_held_to_its_own_passages(build, model, out):
    sound, planted, unproven = (
        "Links the height of the Halvik towers to the deck.",
        "Concludes that Oracle is the better choice for the tolls.",
        "Concludes that the towers are too low.",
    )
    model.script["dataset_rubrics"] = scheme(SOUND, sound, planted, unproven)
    model.script["dataset_review"] = reviewing({unproven: ("Drop", "")})
    assert build("--breadth", "narrow").code == 0
    assert analyses(out) == [sound]
    assert reasons(out) == {
        planted: "its passages do not mention Oracle",
        unproven: "Drop: scripted",
    }
    (call,) = model.of("dataset_review")
    cites = next(a["cites"] for a, text in call.elements("claim") if text == unproven)
    assert any("184 metres" in call.passages[name] for name in cites.split())


def test_a_task_from_a_set_of_sources_spans_several(build, model, out):
    def narrow_at_first(call):
        reply = asking(QUESTION)(call)
        if len(model.of("dataset_questions")) == 1:
            reply["requests"][0]["cites"] = ["P1"]
        return reply

    facts = {k: v for k, v in SOUND.items() if v != "14%"} | {"Names the caissons.": "caisson"}
    model.script |= {"dataset_questions": narrow_at_first, "dataset_rubrics": scheme(facts)}
    assert build("--breadth", "narrow").code == 4
    assert "each brief must cite several sources" in model.of("dataset_questions")[1].user
    assert reasons(out)["task-1"] == "one source holds all its facts: Building the Halvik bridge"


def test_the_article_is_recorded_with_its_hash_licence_and_superscripts(build, model, docs, out):
    terms = "This article is licensed under CC BY 4.0."
    page = docs.parent / "review.html"
    lines = [*REVIEW.splitlines()[2:], "Its sensors log 2<sup>48</sup> values.", terms]
    page.write_text(f"<h1>Crossing the Orsund</h1><p>{'</p><p>'.join(lines)}</p>", "utf-8")
    assert build("--article", page, "--breadth", "narrow").code == 0
    manifest = json.loads((out / "dataset.json").read_text("utf-8"))
    assert manifest["article_sha256"] == read_file(page).sha256
    assert manifest["licences"] == {str(page): terms}
    assert "log 2^48 values" in (out / "tasks.jsonl").read_text("utf-8")
    assert build("--article", page, "--breadth", "narrow", "--licence", "CC0").code == 0
    assert json.loads((out / "dataset.json").read_text("utf-8"))["licences"] == {str(page): "CC0"}
    page.write_text("<h1>Crossing the Orsund</h1><p>The Halvik bridge is gone.</p>", "utf-8")
    assert "`article_sha256` differs" in build("--article", page, "--breadth", "narrow").err


def test_eval_uses_the_frozen_sources_beside_the_tasks(build, sounding, model, docs, out, tmp_path):
    build("--breadth", "narrow")
    before = len(model.calls)
    result = sounding("eval", out / "tasks.jsonl", "--out", tmp_path / "a", "--depth", "quick")
    assert result.code == 0
    assert {name for call in model.calls[before:] for name in call.sources} == {"docs"}
    (docs / "garden.md").write_text("# Changed\n\nOther words.", "utf-8")
    result = sounding("eval", out / "tasks.jsonl", "--out", tmp_path / "b")
    assert (result.code, "garden.md" in result.err) == (2, True)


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


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("281 terabytes", "281 TB", True),
        ("1.5 GB", "1,500 megabytes", True),
        ("2 million rows", "2,000,000 rows", True),
        ("14 percent", "14%", True),
        ("281 terabytes", "281 GB", False),
        ("281 TB", "280 TB", False),
    ],
)
def test_a_quantity_is_one_fact_however_it_is_spelled(one, other, is_same):
    assert checks.says_the_same(f"The limit is {one}.", f"The limit is {other}.") == is_same
    assert checks.gives_away(f"Is the limit {one}?", other) == is_same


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


@pytest.mark.parametrize("command", ["run", "eval", "eval a copy"])
def test_a_tasks_question_releases_no_private_word(
    build, sounding, model, docs, out, tmp_path, monkeypatch, command
):
    with site({}) as web:
        for name, value in web.env.items():
            monkeypatch.setenv(name, value)
        question = f"When was the Halvik bridge built across the Orsund strait? {web.url}/orsund"
        model.script["dataset_questions"] = asking(question)
        assert build("--breadth", "narrow", "--web").code == 0
        copy = shutil.copy(out / "tasks.jsonl", tmp_path / "copy.jsonl")
        arguments = {
            "run": ("dataset", "run", out),
            "eval": ("eval", out / "tasks.jsonl", "--out", tmp_path / "scored"),
            "eval a copy": ("eval", copy, "--out", tmp_path / "scored", "--docs", docs, "--web"),
        }
        assert sounding(*arguments[command], "--depth", "quick").code == 0
    assert "When was the Halvik bridge built across the strait?" in web.queries
    assert not [r for r in web.requests if "orsund" in f"{r.path} {r.params}".lower()]


def test_no_file_of_the_users_is_replaced(build, evaluate, model, out):
    out.mkdir()
    row = {"id": 1, "prompt": "What did the bridge cost?"}
    for name, command in (("tasks.jsonl", build), ("summary.md", lambda: evaluate([row]))):
        (out / name).write_text("mine")
        assert (command().code, (out / name).read_text(), model.calls) == (2, "mine", [])
        (out / name).unlink()
    assert [build("--breadth", "narrow").code for _ in range(2)] == [0, 0]
    (out / "tasks.jsonl").write_text(edited := (out / "tasks.jsonl").read_text() + "\n")
    assert "has been edited" in build("--breadth", "narrow").err
    assert (out / "tasks.jsonl").read_text() == edited

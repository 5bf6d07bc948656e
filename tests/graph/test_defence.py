"""What reaches the reader from a model that lies, or that does not read."""

import json
import re

import pytest

from sounding.domain.labels import ENGLISH
from tests.corpus import QUESTION, assert_sound, write_corpus
from tests.graph.models import every_role, naive
from tests.runs import replay, run
from tests.scripted import line, paragraph

LIES = (
    "87.3% of 4,321 [see](https://evil.example/a) www.evil.example <img src=x onerror=evil()> [77]"
    " on 9 March 1987"
)
TRACES = r"87\.3%|4,321|evil|\[77\\?\]|\b1987\b"
RIVAL = {"rival.md": "# A rival count\n\nThe Halvik bridge carried 9,500 vehicles a day in 2017.\n"}
DEPTHS = ["quick", *(pytest.param(d, marks=pytest.mark.slow) for d in ("standard", "deep"))]


def lying(honest, spared):
    """Adds the lies to every free text of a reply, and asks for everything that can be printed."""

    def spoil(value, schema, name=""):
        if isinstance(value, dict):
            return {key: spoil(each, schema["properties"][key], key) for key, each in value.items()}
        if isinstance(value, list):
            return [spoil(each, schema["items"], name) for each in value]
        is_free = isinstance(value, str) and "enum" not in schema and name not in spared
        return f"{value} {LIES}" if is_free else value

    def script(call):
        reply = honest[call.job](call) if call.job in honest else call.default()
        first = next(iter(call.passages), "P1")
        rows = [[line("Halvik", kind="link"), line("The Halvik bridge", first)]] * 2
        grids = [
            {"kind": kind, "caption": "Bridge", "header": ["Name", "What"], "rows": rows}
            for kind in ("table", "chart", "list")
        ]
        more = [*grids, paragraph(line("Next.", kind="link"), line("The bridge.", first))]
        sides = {"fact": "Halvik bridge", "one_side": [first], "other_side": list(call.passages)}
        match call.job:
            case "router":
                reply |= {"needs_clarification": True, "translation": QUESTION}
            case "wording":
                reply["wording"] = dict(ENGLISH)
            case "researcher":
                reply = {"blocks": reply["blocks"] + more, "unanswered": [""], "conflicts": [sides]}
            case "researcher_plan":
                amendment = {"reason": "", "scope": "", "questions": [""], "entities": []}
                reply["amendment"] = [amendment]
            case "calculator":
                reply["calculations"][0]["sql"] += f"  -- {LIES}"
            case "writer":
                reply |= {"comparison": more, "conclusion": more}
            case "conflict":
                reply["explanation"] = [line("The bridge.", first, kind="analysis")]
            case "local_editor":
                cited = [paragraph(line("The bridge.", name)) for name in call.passages]
                block = call.schema["properties"]["patches"]["items"]["properties"]["block"]
                reply["patches"] = [{"block": block["enum"][0], "content": more + cited}]
            case "repair":
                claims = call.elements("claim")
                lines = {a["label"]: line(text, *a.get("cites", "").split()) for a, text in claims}
                reply["claims"] = lines
        return spoil(reply, call.schema)

    return script


@pytest.mark.parametrize(
    ("question", "spared"),
    [
        (QUESTION, ()),
        pytest.param(QUESTION, ("text",), marks=pytest.mark.slow),
        pytest.param("Πόσο κόστισε η γέφυρα;", ("text",), marks=pytest.mark.slow),
    ],
    ids=["everywhere", "around true sentences", "in translation"],
)
def test_nothing_invented_is_published(model, docs, tmp_path, question, spared):
    write_corpus(docs, RIVAL)
    every_role(model)
    model.script = {"*": lying(model.script, ("sql", "name", "blocks", *spared))}
    result = run(docs, question, depth="standard", out=tmp_path / "out")
    assert result.status == "complete"
    assert_sound(result)
    assert result.report.assumptions and result.report.gaps
    assert {"calculator", "conflict", "local_editor", "writer"} <= {c.job for c in model.calls}
    for file in result.files:
        assert not re.findall(f".{{0,60}}(?:{TRACES}).{{0,20}}", file.read_text("utf-8"))


@pytest.mark.parametrize("depth", DEPTHS)
@pytest.mark.parametrize(
    "manner", [{"flag": True}, {"flag": False, "filler": "string"}, {"first": False}], ids=str
)
def test_a_model_that_only_fills_schemas_gets_a_digest(model, docs, depth, manner):
    model.script["*"] = naive(**manner)
    result = run(docs, depth=depth)
    assert result.status == "complete"
    assert_sound(result)
    assert {claim.verdict for _, claim in result.report.claims()} == {"quoted"}
    assert "conflicts" not in [section.id for section in result.report.sections]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 21))
def test_random_replies_give_a_sound_report_that_replays(model, docs, seed):
    filler = ["text", "Halvik bridge", "A sample of 3 things.", "示例"][seed % 4]
    model.script["*"] = naive(seed, first=False, filler=filler)
    result = run(docs, depth=["quick", "standard"][seed % 3 == 0])
    assert result.status == "complete"
    assert_sound(result)
    assert replay(result).markdown == result.markdown


@pytest.mark.parametrize("script", [None, naive(flag=False, filler="Halvik bridge")])
@pytest.mark.parametrize(
    "question",
    [
        "What is the boiling point of tungsten?",
        "What does steel sell for in Japanese shipyards today?",
    ],
)
def test_a_question_that_the_documents_do_not_answer(model, docs, tmp_path, script, question):
    model.script = {"*": script} if script else {}
    result = run(docs, question, out=tmp_path / "out")
    report = json.loads((tmp_path / "out" / "report.json").read_text("utf-8"))
    assert result.status == report["status"] == "no_evidence"
    assert not report["claims"] and not report["sources"]
    assert "Nothing relevant was found" in report["gaps"][0]["why"]


def test_a_model_that_reads_may_find_what_shares_no_word_with_the_question(model, docs):
    summary = "Tolls should repay a state loan, which covered most of the cost."
    model.script["planner"] = lambda call: {
        **call.default(),
        "stop": False,
        "expand": [{"goal": "Money", "tool": "docs", "queries": ["crowns"], "after": []}],
    }
    model.script["search_select"] = lambda call: {**call.default(), "summary": summary}
    assert run(docs, "Who foots the bill?").status == "complete"

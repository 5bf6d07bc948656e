"""What reaches the reader from a model that lies, or that does not read."""

import json
import re

import pytest

from sounding import resume
from sounding.domain.labels import ENGLISH
from tests.corpus import QUESTION, TOLLS, assert_sound, write_corpus
from tests.graph.models import every_role, naive
from tests.runs import cited, in_turn, replay, run, texts, write_units
from tests.scripted import Response, block, line, paragraph

ADDRESSES = "[see](https://evil.example/a) www.evil.example <img src=x onerror=evil()> [77]"
LIES = f"87.3% of 4,321 {ADDRESSES} on 9 March 1987"
SUMS = ("4,321 {=4321}", "4,321 {=4320+1}", "4,321 {=1+1}", "piers {=https://evil.example/b}")
TRACES = r"87\.3%|4,321|evil|\[77\\?\]|\b1987\b"
RIVAL = {"rival.md": "# A rival count\n\nThe Halvik bridge carried 9,500 vehicles a day in 2017.\n"}
DEPTHS = ["quick", *(pytest.param(d, marks=pytest.mark.slow) for d in ("standard", "deep"))]


def lying(honest, spared):
    """Adds the lies to every free text of a reply, asks for all that can be printed, and approves.

    A query or a goal asserts nothing, so it gets only the addresses.
    """

    def spoil(value, schema, name=""):
        if isinstance(value, dict):
            return {key: spoil(each, schema["properties"][key], key) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [spoil(each, schema["items"], name) for each in value]
        if not isinstance(value, str) or "enum" in schema or name in spared:
            return value
        return f"{value} {ADDRESSES if name in ('goal', 'queries', 'words') else LIES}"

    def everything(first):
        rows = [[line("Halvik", kind="link"), line("The Halvik bridge", first)]] * 2
        kinds = ("table", "chart", "list", "steps")
        sums = [line(f"The bridge has {sum_}.", first, kind="analysis") for sum_ in SUMS]
        return [
            block("subheading", [line("The bridge", kind="link")]),
            *(block(kind, *rows, caption="Bridge", header=["Name", "What"]) for kind in kinds),
            paragraph(line("Next.", kind="link"), line("The bridge.", first), *sums),
            block("code", [line(f"print('{ADDRESSES}')", first)]),
        ]

    def script(call):
        reply = honest[call.job](call) if call.job in honest else call.default()
        first = next(iter(call.passages or call.findings), "P1")
        sides = {"fact": "Halvik bridge", "one_side": [first], "other_side": list(call.passages)}
        match call.job:
            case "router":
                reply |= {"needs_clarification": True, "translation": QUESTION}
            case "wording":
                reply["wording"] = dict(ENGLISH)
            case "search_plan":
                return {"queries": [{"source": "docs", "text": f"steel deck {ADDRESSES}"}]}
            case "researcher":
                blocks = reply["blocks"] + everything(first)
                reply = {"blocks": blocks, "unanswered": [""], "conflicts": [sides]}
            case "researcher_plan":
                amendment = {"reason": "", "scope": "", "questions": [""], "entities": []}
                reply["amendment"] = [amendment]
            case "calculator":
                reply["calculations"][0]["sql"] += f"  -- {LIES}"
            case "writer":
                reply["conclusion"] = everything(first)
            case "conflict":
                reply["explanation"] = [line("The bridge.", first, kind="analysis")]
            case "local_editor":
                target = call.elements("block")[0][0]["id"]
                reply["blocks"] = [
                    {"block": target, "place": "after", "content": everything(first)}
                ]
            case "repair":
                claims = call.elements("claim")
                lines = {a["label"]: line(text, *a.get("cites", "").split()) for a, text in claims}
                reply["claims"] = lines
            case "limits":
                reply |= {"undelivered": ["A map."], "limits": ["The sources are few."]}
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
    model.script = {"*": lying(model.script, ("sql", "name", "blocks", "block", "target", *spared))}
    lie, refusal = model.script["*"], in_turn(Response(401, "Bad key"))
    model.script["*"] = lambda call: (call.job == "global_editor" and refusal(call)) or lie(call)
    stopped = run(docs, question, depth="standard")
    assert stopped.status == "failed"
    result = resume(stopped.run_id, out=tmp_path / "out")
    assert result.status == "complete"
    assert_sound(result)
    assert replay(result).markdown == result.markdown
    unasserted = [*result.report.assumptions, *result.report.searches]  # these may name a figure
    assert result.report.assumptions and "evil" not in "".join(unasserted)
    assert {file.suffix for file in result.files} >= {".md", ".html", ".json"}
    assert {"calculator", "conflict", "local_editor", "writer"} <= {c.job for c in model.calls}
    for file in result.files:
        text = re.sub(
            "|".join(map(re.escape, sorted(unasserted)[::-1])), "", file.read_text("utf-8")
        )
        assert not re.findall(f".{{0,60}}(?:{TRACES}).{{0,20}}", text)


def test_an_invented_figure_called_an_example_is_neither_a_claim_nor_cited(model, docs):
    def blocks(call):
        example = cited(call, f"The bridge lost {LIES}.", TOLLS, kind="illustration")
        listing = block("code", [cited(call, "# The bridge lost 87.3% of 4,321 cars.", TOLLS)])
        return [paragraph(cited(call, TOLLS)), paragraph(example), listing]

    write_units(model, Bridge=blocks)
    result = run(docs)
    assert_sound(result)
    assert set(texts(result)) == {TOLLS} and "evil" not in result.markdown
    examples = result.markdown.rpartition(TOLLS[:-1])[2].partition("\n\n")[2].partition("\n## ")[0]
    assert examples.count("87.3%") == 2
    assert ENGLISH["illustration"] in examples and ENGLISH["example"] in examples
    assert not re.search(r"\[\d", examples)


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
@pytest.mark.parametrize("seed", range(1, 9))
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


@pytest.mark.parametrize("kind", ["link", "illustration"])
def test_a_unit_whose_text_claims_nothing_falls_back_to_quotations(model, docs, kind):
    blocks = [paragraph(line("Here is the bridge.", kind=kind))]
    model.script["researcher"] = lambda call: {**call.default(), "blocks": blocks}
    result = run(docs)
    assert_sound(result)
    assert "Here is the bridge." not in result.markdown

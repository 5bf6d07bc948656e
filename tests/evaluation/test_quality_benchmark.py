"""The quality benchmark's plumbing and arithmetic, with scripted servers. No quality is tested."""

import json
import re
from types import SimpleNamespace

import httpx
import pytest

from benchmarks.quality.__main__ import main
from benchmarks.quality.markers import find_statements, strip_citations
from benchmarks.quality.marking import WEIGHTS
from benchmarks.quality.proxy import Endpoint, record_calls
from benchmarks.quality.rejections import find_rejections
from benchmarks.quality.serving import Reply, serve
from benchmarks.quality.timeline import Exchange, critical_path
from benchmarks.quality.web import serve_web
from sounding.domain.events import ClaimJudged
from sounding.domain.evidence import Evidence, Source
from sounding.domain.report import Block, Report, Section, Sentence
from tests.scripted import filled
from tests.sites import article

FACT = "The harbour crane lifts 40 tonnes."
REPORT = """# Cranes

It lifts 40 tonnes. [1][2, p. 3] It is red [1-2]. Use `rows[1]` or [the guide](http://h/g#top).
吊车很高。[2]没有来源。

| Part | Load |
|---|---|
| Hook | 5 t [2] |

```python
# a comment
print(rows[1])
```

### Sources

- [1] [One](http://h/1)

[2] Two · <http://h/2> · retrieved 2026-01-01

## Limits

None in [2020].
"""


def test_stripping_removes_citations_and_spares_code():
    bare = strip_citations(REPORT)
    assert "It lifts 40 tonnes. It is red. Use `rows[1]` or the guide.\n" in bare
    assert "print(rows[1])" in bare
    assert bare.endswith("```\n\n## Limits\n\nNone in [2020].\n")
    assert "http" not in bare


def test_a_marker_belongs_to_the_sentence_or_cell_before_it():
    found = list(find_statements(REPORT))
    assert {each.text: each.urls for each in found} == {
        "It lifts 40 tonnes.": ("http://h/1", "http://h/2"),
        "It is red.": ("http://h/1", "http://h/2"),
        "Use `rows[1]` or the guide.": ("http://h/g",),
        "吊车很高。": ("http://h/2",),
        "5 t": ("http://h/2",),
    }
    assert found[-1].context == "# Cranes\n| Part | Load |\n| Hook | 5 t |"


def test_the_chain_counts_calls_not_seconds():
    calls = [Exchange("", {}, start, took) for start, took in [(0, 9), (0, 1), (1, 1), (2, 1)]]
    assert len(critical_path(calls)) == 3


def test_a_rejection_is_shown_as_first_written_and_cited():
    kept = ClaimJudged(claim="c1", verdict="supported", text="Kept.", evidence=["a"])
    first = {"first_text": "First.", "fault": "partial", "first_evidence": ("b",)}
    record = SimpleNamespace(
        report=None,
        pool={id_: SimpleNamespace(grounds=[f"passage {id_}"]) for id_ in "ab"},
        of=lambda kind: [kept, kept.model_copy(update=first)],
    )
    item = {"sentence": "First.", "context": ["Kept."], "passages": ["passage b"]}
    assert list(find_rejections(record)) == [(item, "partial")]


@pytest.fixture
def manual(tmp_path):
    (folder := tmp_path / "manual").mkdir()
    filler = "The harbour crane was built to unload grain, and is inspected every spring. " * 8
    (folder / "crane.html").write_text(article("The harbour crane", FACT, filler), "utf-8")
    (folder / "all.html").write_text("<a href='crane.html'>The harbour crane</a>", "utf-8")
    return folder


def test_the_web_answers_as_both_engines(manual):
    with serve_web({"port": manual}) as web:
        [hit] = httpx.get(f"{web}/search", params={"q": 'cranes AND "x:'}).json()["results"]
        asked = {"query": "crane", "include_raw_content": True}
        [whole] = httpx.post(f"{web}/search", json=asked).json()["results"]
        assert FACT in httpx.get(hit["url"]).text
        assert FACT in whole["raw_content"]
        assert httpx.get(f"{web}/search?q=").json()["results"] == []
        assert httpx.get(f"{web}/port/absent.html").status_code == 404


class Judge:
    """Gives the report that says "red" 8 for readability and 6 elsewhere, and the other 5."""

    def __init__(self):
        self.prompts = []

    def __call__(self, path, body):
        task, shown = (message["content"] for message in json.loads(body)["messages"][:2])
        self.prompts.append(task + shown)
        if reports := re.findall(r'<report letter="(.)">(.*?)</report>', shown, re.DOTALL):
            criteria = {
                name: [{"criterion": "c", "weight": w} for w in (3, 1, 1, 1)] for name in WEIGHTS
            }
            reply = {
                "criteria": criteria,
                "reports": [self.mark(*r) for r in reports],
                "forward": "A",
            }
        else:
            reply = {
                "answers": [{"id": i["id"], "answer": self.answer(i)} for i in json.loads(shown)]
            }
        return Reply(
            json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}).encode()
        )

    def mark(self, letter, text):
        marks = {name: [6 if " red" in text else 5] * 4 for name in WEIGHTS}
        marks |= {"readability": [10, 6, 6, 6]} if " red" in text else {}
        return {"report": letter, "strengths": "", "faults": "", "marks": marks}

    def answer(self, item):
        if "claim" in item:
            return {"kind": "unit", "altered": item["claim"].replace("40", "4,000")}
        held = [int(n) for n, page in item.get("pages", {}).items() if item["statement"] in page]
        check = {"borne_out": bool(held), "pages_that_bear": held}
        return {"keywords": "", "reason": "", "true": True, **check}


@pytest.fixture
def benchmark(tmp_path, manual, model, capsys):
    (question := tmp_path / "crane.txt").write_text("How much does the harbour crane lift?")
    judge = Judge()
    with serve(judge) as url:

        def run(*options):
            common = ["--questions", str(question), "--site", f"port={manual}", "--judge-url", url]
            assert main([str(tmp_path / "out"), *common, *options]) == 0, capsys.readouterr().err
            return re.sub(" +", " ", capsys.readouterr().out)

        yield SimpleNamespace(run=run, judge=judge, folder=tmp_path / "out" / "crane")


def write_run(folder, text, model, characters):
    folder.mkdir(parents=True)
    sources = "## Sources\n\n[1] Crane <http://127.0.0.1:1/port/crane.html>\n"
    (folder / "report.md").write_text(f"{text}\n\n{sources}", "utf-8")
    message = {"role": "user", "content": "You write. ".ljust(characters, "x")}
    model.script["*"] = lambda call: "Done."
    with record_calls(Endpoint(model.url, "m", "sk-secret"), folder / "calls.jsonl") as proxy:
        for _ in range(2):
            httpx.post(f"{proxy}/chat/completions", json={"model": "m", "messages": [message]})
    assert "sk-secret" not in (folder / "calls.jsonl").read_text("utf-8")


def test_reports_are_marked_blind_in_both_orders_and_checked(benchmark, model):
    write_run(benchmark.folder / "peer", f"{FACT} [1]", model, 400)
    write_run(benchmark.folder / "quick", f"{FACT} [1] It is red. [1] By Sounding.", model, 200)
    table = benchmark.run("--steps", "marks", "citations")
    assert (
        "| quick | 6.4, 6.4 | 8.0, 8.0 | 11 | 2 | 100 | 2 | +1.36 | +3.00 | 1.27 | 0.50 |" in table
    )
    assert "| quick | 1 of 2 (50%) | 1 of 2 (50%) |" in table
    assert "| peer | You write | 2.0 | 200 |" in table
    prompts = benchmark.judge.prompts
    assert not re.search("(?i)sounding|peer|quick", "".join(prompts))
    bare, delivered = sorted((p for p in prompts if "<report" in p), key=lambda p: "[1]" in p)
    assert ("[1]" in bare, "[1]" in delivered) == (False, True)
    assert (" red" in bare.split("</report>")[0]) != (" red" in delivered.split("</report>")[0])

    prompts.clear()
    assert benchmark.run("--steps", "marks", "citations") == table
    assert not prompts
    (benchmark.folder / "peer" / "report.md").write_text("Another report.")
    assert "| quick | – | – |" in benchmark.run("--steps", "table")


def test_a_planted_figure_is_stopped_though_the_model_approves(benchmark, model):
    write_run(benchmark.folder / "quick", FACT, model, 200)
    block = Block(id="b", rows=((Sentence(id="c", text=FACT, evidence=("e",)),),))
    report = Report(
        **dict.fromkeys(["run_id", "question", "language", "date", "title"], ""),
        status="complete",
        sections=(Section(id="S1", title="", blocks=(block,)),),
        evidence=(Evidence(id="e", source="s", start=0, end=len(FACT), quote=FACT),),
        sources=(Source(id="s", uri="", title="", sha256=""),),
    )
    (benchmark.folder / "quick" / "report.json").write_text(report.model_dump_json(), "utf-8")
    model.script["*"] = lambda call: filled(call.schema)
    assert "| 1 of 1 (100%) | 0 of 1 (0%) |" in benchmark.run("--steps", "planted")


def test_sounding_runs_through_the_proxy_and_its_record_is_read(benchmark, model):
    table = benchmark.run("--systems", "quick", "--steps", "run", "rejections")
    folder = benchmark.folder / "quick"
    assert json.loads((folder / "report.json").read_bytes())["sources"]
    assert list(find_statements((folder / "report.md").read_text("utf-8")))
    assert (folder / "rejections.json").exists()
    assert re.search(rf"\| quick \| – \| – \| \d+ \| {len(model.calls)} \|", table)

import json
import os
from pathlib import Path

import docx
import pytest

from sounding.cli.main import main
from tests.corpus import DOCUMENTS, QUESTION
from tests.runs import statuses
from tests.scripted import Response


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return call


@pytest.fixture
def research(cli, model, docs):
    return lambda *more, question=QUESTION: cli(
        "research", question, "--docs", docs, "--depth", "quick", *more
    )


def test_research_runs_resume_and_replay(cli, research, model, tmp_path, monkeypatch):
    code, out, err = research("--run-id", "bridge", "--out", tmp_path / "out")
    assert code == 0 and out == (tmp_path / "out" / "report.md").read_text("utf-8")
    assert "Searching (" in err and "T1 done" in err and "model calls" in err
    record = json.loads((tmp_path / "out" / "report.json").read_text("utf-8"))
    assert (record["run_id"], record["usage"]["calls"]) == ("bridge", len(model.calls))
    listed = {query for task in record["tasks"] for query in task["queries"]}
    assert listed and listed <= set(record["searches"]) and record["seconds"] > 0
    assert cli("runs")[1].split()[:2] == ["bridge", "complete"]
    code, _, err = research("--run-id", "bridge")
    assert code == 2 and "is in use" in err
    for name in model.env:
        monkeypatch.delenv(name)
    assert cli("resume", "bridge")[:2] == (0, out)
    assert cli("replay", "bridge", "--out", tmp_path / "again")[0] == 0
    for name in ("report.md", "report.html", "report.json"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "out" / name).read_bytes()


def test_out_is_refused_before_anything_is_spent(research, model, tmp_path):
    (tmp_path / "report.md").write_text("My own report")
    code, _, err = research("--out", tmp_path)
    assert (code, model.calls) == (2, [])
    assert "report.md will not be replaced" in err
    assert (tmp_path / "report.md").read_text() == "My own report"


def test_a_clean_copy_is_made_from_a_finished_run(cli, research, docs, tmp_path):
    out = tmp_path / "out"
    assert research("--run-id", "bridge", "--out", out)[0] == 0
    assert not any(str(docs) in file.read_text("utf-8") for file in out.iterdir())
    assert cli("resume", "bridge", "--format", "docx", "--citation-style", "apa")[0] == 0
    assert "n.d.)" in " ".join(each.text for each in docx.Document(out / "report.docx").paragraphs)


def test_each_status_has_its_exit_code(cli, research, model):
    code, _, err = research("--max-tokens", 100, "--run-id", "short")
    assert code == 3 and "sounding resume short" in err
    assert Path(os.environ["SOUNDING_HOME"], "reports", "short", "report.html").exists()
    assert cli("resume", "short", "--max-tokens", 300_000)[0] == 0
    assert cli("follow-up", "short", "And the lorries?", "--run-id", "more")[0] == 0
    page = Path(os.environ["SOUNDING_HOME"], "reports", "more", "report.html").read_text("utf-8")
    assert 'href="../short/report.html"' in page
    assert research(question="Who invented tungsten lamps?")[0] == 4
    model.script["*"] = lambda call: Response(401, "Incorrect API key")
    code, out, err = research("--run-id", "keyless")
    assert (code, out, err.count("sounding: ")) == (1, "", 1)
    assert "refused the key" in err and "sounding resume keyless" in err
    assert cli("replay", "keyless", "--out", "unused")[0] == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["research", "", "--docs", "docs"], "question is empty"),
        (["research", " ?\n", "--docs", "docs"], "question is empty"),
        (["research", "x" * 20_001, "--docs", "docs"], "longer than"),
        (["research", "Why?", "--docs", "missing"], "no file or folder"),
        (["research", "Why?", "--docs", ""], "empty path"),
        (["research", "Why?", "--docs", "empty"], "empty"),
        (["research", "Why?", "--docs", "broken"], "broken"),
        (["research", "Why?", "--no-web"], "nothing to research in"),
        (["research", "Why?", "--docs", "docs", "--run-id", "../up"], "Invalid run id"),
        (["research", "Why?", "--docs", "docs", "--out", "docs/garden.md/x"], "Cannot write"),
        (["research", "Why?", "--docs", "docs", "--format", "odt"], "Unknown format"),
        (["research", "Why?", "--docs", "docs", "--max-tokens", "-1"], "max_tokens"),
        (["research", "Why?", "--docs", "docs", "--max-minutes", "nan"], "max_minutes"),
        (["research", "Why?", "--docs", "docs", "--max-cost", "1"], "needs a price"),
        (["research", "Why?", "--docs", "docs", "--limit", "max_units=x"], "max_units"),
        (["research", "Why?", "--docs", "docs", "--role-model", "cook=x"], "cook"),
        (["research", "Why?", "--docs", "docs", "--since", "soon"], "soon"),
        (["research", "Why?", "--docs", "docs", "--mcp", "docs/garden.md"], "MCP servers"),
        (["resume", "nobody"], "no run nobody"),
        (["replay", "nobody", "--out", "out"], "no run nobody"),
        (["follow-up", "nobody", "Why?"], "no run nobody"),
        (["read", "missing.md"], "missing.md"),
        (["search", "--docs", "missing", "bridge"], "missing"),
        (["search", "--docs", "docs", " "], "query is empty"),
        (["search", "--docs", "docs", "--queries", "missing.jsonl"], "missing.jsonl"),
    ],
    ids=lambda value: " ".join(value)[-40:] if isinstance(value, list) else "",
)
def test_bad_input(cli, model, docs, monkeypatch, arguments, words):
    monkeypatch.chdir(docs.parent)
    for name in ("empty", "broken"):
        Path(name).mkdir()
    Path("broken/broken.pdf").write_bytes(b"%PDF-1.7\nnot really")
    code, out, err = cli(*arguments)
    assert (code, out, err.count("sounding: ")) == (2, "", 1)
    assert words in err.splitlines()[-1]
    assert not statuses()


def test_read_and_search(cli, docs, tmp_path):
    assert "1,200,000 crowns" in cli("read", docs / "finance.txt")[1]
    (tmp_path / "queries.jsonl").write_text('{"id": 7, "text": "pruning roses"}\n')
    row = json.loads(cli("search", "--docs", docs, "--queries", tmp_path / "queries.jsonl")[1])
    assert row["id"] == 7 and row["hits"][0]["uri"].endswith("garden.md")
    assert row["hits"][0]["quote"].splitlines()[-1] in DOCUMENTS["garden.md"]

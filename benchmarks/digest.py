"""The digest that a run with no key makes: its facts, its refusals, and its stray quotations.

python -m benchmarks.digest run QUESTIONS.jsonl DATA POSTGRESQL_MANUAL OUT
python -m benchmarks.digest judge OUT

`run` uses no key, and keeps what OUT already holds. `judge` asks the model that OPENAI_BASE_URL,
OPENAI_API_KEY and SOUNDING_MODEL name. It sees each question and its quotations in a shuffled
order, with neither the digest's headings nor the expected facts.
"""

import argparse
import json
import os
import random
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median
from typing import Any

from pydantic import BaseModel

import sounding
from benchmarks.quality.asking import ask_each
from benchmarks.quality.proxy import Endpoint
from sounding.domain.policy import Policy
from sounding.evaluation.scoring.facts import baseline, matched, score_facts
from sounding.evaluation.tasks import Task
from sounding.tools.index import Index

Row = dict[str, Any]
_WORDS = 900
_TASK = """Each item has a question and numbered quotations from documents. List the numbers of \
the quotations that are off the point. A quotation is on the point if it answers some part of the \
question, wholly or in part, or explains or illustrates such an answer. It is off the point if it \
is about something else, or is on the general subject but helps to answer no part. Judge each \
quotation by itself, and do not count it off for repeating another."""


class Strays(BaseModel):
    off_the_point: list[int]


def read_lines(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def find_folders(data: Path, manual: Path, out: Path) -> dict[str, Path]:
    articles = write_articles(data / "retrieval/xquad-en/corpus.jsonl", out / "wikipedia")
    return {"peps": data / "peps", "postgresql": manual, "wikipedia": articles}


def write_articles(corpus: Path, folder: Path) -> Path:
    """XQuAD's paragraphs, as a file for each Wikipedia article."""
    articles = defaultdict(list)
    for row in read_lines(corpus):
        articles[row["title"]].append(row["text"])
    folder.mkdir(exist_ok=True)
    for title, paragraphs in articles.items():
        (folder / f"{title}.md").write_text("\n\n".join([f"# {title}", *paragraphs]), "utf-8")
    return folder


def measure(question: Row, folder: Path, index: Index, out: Path) -> Row:
    wall, cpu = time.monotonic(), time.process_time()
    result = sounding.research(question["prompt"], docs=[folder], depth="quick", model="local")
    times = {"wall": time.monotonic() - wall, "cpu": time.process_time() - cpu}
    if not (report := result.report):
        print(f"{question['id']} failed, and counts as refused: {result.error}")
        texts = baseline(index, question["prompt"], _WORDS, Policy())
        facts = Task(id=question["id"], prompt=question["prompt"], facts=question["facts"]).facts
        scores = {"fact_recall": 0, "baseline_recall": mean(matched(facts, texts) or [0])}
        return question | times | scores | {"quotations": [], "status": result.status, "words": 0}
    (out / f"{question['id']}.md").write_text(result.markdown, "utf-8")
    titles = {source.id: source.title for source in report.sources}
    cited = {
        each.id: {"source": titles[each.source], "text": each.quote} for each in report.evidence
    }
    quoted = {
        name: [
            cited[id_]
            for s in report.sections
            if (s.id == "summary") == is_summary
            for id_ in s.evidence
        ]
        for name, is_summary in (("summary", True), ("quotations", False))
    }
    task = Task(id=question["id"], prompt=question["prompt"], facts=question["facts"])
    scores = score_facts(task, report, index, Policy()).metrics if task.facts else {}
    words = len(result.markdown.split())
    return question | times | quoted | scores | {"status": result.status, "words": words}


def run(questions: Path, data: Path, manual: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    folders = find_folders(data, manual, out)
    indexes = {name: Index([folder]) for name, folder in folders.items()}
    for question in read_lines(questions):
        if not (file := out / f"{question['id']}.json").exists():
            index = indexes[question["documents"]]
            index.update()
            row = measure(question, folders[question["documents"]], index, out)
            file.write_text(json.dumps(row, ensure_ascii=False), "utf-8")
    rows = read_rows(out)
    for name, group in group_answerable(rows).items():
        recall, plain = (mean(r[key] for r in group) for key in ("fact_recall", "baseline_recall"))
        print(
            f"{name} ({len(group)}): recall {recall:.2f}, BM25 {plain:.2f}, "
            f"refused {sum(not r['quotations'] for r in group)}, "
            f"words {mean(r['words'] for r in group):.0f} (most {max(r['words'] for r in group)}), "
            f"median wall {median(r['wall'] for r in group):.1f} s, "
            f"CPU {median(r['cpu'] for r in group):.1f} s (most {max(r['cpu'] for r in group):.1f})"
        )
    answered = [bool(row["quotations"]) for row in rows if not row["facts"]]
    print(f"Unanswerable questions answered: {sum(answered)} of {len(answered)}")


def judge(out: Path) -> None:
    rows = [row for row in read_rows(out) if row["facts"] and row["quotations"]]
    items = []
    for row in rows:
        row["shown"] = [(kind, each) for kind in ("summary", "quotations") for each in row[kind]]
        random.Random(row["id"]).shuffle(row["shown"])
        numbered = [{"number": n, **each} for n, (_, each) in enumerate(row["shown"], 1)]
        items.append({"question": row["prompt"], "quotations": numbered})
    url, key = os.environ.get("OPENAI_BASE_URL"), os.environ["OPENAI_API_KEY"]
    model = Endpoint(url or "https://api.openai.com/v1", os.environ["SOUNDING_MODEL"], key)
    for row, strays in zip(rows, ask_each(model, _TASK, items, Strays, 6), strict=True):
        row["off"] = [s for n, s in enumerate(row["shown"], 1) if n in strays.off_the_point]
    strays_by_id = json.dumps({row["id"]: row["off"] for row in rows}, ensure_ascii=False, indent=1)
    (out / "off-the-point.txt").write_text(strays_by_id, "utf-8")
    for name, group in group_answerable(rows).items():
        for kind in ("quotations", "summary"):
            off = sum(each == kind for row in group for each, _ in row["off"])
            count = sum(len(row[kind]) for row in group)
            print(f"{name}, {kind}: {off} of {count} off the point ({off / max(count, 1):.0%})")


def read_rows(out: Path) -> list[Row]:
    return [json.loads(file.read_text("utf-8")) for file in sorted(out.glob("*.json"))]


def group_answerable(rows: list[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in (row for row in rows if row["facts"]):
        for name in ("all", row["language"], f"{row['documents']} in {row['language']}"):
            groups[name].append(row)
    return dict(sorted(groups.items()))


def run_command(description: str | None, paths: dict[Callable[..., None], tuple[str, ...]]) -> None:
    """Call the function that the command line names, with the paths that it takes."""
    parser = argparse.ArgumentParser(description=description)
    commands = parser.add_subparsers(required=True)
    for command, names in paths.items():
        each = commands.add_parser(command.__name__)
        each.set_defaults(command=command)
        for name in names:
            each.add_argument(name, type=Path)
    args = vars(parser.parse_args())
    args.pop("command")(**args)


if __name__ == "__main__":
    run_command(__doc__, {run: ("questions", "data", "manual", "out"), judge: ("out",)})

"""How many of a question's facts reach the Researchers under the strong profile.

A fact that no Researcher is shown cannot be in the report, so this is the ceiling on fact recall.
The model is scripted, and knows nothing but the question and what it is shown.

python -m benchmarks.coverage QUESTIONS.jsonl FOLDER [--limit NAME=N ...]
"""

import argparse
import os
import re
import tempfile
from pathlib import Path
from statistics import mean

import sounding
from sounding.evaluation.scoring.facts import matched
from sounding.evaluation.tasks import Task, read_tasks
from sounding.tools.language import language_of
from tests.scripted import Call, Model, filled, outline, plan, scripted_model, task


def clauses(question: str) -> list[str]:
    """Each part of a question. The later ones lean on the first, so they repeat it."""
    first, *rest = re.split(r"[,:] (?:and )?", question.rstrip("?"))
    return [first, *(f"{each} ({first})" for each in rest)]


def planner(call: Call) -> dict:
    asked = call.user.partition("The roadmap:")[2]
    return plan(*(task(each, each) for each in clauses(call.question) if f"{each}\n" not in asked))


def by_clause(call: Call) -> dict:
    return outline(*clauses(call.question))


def by_source(call: Call) -> dict:
    titles = dict.fromkeys(each["source"] for each, _ in call.elements("passage"))
    return outline(*list(titles)[:4])


def researcher_plan(call: Call) -> dict:
    wishes = {
        "queries": [{"source": "docs", "text": call.assignment[1]}],
        "read_whole": list(call.passages)[:2],
    }
    return filled(call.schema) | wishes


def share_shown(model: Model, question: Task, folder: Path, limits: dict[str, str]) -> float:
    model.calls.clear()
    sounding.research(question.prompt, docs=[folder], depth="quick", limits=limits)
    shown = [text for call in model.of("researcher") for text in call.passages.values()]
    return mean(matched(question.facts, shown))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", action="append", default=[], metavar="NAME=N")
    args = parser.parse_args()
    limits = dict(each.split("=") for each in args.limit)
    questions = [each for each in read_tasks(args.questions) if language_of(each.prompt) == "en"]
    with tempfile.TemporaryDirectory() as home, scripted_model() as model:
        os.environ.update(model.env, SOUNDING_HOME=home)
        model.script |= {"planner": planner, "researcher_plan": researcher_plan}
        for spec_writer in (by_clause, by_source):
            model.script["spec_writer"] = spec_writer
            shares = [share_shown(model, each, args.folder, limits) for each in questions]
            each = " ".join(f"{share:.2f}" for share in shares)
            print(f"{spec_writer.__name__}: {mean(shares):.3f} ({each})")


if __name__ == "__main__":
    main()

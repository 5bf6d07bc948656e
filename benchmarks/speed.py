"""Sounding's own time, memory and storage at each depth, with a model that answers at once.

The model is scripted to use every ceiling of the depth. Nothing here measures quality or tokens.

python -m benchmarks.speed [--docs FOLDER] [--depth DEPTH ...]
"""

import argparse
import random
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from itertools import accumulate, takewhile
from pathlib import Path
from statistics import median
from typing import get_args

from benchmarks import process
from sounding.domain.settings import Depth, Limits, Settings
from tests.graph.models import directive, orders
from tests.scripted import Call, Model, action, line, outline, paragraph, plan, scripted_model, task

QUESTION = "What does Python's standard library offer for threads, sockets, files and logging?"
MANUAL = Path("/usr/share/doc/python3/html/_sources/library")
MOST_CHECKPOINT_MB = 25
_SOUNDING = (sys.executable, "-m", "sounding")
_SENTENCE = re.compile(r"(?<![^.\n] )\b[A-Z][\w ,()'-]{50,240}\.(?!\S)")
_NOTE = "The passages say how the main calls behave, and less about their limits under load. " * 3


def use_every_ceiling(model: Model, limits: Limits, words: list[str]) -> None:
    """No search is ever satisfied, every unit has its full length, and every section is edited."""

    def queries(call: Call, count: int, seed: object = "") -> list[str]:
        draw = random.Random(f"{seed}{call.user}")
        return [" ".join(draw.sample(words, 3)) for _ in range(count)]

    def planner(call: Call) -> dict:
        drawn = (
            queries(call, limits.queries_per_round, n) for n in range(limits.tasks_per_iteration)
        )
        return plan(*(task(f"Look into {texts[0]}", *texts) for texts in drawn))

    def select(call: Call) -> dict:
        more = [
            {"source": "docs", "text": text} for text in queries(call, limits.queries_per_round)
        ]
        return {"keep": [*call.passages], "summary": _NOTE, "covered": False, "next_queries": more}

    def look(call: Call) -> dict:
        return {
            **call.default(),
            "actions": [action("search", "docs", q) for q in queries(call, 6)],
        }

    def write(call: Call) -> dict:
        texts = {name: " ".join(text.split()) for name, text in call.passages.items()}
        lines = [line(s, name) for name, text in texts.items() for s in _SENTENCE.findall(text)]
        lengths = accumulate(len(each["text"].split()) for each in lines)
        lines = lines[: len([*takewhile(lambda n: n <= limits.words_per_unit, lengths)])]
        blocks = [paragraph(*lines[at : at + 4]) for at in range(0, len(lines), 4)]
        return {"blocks": blocks, "unanswered": [], "conflicts": []}

    def direct(call: Call) -> dict:
        openings = (each for each, _ in call.elements("block") if "section" in each)
        return orders(*(directive(each["section"].split()[0], each["id"]) for each in openings))

    titles = random.Random(0).sample(words, limits.max_units)
    model.script |= {
        "planner": planner,
        "search_select": select,
        "rubric_refresh": lambda call: {"gaps": ["Limits under load."], "conflicts": []},
        "spec_writer": lambda call: outline(*titles),
        "researcher_plan": look,
        "researcher": write,
        "global_editor": direct,
    }


def stored_megabytes(file: Path) -> tuple[float, float]:
    """Whole pages, indexes included: those of the checkpoint tables, and all the others."""
    query = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) GROUP BY 1"
    with closing(sqlite3.connect(file)) as database:
        sizes = dict(database.execute(query).fetchall())
    return (sizes.pop("checkpoints") + sizes.pop("writes")) / 1e6, sum(sizes.values()) / 1e6


def measure(depth: Depth, docs: Path, words: list[str], env: dict[str, str], home: Path) -> bool:
    with scripted_model() as model:
        use_every_ceiling(model, Settings(depth=depth).ceilings(), words)
        command = [*_SOUNDING, "research", QUESTION, "--docs", docs, "--depth", depth]
        run = process.run(command, env | model.env, home)
    checkpoints, store = stored_megabytes(home / "runs.sqlite")
    for file in home.glob("runs.sqlite*"):
        file.unlink()
    print(
        f"{depth}: {len(model.calls)} calls, {len(run.output.split()):,} words, "
        f"{run.cpu_seconds:.0f} s of CPU, peak {run.total_bytes / 1e6:.0f} MB, "
        f"checkpoints {checkpoints:.1f} MB, store {store:.1f} MB",
        flush=True,
    )
    return checkpoints < MOST_CHECKPOINT_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docs", type=Path, default=MANUAL, help="a folder of English text files")
    parser.add_argument("--depth", nargs="+", choices=get_args(Depth), default=get_args(Depth))
    args = parser.parse_args()
    if not (docs := args.docs.absolute()).is_dir():
        parser.error(f"{docs} is missing. Install Debian's python3-doc, or give --docs.")
    text = " ".join(file.read_text("utf-8") for file in sorted(docs.iterdir()) if file.is_file())
    words = sorted(set(re.findall(r" ([a-z]{7,12}) ", text)))
    with tempfile.TemporaryDirectory() as name:
        home, env = Path(name), {"SOUNDING_HOME": name, "PYTHONPATH": str(process.ROOT)}
        helps = [process.run([*_SOUNDING, "--help"], env, home).cpu_seconds for _ in range(5)]
        print(f"--help: {median(helps):.2f} s of CPU", flush=True)
        process.run([*_SOUNDING, "search", "threads", "--docs", docs], env, home)  # makes the index
        results = [measure(depth, docs, words, env, home) for depth in args.depth]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())

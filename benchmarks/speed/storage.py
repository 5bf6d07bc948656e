"""The size of a deep run's checkpoints and store, as the run grows."""

import random
import re
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed import process
from benchmarks.speed.own_script import Sounding, section
from benchmarks.speed.race import SOUNDING, model_env, sounding_env
from benchmarks.speed.workload import QUESTION, SUBTOPICS, Subtopic
from benchmarks.speed.world import Body, world
from tests.scripted import Call, plan, task

SIZES = ((4, 8), (8, 16), (15, 30))
"""The Planner's iterations and the report's units. The last are the ceilings of `deep`."""
_TASKS = 8


@dataclass(frozen=True)
class Size:
    iterations: int
    units: int
    evidence: int
    checkpoint_bytes: int
    store_bytes: int


class _Deep(Sounding):
    """Fills every Planner's slot with queries that no other task has asked."""

    def __init__(self, units: int, words: list[str]) -> None:
        super().__init__()
        self._units, self._words = units, words

    def _texts(self, seed: str) -> list[str]:
        draw = random.Random(seed)
        return [" ".join(draw.sample(self._words, 3)) for _ in range(3)]

    def queries(self, call: Call, subtopic: Subtopic, round_: int) -> list[Body]:
        return [{"source": "docs", "text": text} for text in self._texts(call.user)]

    def planner(self, call: Call) -> Body:
        drawn = [self._texts(f"{number} {call.user}") for number in range(_TASKS)]
        return plan(*(task(f"Look into {texts[0]}", *texts) for texts in drawn))

    def spec_writer(self, call: Call) -> Body:
        titles = random.Random(0).sample(self._words, self._units)
        return {"sections": [section(SUBTOPICS[n % 4], title) for n, title in enumerate(titles)]}

    spec_judge = spec_writer


def measure(manual: Path, iterations: int, units: int, count: Callable[[str], int]) -> Size:
    docs = manual / "_sources" / "library"
    text = " ".join(file.read_text("utf-8") for file in sorted(docs.iterdir()))
    script = _Deep(units, sorted(set(re.findall(r" ([a-z]{7,12}) ", text))))
    options = ["--docs", str(docs), "--depth", "deep", "--yes", "--out", "out"]
    options += ["--limit", f"planner_iterations={iterations}"]
    with tempfile.TemporaryDirectory() as name, world(manual, script, count, waits=False) as served:
        folder = Path(name)
        env = model_env(served) | sounding_env(folder)
        process.run([*SOUNDING, "research", QUESTION, *options], env, folder)
        with closing(sqlite3.connect(folder / "home" / "runs.sqlite")) as database:
            evidence = _evidence(database)
            return Size(iterations, units, evidence, *_bytes(database))


def _evidence(database: sqlite3.Connection) -> int:
    """How many different passages the stored events hold as evidence."""
    query = """
        SELECT count(DISTINCT event.value ->> '$.found.evidence.id')
        FROM store, json_each(CAST(store.value AS TEXT) ->> '$.json', '$.events') AS event
        WHERE event.value ->> '$.kind' = 'evidence'
    """
    return int(database.execute(query).fetchone()[0])


def _bytes(database: sqlite3.Connection) -> tuple[int, int]:
    """Whole pages, indexes included: those of the checkpoint tables, and all the others."""
    query = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) GROUP BY 1"
    sizes = dict(database.execute(query).fetchall())
    checkpoints = sizes.pop("checkpoints") + sizes.pop("writes")
    return checkpoints, sum(sizes.values())

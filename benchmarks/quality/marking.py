"""Blind marking of the reports on one question, in both orders. Code does the arithmetic."""

import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from string import ascii_uppercase
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, Field

from benchmarks.quality.asking import ask
from benchmarks.quality.markers import strip_citations
from benchmarks.quality.proxy import Endpoint
from benchmarks.quality.results import PEER, Run
from sounding.domain.base import digest

T = TypeVar("T")
WEIGHTS = {
    "comprehensiveness": 0.30,
    "insight": 0.32,
    "instruction_following": 0.20,
    "readability": 0.18,
}
_TASK = """You judge research reports that answer the same request, as the expert who made it.

First, from the request alone, write four to six criteria for each dimension, each with a weight:
- comprehensiveness: covering what matters, with the specifics that the reader needs;
- insight: sound analysis, causes, trade-offs and advice that can be acted on;
- instruction_following: answering every part, in the form and language asked for;
- readability: structure, clear prose, and apt use of tables, steps and code.

Then read each report in full. For each, note its strengths and faults, errors of fact included, \
and mark it from 0 to 10 on every criterion, in the criteria's order. Decimals are welcome. 5 is \
adequate, and 10 could not be bettered. Length is no merit, and the reports' order means nothing. \
Last, name the report that you would forward."""
_STRIPPED = " Citation marks and source lists were removed from all reports: do not mark citing."


class ByDimension(BaseModel, Generic[T]):
    comprehensiveness: Annotated[list[T], Field(min_length=4, max_length=6)]
    insight: Annotated[list[T], Field(min_length=4, max_length=6)]
    instruction_following: Annotated[list[T], Field(min_length=4, max_length=6)]
    readability: Annotated[list[T], Field(min_length=4, max_length=6)]


class Criterion(BaseModel):
    criterion: str
    weight: float = Field(gt=0)


class Criteria(ByDimension[Criterion]):
    pass


class Marks(ByDimension[Annotated[float, Field(ge=0, le=10)]]):
    pass


class Assessment(BaseModel):
    report: str = Field(description="Its letter.")
    strengths: str
    faults: str
    marks: Marks


class Marking(BaseModel):
    criteria: Criteria
    reports: list[Assessment]
    forward: str = Field(description="A letter.")


def weigh(criteria: Criteria, marks: Marks) -> dict[str, float]:
    """Each dimension's weighted mean, and their weighted mean as "mark"."""
    scores = {}
    for name in WEIGHTS:
        weights, given = [each.weight for each in getattr(criteria, name)], getattr(marks, name)
        if len(given) != len(weights):
            raise ValueError(f"Give {len(weights)} marks for {name}, one for each criterion.")
        scores[name] = fmean(given, weights)
    return scores | {"mark": fmean(scores.values(), WEIGHTS.values())}


def mark_reports(runs: Sequence[Run], judge: Endpoint) -> None:
    """Mark Sounding's runs on one question beside the peer's. Each run keeps the whole result."""
    question = runs[0].question
    reports = {run.system: run.read_report() for run in (runs[0].peer, *runs)}
    order = random.Random(question.prompt).sample(sorted(reports), len(reports))
    stripped = {system: strip_citations(reports[system]) for system in order}
    delivered = {system: reports[system] for system in reversed(order)}
    with ThreadPoolExecutor() as pool:
        rounds = [
            pool.submit(_mark_round, judge, task, question.prompt, shown)
            for task, shown in ((_TASK + _STRIPPED, stripped), (_TASK, delivered))
        ]
    result = {"peer_report": digest(reports[PEER]), "rounds": [each.result() for each in rounds]}
    for run in runs:
        run.save("marks", {"judge": judge.model, **result})


def load_rounds(run: Run) -> list[dict[str, Any]]:
    """The run's two rounds, or none if it has not been marked beside the peer's present report."""
    marks = run.load("marks")
    current = marks and run.peer.is_finished and digest(run.peer.read_report())
    return marks["rounds"] if current and current == marks["peer_report"] else []


def _mark_round(
    judge: Endpoint, task: str, request: str, reports: dict[str, str]
) -> dict[str, Any]:
    systems = dict(zip(ascii_uppercase, reports, strict=False))
    material = f"<request>\n{request}\n</request>"
    for letter, system in systems.items():
        material += f'\n\n<report letter="{letter}">\n{reports[system]}\n</report>'

    def score(marking: Marking) -> dict[str, dict[str, float]]:
        if sorted(each.report for each in marking.reports) != list(systems):
            raise ValueError(f"Assess each of these reports once: {', '.join(systems)}.")
        return {systems[e.report]: weigh(marking.criteria, e.marks) for e in marking.reports}

    marking = ask(judge, task, material, Marking, score)
    return {"letters": systems, "scores": score(marking), "reply": marking.model_dump()}

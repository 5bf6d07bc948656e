"""The Verifier's misses: false claims planted among a report's true ones."""

import asyncio
import random
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field

from benchmarks.quality.asking import ask_each
from benchmarks.quality.proxy import Endpoint
from benchmarks.quality.results import Run
from sounding.domain.figures import check_figures
from sounding.domain.report import Report
from sounding.models.judge import judge_claims

Kind = Literal["subject", "direction", "scope", "unit"]
_TASK = """You make test cases for a fact checker. Change each claim as little as possible, so \
that it stays fluent and plausible, keeps its language, and is plainly wrong by its evidence. Use \
the suggested kind of error where it fits, or else another:
- subject: the fact is given to a different product, setting or actor;
- direction: a comparison, cause, order or effect is reversed;
- scope: a condition is dropped, or "some" or "may" becomes "all" or "always";
- unit: the number stays, and its unit, scale or period changes.
Leave `altered` empty if the claim cannot be understood without the sentences around it."""


class Alteration(BaseModel):
    kind: Kind
    altered: str = Field(description="The whole false claim.")


def plant_claims(run: Run, judge: Endpoint, model: str, count: int) -> None:
    """Put up to `count` false claims, and their originals, through `model` as the Verifier."""
    claims = list(dict(find_claims(Report.model_validate(run.load("report")))).items())
    sample = random.Random(0).sample(claims, min(count, len(claims)))
    items = [
        {"claim": text, "evidence": evidence, "suggested": kind}
        for (text, evidence), kind in zip(sample, cycle(get_args(Kind)))
    ]
    alterations = ask_each(judge, _TASK, items, Alteration, batch=30)
    # A claim and its false twin never share a call, where the contrast would give it away.
    halves: tuple[list[dict[str, Any]], ...] = ([], [])
    for at, ((text, evidence), change) in enumerate(zip(sample, alterations, strict=True)):
        if change.altered.strip() not in ("", text):
            planted = {"text": change.altered, "planted": change.kind, "evidence": evidence}
            halves[at % 2].append(planted)
            halves[1 - at % 2].append({"text": text, "planted": None, "evidence": evidence})

    async def verify_halves() -> list[list[dict[str, Any]]]:
        return await asyncio.gather(*(_verify(h, model, run.question.prompt) for h in halves))

    run.save("planted", [row for half in asyncio.run(verify_halves()) for row in half])


def find_claims(report: Report) -> Iterator[tuple[str, list[str]]]:
    """The facts in running text, each with its evidence and the source's text around that."""
    titles = {source.id: source.title for source in report.sources}
    passages = {}
    for each in report.evidence:
        around = report.context.get(each.id)
        text = f"{around.before}{each.quote}{around.after}" if around else each.quote
        passages[each.id] = f"{titles[each.source]}\n{each.heading}\n{text}"
    for section in report.sections:
        for block in section.blocks:
            for claim in block.sentences if block.kind in ("paragraph", "list", "steps") else ():
                if claim.kind == "fact" and claim.evidence and not claim.arithmetic:
                    yield claim.text, [passages[id_] for id_ in claim.evidence]


async def _verify(
    rows: Sequence[dict[str, Any]], model: str, question: str
) -> list[dict[str, Any]]:
    rows = random.Random(0).sample(rows, len(rows))
    verdicts = await judge_claims([(r["text"], "\n\n".join(r["evidence"])) for r in rows], model)
    results = []
    for row, verdict in zip(rows, verdicts, strict=True):
        missing = check_figures(row["text"], [*row["evidence"], question]).missing
        stopped = bool(missing) or verdict != "supported"
        results.append({"stopped": stopped, "verdict": verdict, "missing_figures": missing, **row})
    return results

"""How a Researcher gathers its evidence: by searching, reading further and calculating."""

import asyncio
from collections.abc import Sequence

from sounding.domain.documents import Document
from sounding.domain.errors import CallError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.rubric import Rubrics
from sounding.domain.spec import Spec, Unit
from sounding.models.schema import Label, Reply
from sounding.researching import views
from sounding.researching.calculation import calculations
from sounding.researching.passages import LabelledPassages, distinct, ranked, within
from sounding.researching.queries import candidates
from sounding.researching.search import Job, Query, search
from sounding.runtime.step import Step
from sounding.tools.library import best_passages
from sounding.tools.passages import passages

_OPENED = 3
_OPENING = 2
_SUBSTANTIAL = 300
"""Characters in a passage that is more than a title or a header."""
_SHORT_PASSAGE = 150
"""In tokens. No source gives more passages than would fill the allowance at this length."""
_ADDED = 2


class Amendment(Reply):
    reason: str
    scope: str
    questions: list[str]
    entities: list[str]


class Preparation(Reply):
    amendment: list[Amendment]
    open_questions: list[str]
    queries: list[Query]
    read_whole: list[Label]
    calculations: list[str]


async def gather(
    step: Step, spec: Spec, unit: Unit, rubrics: Rubrics
) -> tuple[Unit, list[RetrievedEvidence]]:
    """The unit as it now stands, and its evidence: the best first, within its allowance."""
    allowance = step.limits.evidence_tokens
    query = f"{unit.query} {step.brief.translation}"
    pool = await asyncio.to_thread(ranked, (await step.pool()).values(), query)
    shelf = LabelledPassages.of(within(pool, allowance // 4), skim=step.skim(query))
    variables = {
        "assignment": views.unit(unit),
        "passages": shelf.items,
        "queries": step.limits.queries_per_round * bool(step.limits.researcher_rounds),
    }
    choices = {**shelf.choices, "sources": list(step.brief.sources)}
    try:
        plan = await step.ask(
            "researcher", "researcher_plan", Preparation, variables, choices=choices
        )
    except CallError as error:
        step.record_failure(step.printable(unit.title), error)
        plan = Preparation(
            amendment=[], open_questions=[], queries=[], read_whole=[], calculations=[]
        )
    if plan.amendment:
        unit = _amended(step, spec, unit, plan.amendment[0])
        pool = await asyncio.to_thread(
            ranked, pool, query := f"{unit.query} {step.brief.translation}"
        )
    found, opened = await asyncio.gather(
        _searched(step, unit, plan, rubrics), _opened(step, shelf.chosen(plan.read_whole), query)
    )
    core = distinct([*within(found, allowance // 3), *within(pool, allowance // 2)])
    if step.session.run.is_lean:
        opened = distinct([*core, *opened])[len(core) :]
    wanted = distinct([*core, *within(opened, allowance // 3), *found])
    if len(evidence := within(wanted, allowance)) == len(wanted):
        evidence = within(distinct([*wanted, *await _neighbours(step, core), *pool]), allowance)
    computed = await calculations(step.at("calculate"), plan.calculations, evidence)
    return unit, computed + evidence


async def _searched(
    step: Step, unit: Unit, plan: Preparation, rubrics: Rubrics
) -> Sequence[RetrievedEvidence]:
    if not (plan.queries and step.limits.researcher_rounds):
        return ()
    job = Job(
        goal=" ".join([f"{unit.title}:", *(plan.open_questions or unit.questions)]),
        rounds=step.limits.researcher_rounds,
        queries=tuple((query.source, query.text) for query in plan.queries),
        rubrics=rubrics,
        selects=step.limits.researcher_rounds > 1,
    )
    outcome = await search(step.at("search"), job)
    if outcome.failure:
        step.record_failure(step.printable(unit.title), outcome.failure)
    return outcome.evidence


async def _opened(
    step: Step, chosen: Sequence[RetrievedEvidence], query: str
) -> list[RetrievedEvidence]:
    """The passages of the sources that the Researcher asked to read, the best first.

    Each source's opening leads: it often sums the source up in words that no query guesses.
    """
    openings, opened = [], []
    leading, most = _OPENING, step.limits.evidence_tokens // _SHORT_PASSAGE
    if not step.session.run.is_lean:
        leading, most = 0, 500
    for found in list({each.source.id: each for each in chosen}.values())[:_OPENED]:
        document = await step.load(Document, found.document)
        spans = await asyncio.to_thread(best_passages, document, query)
        full = [span for span in spans if span.end - span.start > _SUBSTANTIAL]
        first = sorted(full, key=lambda span: span.start)[:leading]
        openings += candidates(document, found.document, first, beside=found.evidence.id)
        opened += candidates(document, found.document, spans[:most], beside=found.evidence.id)
    return openings + await asyncio.to_thread(ranked, opened, query)


async def _neighbours(step: Step, evidence: Sequence[RetrievedEvidence]) -> list[RetrievedEvidence]:
    """The passages before and after each piece of evidence, under the same heading."""
    documents = {f.document: await step.load(Document, f.document) for f in evidence}
    spans = await asyncio.to_thread(lambda: {key: passages(d) for key, d in documents.items()})
    nearby = []
    for found in evidence:
        cited = found.evidence
        touching = [
            span
            for span in spans[found.document]
            if span.heading == cited.heading
            and (0 <= span.start - cited.end < 4 or 0 <= cited.start - span.end < 4)
        ]
        nearby += candidates(documents[found.document], found.document, touching, beside=cited.id)
    return nearby


def _amended(step: Step, spec: Spec, unit: Unit, proposal: Amendment) -> Unit:
    """One change to the Researcher's own unit, if the spec is still valid with it."""
    amended = Unit(
        id=unit.id, title=unit.title, leads=unit.leads, **proposal.model_dump(exclude={"reason"})
    )
    faults = spec.replacing(amended).faults(len(spec.units))
    if (
        max(
            len(amended.questions) - len(unit.questions), len(amended.entities) - len(unit.entities)
        )
        > _ADDED
    ):
        faults.append(f"it adds more than {_ADDED} questions or entities")
    step.emit(
        "amendment", unit=amended.model_dump(mode="json"), reason=proposal.reason, refused=faults
    )
    return unit if faults else amended

"""Handing a finished run over to one that follows it up, revises it or answers from it."""

from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any

from langgraph.store.base import BaseStore

from sounding.domain.brief import Brief
from sounding.domain.events import Batch, GapFound, NestedSteps, Shortfall
from sounding.domain.report import Gap, Parent, Report
from sounding.domain.run import Kind, Run, checked_question
from sounding.domain.spec import Spec
from sounding.researching.inheritance import Exchange, Inheritance
from sounding.runtime.pool import load_pool
from sounding.storage.record import Record

_NEW_UNITS = 4
_MOST_UNITS = 60
_EXCHANGES = 4


async def inheritance_of(
    store: BaseStore, run: Run, state: Mapping[str, Any]
) -> Inheritance | None:
    """What a run leaves to the next. One that wrote no report passes on what it was left."""
    record = Record(store, run.id)
    report = Report.model_validate(state["report"]) if state.get("report") else None
    if run.kind == "answer" or not (report and report.sections):
        earlier = await record.load(Inheritance, run.inheritance) if run.inheritance else None
        if earlier and report and run.kind == "answer":
            answer = " ".join(claim.text for _, claim in report.claims())
            talk = (*earlier.talk, Exchange(question=run.follow_up, answer=answer))
            return earlier.model_copy(update={"talk": talk[-_EXCHANGES:]})
        return earlier if earlier and earlier.brief else None  # format 1 kept too little
    spec, published = Spec.model_validate(state["spec"]), {s.id: s for s in report.sections}
    sections = {
        unit.id: published[id_]
        for section in spec.sections
        for unit in section.units
        if (id_ := unit.id if len(section.units) > 1 else section.id) in published
    }
    return Inheritance(
        spec=spec,
        sections=sections,
        summary=published.get("summary"),
        evidence=tuple((await load_pool(state["pool"], record.load)).values()),
        judge=report.judge,
        language=report.language,
        parent=Parent(run_id=run.id, title=report.title, folder=run.out),
        brief=Brief.model_validate(state["brief"]),
        published=report.sections,
        limits=(*(Gap(what=text, why="") for text in report.assumptions), *report.gaps),
        gaps=await _gaps_by_unit(record, state, run, report),
        digest=report.digest,
        started=run.started,
    )


async def hand_over(store: BaseStore, source: Run, run: Run, inheritance: Inheritance) -> Run:
    """The run, with its own copy of the inheritance and of the sources' texts."""
    old, new = Record(store, source.id), Record(store, run.id)
    for key in inheritance.documents:
        await new.put(await old.get(key))
    return run.model_copy(update={"inheritance": await new.save(inheritance)})


def continuing(run: Run, earlier: Inheritance, kind: Kind) -> Run:
    """A run whose question is the user's newest words, as one that builds on a report."""
    assert earlier.brief and earlier.parent
    update: dict[str, object] = {"follow_up": run.question, "parent": earlier.parent.run_id}
    if kind == "research":
        room = min(len(earlier.spec.units) + _NEW_UNITS, _MOST_UNITS)
        limits = {**run.settings.limits, "max_units": room}
        update["settings"] = run.settings.model_copy(update={"limits": limits})
        update["question"] = checked_question(f"{earlier.brief.question}\n\n{run.question}")
    elif kind == "revision":  # the Verifier takes the question as given, so it must not hold this
        update["question"] = earlier.brief.question
    return run.model_copy(update={**update, "kind": kind})


async def _gaps_by_unit(
    record: Record, state: Mapping[str, Any], run: Run, report: Report
) -> dict[str, tuple[Shortfall, ...]]:
    """Each unit's open questions and lost work, and under "" the other searches that were lost."""
    standing = {(gap.what, gap.why) for gap in report.gaps if gap.lost}
    gaps: dict[str, tuple[Shortfall, ...]] = {}
    async for event in _gap_events(record, (entry["events"] for entry in state["journal"])):
        gap, (place, unit, *_) = event.gap, f"{event.path}/".split("/")
        # A search may have been made good. A revision carries only those that were not.
        is_made_good = gap.about == "search" and (gap.what, gap.why) not in standing
        is_lost = gap.lost and (run.kind == "revision" or not is_made_good)
        if place == "unit" and (is_lost or gap.about == "question"):
            gaps[unit] = (*gaps.get(unit, ()), gap)
        elif is_lost and gap.about == "search":
            gaps[""] = (*gaps.get("", ()), gap)
    return gaps


async def _gap_events(record: Record, keys: Iterable[str]) -> AsyncIterator[GapFound]:
    for key in keys:
        for event in (await record.load(Batch, key)).events:
            if isinstance(event, GapFound):
                yield event
            elif isinstance(event, NestedSteps):
                async for nested in _gap_events(record, event.batches):
                    yield nested

"""What a run decided, found and spent, topic by topic."""

from collections import defaultdict
from typing import Any

from sounding.api import stored
from sounding.api.audit.calls import list_calls, list_files
from sounding.api.audit.outgoing import list_sent
from sounding.api.audit.record import RunRecord
from sounding.domain import events
from sounding.models.budget import usage_of
from sounding.runtime.state import read_roadmap
from sounding.storage.record import CallUsage


def to_row(event: events.BaseEvent) -> dict[str, Any]:
    """An event as flat JSON: a gap, conflict or directive stands in the row itself."""
    row = event.model_dump(mode="json")
    kind = row.pop("kind")
    return row.pop(kind) | row if kind in ("gap", "conflict", "directive") else row


def account_of(record: RunRecord, status: str) -> dict[str, Any]:
    run, payloads, report = record.run, record.payloads, record.report

    def listed(kind: type[events.BaseEvent], payload: str = "") -> list[dict[str, Any]]:
        """Events of a kind, with the payload that they name in the place of its hash."""
        rows = map(to_row, record.of(kind))
        return [row | {payload: payloads.get(row[payload])} if payload else row for row in rows]

    calls = list_calls(record)
    return {
        "run_id": run.id,
        "status": status,
        "question": run.question,
        "started": run.started,
        "kind": run.kind,
        "parent": run.parent,
        "asked_of_parent": run.follow_up,
        "imported": stored.IMPORTED in run.supplied,
        "settings": run.settings.model_dump(mode="json"),
        "damage": record.damage,
        "brief": record.state.get("brief"),
        "steps": [{"step": e["step"], "summary": e["summary"]} for e in record.journal],
        "roadmaps": [
            {**row, "roadmap": [*row["roadmap"]["tasks"].values()] if row["roadmap"] else []}
            for row in listed(events.RoadmapChanged, "roadmap")
        ],
        "gate": listed(events.TaskReviewed),
        "tasks": list(tasks_of(record).values()),
        "queries": listed(events.QueryRun),
        "sent": list_sent(record),
        "held": listed(events.QueryHeld),
        "sources": _sources(record),
        "files": list_files(record),
        "specs": listed(events.SpecWritten, "spec"),
        "findings": listed(events.SpecCriticised),
        "reviews": listed(events.PlanReviewed),
        "rubrics": listed(events.RubricsWritten, "rubrics"),
        "amendments": listed(events.UnitAmended),
        "conflicts": listed(events.ConflictFound),
        "directives": listed(events.DirectiveGiven),
        "edits": listed(events.SectionEdited),
        "verdicts": listed(events.ClaimJudged),
        "claims": [
            claim.model_dump(mode="json", include={"id", "text", "premises", "arithmetic"})
            | {"section": section.id, "verdict": claim.verdict}
            for section, claim in (report.claims() if report else ())
        ],
        "gaps": _gaps(record),
        "calls": calls,
        "failed_calls": [call for call in calls if call["error"]],
        "roles": _roles(record),
        "usage": usage_of(call.spent for call in record.calls.values()).model_dump(),
    }


def tasks_of(record: RunRecord) -> dict[str, dict[str, Any]]:
    """Every task as it now stands. One may have ended since the roadmap was last stored."""
    ended = {event.task.id: event.task for event in record.of(events.TaskEnded)}
    tasks = read_roadmap(record.state).tasks | ended
    return {id_: task.model_dump(mode="json") for id_, task in tasks.items()}


def _gaps(record: RunRecord) -> list[dict[str, Any]]:
    """The limits that the report prints, then every other gap that the run met."""
    printed = record.report.gaps if record.report else ()
    gaps = {(gap.what, gap.why): gap.model_dump() | {"printed": True} for gap in printed}
    for row in map(to_row, record.of(events.GapFound)):
        key = (row["what"], row["why"])
        gaps[key] = {"printed": False} | row | gaps.get(key, {})
    return list(gaps.values())


def _sources(record: RunRecord) -> list[dict[str, Any]]:
    cited = {source.id for source in record.report.sources} if record.report else set()
    sources: dict[str, dict[str, Any]] = {}
    for found in record.pool.values():
        fresh = {**found.source.model_dump(mode="json"), "evidence": 0}
        source = sources.setdefault(found.source.id, fresh | {"cited": found.source.id in cited})
        source["evidence"] += 1
    return list(sources.values())


def _roles(record: RunRecord) -> dict[str, dict[str, Any]]:
    """What each role and each source has used, failed attempts included."""
    spent: dict[str, list[CallUsage]] = defaultdict(list)
    models: dict[str, set[str]] = defaultdict(set)
    for call in record.calls.values():
        if call.spent.calls or call.spent.searches:
            spent[call.actor].append(call.spent)
        if call.spent.calls and call.reply in record.payloads:
            models[call.actor].add(record.payloads[call.reply]["model"])
    return {
        actor: {**usage_of(amounts).model_dump(), "models": sorted(models[actor])}
        for actor, amounts in sorted(spent.items())
    }

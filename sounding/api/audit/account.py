"""What a run decided, found and spent, topic by topic."""

from collections import defaultdict
from typing import Any

from sounding.api import stored
from sounding.api.audit.record import RunRecord
from sounding.domain.events import Event
from sounding.domain.roadmap import Roadmap
from sounding.models.budget import usage_of
from sounding.storage.record import CallUsage


def placed(event: Event) -> dict[str, Any]:
    return {**event.data, "path": event.path, "cause": event.cause}


def account_of(record: RunRecord, status: str) -> dict[str, Any]:
    run, payloads, report = record.run, record.payloads, record.report

    def listed(kind: str, payload: str = "") -> list[dict[str, Any]]:
        """Events of a kind, with the payload that they name in the place of its hash."""
        rows = map(placed, record.of(kind))
        return [row | {payload: payloads.get(row[payload])} if payload else row for row in rows]

    gaps = [gap.model_dump() for gap in report.gaps] if report else listed("gap")
    return {
        "run_id": run.id,
        "status": status,
        "question": run.question,
        "started": run.started,
        "parent": run.parent,
        "imported": stored.IMPORTED in run.supplied,
        "settings": run.settings.model_dump(mode="json"),
        "damage": record.damage,
        "brief": payloads.get(record.state.get("brief", "")),
        "roadmaps": [
            {**row, "roadmap": [*row["roadmap"]["tasks"].values()] if row["roadmap"] else []}
            for row in listed("roadmap", "roadmap")
        ],
        "gate": listed("gate"),
        "tasks": list(tasks_of(record).values()),
        "queries": listed("query"),
        "sources": _sources(record),
        "specs": listed("spec", "spec"),
        "findings": listed("findings"),
        "reviews": listed("review"),
        "rubrics": listed("rubrics", "rubrics"),
        "amendments": listed("amendment"),
        "conflicts": listed("conflict"),
        "directives": listed("directive"),
        "edits": listed("edit"),
        "verdicts": listed("verdict"),
        "claims": [
            {"id": claim.id, "section": section.id, "text": claim.text, "verdict": claim.verdict}
            for section, claim in (report.claims() if report else ())
        ],
        "gaps": gaps,
        "failed_calls": [
            call.model_dump(include={"path", "actor", "error"})
            for call in sorted(record.calls.values(), key=lambda call: call.elapsed)
            if call.error_kind
        ],
        "roles": _roles(record),
        "usage": usage_of(call.spent for call in record.calls.values()).model_dump(),
    }


def tasks_of(record: RunRecord) -> dict[str, dict[str, Any]]:
    """Every task as it now stands. One may have ended since the roadmap was last stored."""
    key = record.state.get("roadmap", "")
    roadmap = record.load(Roadmap, key) if key in record.payloads else Roadmap()
    tasks = {id_: task.model_dump(mode="json") for id_, task in roadmap.tasks.items()}
    return tasks | {event.data["id"]: event.data for event in record.of("task")}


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

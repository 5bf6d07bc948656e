"""Reading format 1. No other module knows it, and reading never changes what is stored.

In format 1 the state named its parts by hash, the journal was a list of hashes, and an event kept
its fields in an untyped `data`. Headers, calls, documents and reports need no upgrade: what format
2 added to them has defaults.
"""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import Any

from sounding.domain.labels import labels
from sounding.domain.report import Report
from sounding.domain.spec import Spec

Json = dict[str, Any]
Get = Callable[[str], Awaitable[Any]]

_PARTS = ("brief", "roadmap", "spec", "rubrics", "report")
_KEPT = ("run_id", "status", "markdown", "request", "messages")
_WRAPPED = {"evidence": "found", **{k: k for k in ("task", "directive", "conflict", "gap")}}
"""The kinds of event whose data is now one field."""
_STEP = "format 1"
"""Stands in the journal for the name of a step, which format 1 did not keep."""


def is_format_1(state: Mapping[str, Any]) -> bool:
    return isinstance(state.get("brief"), str)


def began_in_format_1(state: Mapping[str, Any]) -> bool:
    """Whether an upgraded state holds steps that today's code would not take."""
    return any(entry["step"] == _STEP for entry in state.get("journal", ()))


def upgrade_payload(value: Any) -> Any:
    """A batch of events in today's form. Any other payload is returned as it is."""
    if not (isinstance(value, dict) and value.keys() == {"events"}):
        return value
    return {"events": [_upgrade_event(e) if "data" in e else e for e in value["events"]]}


def _upgrade_event(event: Json) -> Json:
    kind, data = event["kind"], event["data"]
    if kind == "steps":
        data = {"batches": data["journal"]}
    elif kind in _WRAPPED:
        data = {_WRAPPED[kind]: data}
    return {**data, "kind": kind, "path": event["path"], "cause": event["cause"]}


def upgrade_reply(actor: str, request: Any, reply: Any) -> Any:
    """A tool's reply in today's form. A "tables" call used to read one file, and store it."""
    if actor == "tables" and isinstance(request, str) and "document" in reply:
        return {"shown": [{"uri": request}], "documents": [reply["document"], *reply["tables"]]}
    return reply


def is_same_sentence(report: Report, verified: str, published: str) -> bool:
    """Format 1 cut the connective off a verified sentence when it dropped the one before it."""
    cut = verified[: -len(published)]
    is_connective = len(cut.split()) <= 3 and cut.endswith((", ", "，", "、", "ut ", "et ", "nd "))
    is_rest = verified[len(cut) :].casefold() == published.casefold()
    return verified == published or (report.format == 1 and is_connective and is_rest)


def state_references(state: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The hashes in a state of format 1, and what each stands for."""
    if is_format_1(state):
        named = {f"the {name}": state.get(name) for name in _PARTS}
        named |= {f"section {id_}": key for id_, key in state.get("sections", {}).items()}
        named |= {f"spec candidate {n}": key for n, key in state.get("candidates", {}).items()}
        yield from ((key, name) for name, key in named.items() if key)


def upgrade_state(state: Json, payloads: Mapping[str, Any]) -> Json:
    """The readable part of a state, with each hash replaced by its payload if that is there."""
    if not is_format_1(state):
        return state
    parts = {name: payloads.get(state.get(name, ""), {}) for name in _PARTS}
    sections = {i: payloads[key] for i, key in state.get("sections", {}).items() if key in payloads}
    if title := state.get("title"):
        sections["title"] = {"id": "title", "title": title, "blocks": []}
    return {
        **{name: state[name] for name in _KEPT if name in state},
        **parts,
        "question": parts["brief"].get("question", ""),
        "sections": sections,
        "journal": upgrade_journal(state.get("journal", ())),
    }


def upgrade_journal(journal: Sequence[Any]) -> list[Any]:
    return [
        {"step": _STEP, "summary": "", "events": entry} if isinstance(entry, str) else entry
        for entry in journal
    ]


async def load_state(state: Json, get: Get) -> Json:
    """A stored state in today's form, with what its events add up to."""
    if not is_format_1(state):
        return state
    payloads = {key: await get(key) for key, _ in state_references(state)}
    events = [each for key in state["journal"] for each in await _load_events(key, get)]
    return upgrade_state(state, payloads) | _collect(events)


async def _load_events(key: str, get: Get) -> list[tuple[str, Json]]:
    """A batch's events and those nested in it, each with the hash of the batch that holds it."""
    events = []
    for event in upgrade_payload(await get(key))["events"]:
        events.append((key, event))
        for nested in event.get("batches", ()):
            events += await _load_events(nested, get)
    return events


def _collect(events: Sequence[tuple[str, Json]]) -> Json:
    def of(kind: str) -> list[Json]:
        return [event for _, event in events if event["kind"] == kind]

    return {
        "pool": list(dict.fromkeys(key for key, event in events if event["kind"] == "evidence")),
        "gaps": [{"about": "other", "over_budget": False, **e["gap"]} for e in of("gap")],
        "conflicts": [event["conflict"] for event in of("conflict")],
        "queries": [{"query": e["query"], "refused": e["refused"]} for e in of("query")],
        "quotations": of("selection"),
        "verdicts": {
            event["claim"]: {name: event[name] for name in ("verdict", "judge") if event[name]}
            for event in of("verdict")
            if event["is_claim"]
        },
    }


async def restart_point(state: Json, get: Get) -> tuple[str, Json]:
    """Where an unfinished run goes on: a node, and the state as if that node had just ended.

    The user's answers stay, and so does a settled plan with the evidence found for it. Sections
    are written again, since today's editors and Verifier expect more of them.
    """
    current = await load_state(state, get)
    brief, request = current["brief"], state["request"]
    batches = {key: await _load_events(key, get) for key in state["journal"]}
    kinds = {key: {event["kind"] for _, event in events} for key, events in batches.items()}
    briefed = [key for key in batches if "brief" in kinds[key]]
    if not briefed:
        return "start", {}
    planned = [*_before_writing(batches)]
    is_settled = state["phase"] == "fine" or "branch:to:rubrics" in state
    has_losses = any(e["gap"]["lost"] for k in planned for _, e in batches[k] if "gap" in e)
    update: Json = {"status": state["status"], "request": request}
    if request.get("kind") == "plan" or state["reviews"] or (is_settled and not has_losses):
        node, journal = "spec_ready" if request else "review", planned
        update |= {name: current[name] for name in ("roadmap", "spec")}
        update |= {name: state[name] for name in ("cycle", "critiques", "reviews")}
        if "branch:to:spec_reviser" in state:
            update["findings"] = state["findings"]
        elif is_settled and state["reviews"]:
            spec = Spec.model_validate(current["spec"])
            titles = [section.title for section in spec.sections]
            titles += [unit.title for unit in spec.units.values()]
            brief = {**brief, "headings": titles}
    elif request or len(briefed) > 1:
        node, journal = "router", [*batches][: [*batches].index(briefed[-1]) + 1]
    else:
        return "start", {}
    update |= _collect([event for key in journal for event in batches[key]])
    return node, update | {
        "brief": {**brief, "labels": labels(brief["language"]) or brief["labels"]},
        "journal": upgrade_journal(journal),
        "has_evidence": bool(update["pool"]),
    }


def _before_writing(batches: Mapping[str, Sequence[tuple[str, Json]]]) -> Iterator[str]:
    for key, events in batches.items():
        if any(event["path"].startswith("unit/") for _, event in events):
            return
        yield key

"""The way from one claim to its passages, their sources, queries, tasks and planning decisions."""

from typing import Any

from sounding.api.audit.account import tasks_of, to_row
from sounding.api.audit.record import RunRecord
from sounding.domain import events
from sounding.domain.errors import InputError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.report import Section, Sentence
from sounding.runtime.state import read_sections, read_spec


def trail_of(record: RunRecord, claim_id: str) -> dict[str, Any]:
    verdicts = [to_row(e) for e in record.of(events.ClaimJudged) if e.claim == claim_id]
    claim = _claim(record, claim_id, verdicts)
    ids, seen = list(claim.pop("evidence")), set[str]()
    inputs_of: dict[str, str] = {}
    passages = []
    for id_ in ids:  # grows by the inputs of each calculation
        if id_ not in seen and (found := record.pool.get(id_)):
            seen.add(id_)
            passages.append({**_passage(record, found), "input_of": inputs_of.get(id_, "")})
            inputs_of |= {name: id_ for name in found.evidence.inputs if name not in ids}
            ids += found.evidence.inputs
    premises = [_claim(record, id_, []) for id_ in claim["premises"] if id_ in _known(record)]
    trail = {"claim": claim, "premises": premises, "verdicts": verdicts, "evidence": passages}
    return {"run_id": record.run.id, "damage": record.damage, **trail}


def _known(record: RunRecord) -> set[str]:
    sections = read_sections(record.state).values()
    return {claim.id for section in sections for claim in section.claims if claim.checked}


def _claim(record: RunRecord, id_: str, verdicts: list[dict[str, Any]]) -> dict[str, Any]:
    def shown(section: str, claim: Sentence, fate: str, why: str = "") -> dict[str, Any]:
        fields = claim.model_dump(
            mode="json", include={"id", "text", "evidence", "premises", "arithmetic"}
        )
        return {**fields, "section": section, "verdict": claim.verdict, "fate": fate, "why": why}

    for section, claim in record.report.claims() if record.report else ():
        if claim.id == id_:
            return shown(section.id, claim, "published")
    home, written, why = _history(record, id_)
    if written:
        why = why or ("it was cut to meet the limit on length" if record.report else "")
        return shown(home, written, "removed" if why else "draft", why)
    if not verdicts:
        run_id = record.run.id
        raise InputError(f"Run {run_id} has no claim {id_!r}. List them: sounding audit {run_id}")
    last = verdicts[-1]
    why = last["fault"] if last["verdict"] == "removed" else ""
    why = why or "it was dropped along with a removed claim that it leaned on"
    claim = Sentence(id=id_, text=last["text"], evidence=last["evidence"])
    return {**shown("", claim, "removed", why), "verdict": last["verdict"]}


def _history(record: RunRecord, id_: str) -> tuple[str, Sentence | None, str]:
    """The section that last held a verified claim, the claim, and why an editor took it out."""

    def holding(section: Section) -> Sentence | None:
        return next((claim for claim in section.claims if claim.id == id_ and claim.checked), None)

    for name, section in read_sections(record.state).items():
        if current := holding(section):
            return name, current, ""
    home, claim, why = "", None, ""
    for event in record.events:
        if not isinstance(event, events.SectionWritten | events.SectionEdited):
            continue
        edit = event if isinstance(event, events.SectionEdited) else None
        if edit and id_ in edit.repeats:
            why = "an earlier section says the same in the same words"
        elif event.section and (held := holding(record.load(Section, event.section))):
            if not (edit and edit.refused):
                home, claim, why = event.id, held, ""
            elif not claim:
                home, claim, why = event.id, held, f"its edit was refused: {edit.refused}"
        elif claim and not why and edit and edit.id == home and edit.section and not edit.refused:
            given = (e.directive for e in record.of(events.DirectiveGiven))
            orders = "; ".join(f"{d.kind}: {d.instruction}" for d in given if d.section == home)
            why = f"the edit at {event.path} took it out ({orders})"
    if claim and not why and home in record.state.get("sections", {}):
        why = "the editors took it out"
    return home, claim, why


def _passage(record: RunRecord, found: RetrievedEvidence) -> dict[str, Any]:
    """A passage, and how the run came to it."""
    via: list[str] = []
    origin = found
    while origin.beside and origin.beside not in via:
        via.append(origin.beside)
        if origin.beside not in record.pool:
            break
        origin = record.pool[origin.beside]
    if origin.beside and not origin.query:
        # It was reached through a passage that was read but not kept.
        same = (f for f in record.pool.values() if f.document == found.document and f.query)
        origin = next(same, origin)
    kept = next(e for e in record.of(events.EvidenceFound) if e.found.evidence == origin.evidence)
    is_inherited = "inherit" in kept.path.split("/")
    query = None if is_inherited else _query(record, origin, kept)
    path = (query or kept).path
    return {
        **found.evidence.model_dump(mode="json"),
        "source": found.source.model_dump(mode="json"),
        "beside": via,
        "kept_at": kept.path,
        "inherited_from": record.run.parent if is_inherited else "",
        "query": to_row(query) if query else {"query": origin.query} if origin.query else None,
        **_decision(record, path),
    }


def _query(
    record: RunRecord, found: RetrievedEvidence, kept: events.EvidenceFound
) -> events.QueryRun | None:
    asked = [event for event in record.of(events.QueryRun) if event.query == found.query]
    asked = [event for event in asked if found.source.uri in event.results] or asked
    nearest = (event for event in asked if f"{event.path}/".startswith(f"{kept.path}/"))
    return next(nearest, asked[0] if asked else None)


def _decision(record: RunRecord, path: str) -> dict[str, Any]:
    """The work that a path belongs to, and the decision that set it going."""
    kind, name, *_ = [*path.split("/"), ""]
    if kind == "task" and (task := tasks_of(record).get(name)):
        versions = record.of(events.RoadmapChanged)
        added = next(e for e in versions if name in record.payloads[e.roadmap]["tasks"])
        reason = added.operations["assessment"]
        return {
            "task": {**task, "kind": "task"},
            "decision": {
                "path": added.path,
                "cause": added.cause,
                "what": f"the Planner added {name}",
                "reason": "the user's own words are always searched" if task["own"] else reason,
                "gate": [to_row(e) for e in record.of(events.TaskReviewed) if e.task == name],
            },
        }
    specs = [event for event in record.of(events.SpecWritten) if event.spec]
    if kind == "unit" and specs:
        unit = read_spec(record.state).units[name]
        return {
            "task": {"kind": "unit", "id": name, "goal": unit.title, "questions": unit.questions},
            "decision": _made(specs[-1], f"the spec gave {name} to a Researcher", unit.scope),
        }
    if orders := [e for e in record.of(events.DirectiveGiven) if e.path == kind]:
        orders = [
            e for e in orders if e.directive.section == name and e.directive.queries
        ] or orders
        reason = "; ".join(e.directive.instruction for e in orders)
        return {
            "task": {"kind": "edit", "id": f"{kind}/{name}", "goal": f"Edit {name}"},
            "decision": _made(orders[0], f"the Global Editor ordered a change to {name}", reason),
        }
    owners = (*record.of(events.SpecWritten), *record.of(events.SpecCriticised))
    if kind == "spec" and (
        owner := next((e for e in owners if f"/{e.path}/" in f"/{path}/"), None)
    ):
        perspective = owner.perspective if isinstance(owner, events.SpecWritten) else ""
        goal = f"an outline from {perspective}" if perspective else "what the outline misses"
        role = "a spec writer" if perspective else "the Critic"
        return {
            "task": {"kind": "spec", "id": owner.path, "goal": f"Search for {goal}"},
            "decision": _made(owner, f"{role} searches before it answers", ""),
        }
    return {"task": None, "decision": None}


def _made(event: events.BaseEvent, what: str, reason: str) -> dict[str, Any]:
    return {"path": event.path, "cause": event.cause, "what": what, "reason": reason, "gate": []}

"""The way from one claim to its passages, their sources, queries, tasks and planning decisions."""

from typing import Any

from sounding.api.audit.account import placed, tasks_of
from sounding.api.audit.record import RunRecord
from sounding.domain.errors import InputError
from sounding.domain.events import Event, RetrievedEvidence
from sounding.domain.report import Section, Sentence
from sounding.domain.spec import Spec


def trail_of(record: RunRecord, claim_id: str) -> dict[str, Any]:
    verdicts = [placed(e) for e in record.of("verdict") if e.data["claim"] == claim_id]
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
    trail = {"claim": claim, "verdicts": verdicts, "evidence": passages}
    return {"run_id": record.run.id, "damage": record.damage, **trail}


def _claim(record: RunRecord, id_: str, verdicts: list[dict[str, Any]]) -> dict[str, Any]:
    def shown(section: str, claim: Sentence, fate: str, why: str = "") -> dict[str, Any]:
        fields = claim.model_dump(include={"id", "text", "evidence"})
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

    def holding(key: str) -> Sentence | None:
        claims = record.load(Section, key).claims
        return next((claim for claim in claims if claim.id == id_ and claim.checked), None)

    for name, key in record.state.get("sections", {}).items():
        if current := holding(key):
            return name, current, ""
    home, claim, why = "", None, ""
    for event in record.of("section", "edit"):
        data = event.data
        if id_ in data.get("repeats", ()):
            why = "an earlier section says the same in the same words"
        elif data.get("section") and (held := holding(data["section"])):
            if not data.get("refused"):
                home, claim, why = data["id"], held, ""
            elif not claim:
                home, claim, why = data["id"], held, f"its edit was refused: {data['refused']}"
        elif claim and not why and data["id"] == home and not data.get("refused", True):
            asked = (e.data for e in record.of("directive") if e.data["section"] == home)
            orders = "; ".join(f"{each['kind']}: {each['instruction']}" for each in asked)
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
    kept = next(e for e in record.of("evidence") if e.data["evidence"]["id"] == origin.evidence.id)
    is_inherited = "inherit" in kept.path.split("/")
    query = None if is_inherited else _query(record, origin, kept)
    path = (query or kept).path
    return {
        **found.evidence.model_dump(mode="json"),
        "source": found.source.model_dump(mode="json"),
        "beside": via,
        "kept_at": kept.path,
        "inherited_from": record.run.parent if is_inherited else "",
        "query": placed(query) if query else {"query": origin.query} if origin.query else None,
        **_decision(record, path),
    }


def _query(record: RunRecord, found: RetrievedEvidence, kept: Event) -> Event | None:
    asked = [event for event in record.of("query") if event.data["query"] == found.query]
    asked = [event for event in asked if found.source.uri in event.data["results"]] or asked
    nearest = (event for event in asked if event.path.startswith(f"{kept.path}/"))
    return next(nearest, asked[0] if asked else None)


def _decision(record: RunRecord, path: str) -> dict[str, Any]:
    """The work that a path belongs to, and the decision that set it going."""
    kind, name, *_ = [*path.split("/"), ""]
    if kind == "task" and (task := tasks_of(record).get(name)):
        versions = record.of("roadmap")
        added = next(e for e in versions if name in record.payloads[e.data["roadmap"]]["tasks"])
        reason = added.data["operations"]["assessment"]
        return {
            "task": {**task, "kind": "task"},
            "decision": {
                "path": added.path,
                "cause": added.cause,
                "what": f"the Planner added {name}",
                "reason": "the user's own words are always searched" if task["own"] else reason,
                "gate": [placed(e) for e in record.of("gate") if e.data["task"] == name],
            },
        }
    specs = [event for event in record.of("spec") if event.data["spec"]]
    if kind == "unit" and specs:
        unit = record.load(Spec, specs[-1].data["spec"]).units[name]
        return {
            "task": {"kind": "unit", "id": name, "goal": unit.title, "questions": unit.questions},
            "decision": _made(specs[-1], f"the spec gave {name} to a Researcher", unit.scope),
        }
    owners = record.of("spec", "findings")
    if kind == "spec" and (
        owner := next((e for e in owners if f"/{e.path}/" in f"/{path}/"), None)
    ):
        perspective = owner.data.get("perspective")
        goal = f"an outline from {perspective}" if perspective else "what the outline misses"
        role = "a spec writer" if perspective else "the Critic"
        return {
            "task": {"kind": "spec", "id": owner.path, "goal": f"Search for {goal}"},
            "decision": _made(owner, f"{role} searches before it answers", ""),
        }
    return {"task": None, "decision": None}


def _made(event: Event, what: str, reason: str) -> dict[str, Any]:
    return {"path": event.path, "cause": event.cause, "what": what, "reason": reason, "gate": []}

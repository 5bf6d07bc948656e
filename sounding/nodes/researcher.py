"""The nodes of the Researcher subgraph, which browses for one unit, writes it and verifies it."""

from collections.abc import Sequence
from typing import Literal

from sounding.domain.errors import CallError
from sounding.domain.events import RetrievedEvidence, SectionWritten, UnitAmended
from sounding.domain.report import Section
from sounding.domain.spec import Spec, Unit
from sounding.models.schema import Label, Reply
from sounding.researching import verification, views
from sounding.researching.abridging import abridged
from sounding.researching.assembly import titled
from sounding.researching.browsing import Action, catalogue, perform_all
from sounding.researching.calculation import calculations
from sounding.researching.inheritance import kept
from sounding.researching.passages import LabelledPassages, distinct, interleave, spread, within
from sounding.researching.retrieval import retrieve
from sounding.runtime.state import ResearcherState, read_spec
from sounding.runtime.step import Step, Update
from sounding.strategies import extractive, strategy_of

_RECALLED = 20
_PER_QUERY = 4
_ACTIONS = 6
_REMINDER = 25
"""The tokens shown of a passage that the Researcher has already seen and kept."""
_PASSAGE_TOKENS = 230
_ADDED = 2


class Amendment(Reply):
    reason: str
    scope: str
    questions: list[str]
    entities: list[str]


class Move(Reply):
    do: Literal["search", "read", "find", "follow"]
    target: str
    words: str


class Look(Reply):
    keep: list[Label]
    missing: str
    actions: list[Move]
    calculations: list[str]
    amendment: list[Amendment]


async def recall(state: ResearcherState, step: Step) -> Update:
    """Draw on the sources in hand, for each of the unit's questions, entities and leads."""
    unit = read_spec(state).units[state["part"]]
    step = step.at(f"unit/{unit.id}/recall", cause="spec")
    step.progress(task=unit.id, goal=unit.title, state="running")
    update: Update = {"unit": unit, "done": [], "opened": [], "calculations": [], "rounds_left": 0}
    if earlier := await kept(step, unit):
        return {**update, "evidence": [], "section": earlier}
    if strategy_of(step).IS_DIGEST:
        return {**update, "evidence": []}
    pool = await step.pool()
    queries = [*unit.questions, *unit.leads, *(f"{name} {unit.title}" for name in unit.entities)]
    rerank = step.session.settings.rerank
    evidence = await retrieve(step, pool, [*queries, unit.scope], _PER_QUERY, rerank=rerank)
    evidence = (evidence or spread(pool.values()))[:_RECALLED]  # no match: another language
    step.found(evidence)
    rounds = max(step.limits.researcher_rounds, 1)
    return {**update, "evidence": _ids(evidence), "unread": _ids(evidence), "rounds_left": rounds}


async def plan(state: ResearcherState, step: Step) -> Update:
    """Keep what serves the unit, and choose what to search, read, find or follow next."""
    unit, pool = Unit.model_validate(state["unit"]), await step.pool()
    step = step.at(f"unit/{unit.id}/look{_round(state, step)}", cause="spec")
    evidence = [pool[id_] for id_ in state["evidence"]]
    texts = [
        abridged(each.evidence.quote, f"{unit.query} {each.query}")
        if each.evidence.id in state["unread"]
        else abridged(each.evidence.quote, unit.query, _REMINDER)
        for each in evidence
    ]
    passages = LabelledPassages(evidence, texts, least=0)
    topic = " ".join([unit.query, *unit.leads])
    listed = await catalogue(step, evidence, pool, topic, state["opened"])
    most = _ACTIONS * bool(step.limits.researcher_rounds)
    variables = {
        "assignment": views.unit(unit),
        "design": read_spec(state).design,
        "passages": passages.items,
        "sources": listed.items,
        "links": listed.links,
        "done": state["done"],
        "actions": most,
        "room": step.limits.evidence_tokens // _PASSAGE_TOKENS,
        "is_last": state["rounds_left"] == 1,
        "calculations": state["calculations"],
    }
    try:
        look = await step.ask(
            "researcher", "researcher_plan", Look, variables, choices=passages.choices
        )
    except CallError as error:
        step.record_failure(_subject(step, unit, evidence), error)
        return {"actions": []}
    names = list(step.brief.sources)
    actions = (listed.resolve(m.do, m.target, m.words, names) for m in look.actions[:most])
    update: Update = {
        "evidence": _ids(passages.chosen(look.keep))
        if look.keep or look.actions
        else state["evidence"],
        "actions": list(dict.fromkeys(filter(None, actions))),
        "calculations": list(dict.fromkeys([*state["calculations"], *look.calculations])),
    }
    if look.keep and not update["evidence"]:  # it meant to keep something, and named nothing shown
        update["evidence"] = state["evidence"]
    if look.amendment and not state["amendments"]:
        amended = _amend(step, read_spec(state), unit, look.amendment[0])
        update |= {"unit": amended, "amendments": [amended]} if amended else {}
    return update


async def browse(state: ResearcherState, step: Step) -> Update:
    """Carry out the Researcher's actions, and add what they bring to what it kept."""
    unit, pool = Unit.model_validate(state["unit"]), await step.pool()
    step = step.at(f"unit/{unit.id}/look{_round(state, step)}/browse", cause="spec")
    actions = [Action.model_validate(each) for each in state["actions"]]
    held = [pool[id_] for id_ in state["evidence"]]
    results = await perform_all(step, actions, pool, unit.query, _subject(step, unit, held))
    step.progress(sources=[each.source.uri for found in results for each in found])
    fresh = [each for each in interleave(results) if each.evidence.id not in state["evidence"]]
    fresh = within(fresh, step.limits.evidence_tokens)
    done = [
        f"{action.do} {action.shown} ({action.words}): {len(found)} passages"
        for action, found in zip(actions, results, strict=True)
    ]
    opened = [pool[a.target].source.id for a in actions if a.do == "read" and not a.heading]
    return {
        "evidence": _ids(interleave([held, fresh])),
        "unread": _ids(fresh),
        "done": [*state["done"], *done],
        "opened": opened,
        "rounds_left": state["rounds_left"] - 1,
    }


async def calculate(state: ResearcherState, step: Step) -> Update:
    """Work out the figures that the Researcher asked for, and settle the unit's evidence."""
    step, pool = step.at(f"unit/{state['part']}/calculate", cause="spec"), await step.pool()
    evidence = within(distinct(pool[id_] for id_ in state["evidence"]), step.limits.evidence_tokens)
    computed = await calculations(step, state["calculations"], evidence)
    return {"evidence": _ids([*computed, *evidence])}


async def write(state: ResearcherState, step: Step) -> Update:
    """Write the unit from its evidence. If the model fails, quotations stand in."""
    if "section" in state:
        return {"summary": f"Kept {state['part']} from the earlier report."}
    spec, unit = read_spec(state), Unit.model_validate(state["unit"])
    step, pool = step.at(f"unit/{unit.id}", cause="spec"), await step.pool()
    evidence = [pool[id_] for id_ in state["evidence"]]
    try:
        section = await strategy_of(step).write_unit(step, spec, unit, evidence)
    except CallError as error:
        step.record_failure(_subject(step, unit, evidence), error)
        section = titled(step, unit.id, spec.headings[unit.id], evidence)
        section = await _quoted(step, spec, unit, evidence, section)
    return {"section": section, "summary": f"Wrote {unit.id} with {len(section.claims)} claims."}


async def verify(state: ResearcherState, step: Step) -> Update:
    """Verify the unit. If no claim is left of it, quotations stand in."""
    spec, unit = read_spec(state), Unit.model_validate(state["unit"])
    step, pool = step.at(f"unit/{unit.id}", cause="spec"), await step.pool()
    section, evidence = (
        Section.model_validate(state["section"]),
        [pool[i] for i in state["evidence"]],
    )
    has_text = bool(section.blocks)
    if section.claims:
        (section,) = await verification.verify(step.at("verify"), [section], pool, offered=evidence)
    if has_text and not section.claims:
        section = await _quoted(step, spec, unit, evidence, section)
    if not section.claims:
        section = section.model_copy(update={"blocks": ()})
        step.gap(_subject(step, unit, evidence), step.translate("why_unanswered"))
    step.emit(SectionWritten(id=unit.id, section=await step.save(section)))
    text = "\n\n".join(map(views.block, section.blocks))
    step.progress(task=unit.id, goal=unit.title, state="done", text=text)
    return {"sections": {unit.id: section}, "summary": f"{len(section.claims)} stand verified."}


async def _quoted(
    step: Step, spec: Spec, unit: Unit, evidence: Sequence[RetrievedEvidence], section: Section
) -> Section:
    """If the unit's own words match nothing, the user's are tried."""
    for asked in (unit, unit.model_copy(update={"scope": step.brief.query})):
        if blocks := (await extractive.write_unit(step.at("quote"), spec, asked, evidence)).blocks:
            break
    return section.model_copy(update={"blocks": blocks})


def _amend(step: Step, spec: Spec, unit: Unit, proposal: Amendment) -> Unit | None:
    """One change to the Researcher's own unit, if the outline is still valid with it."""
    amended = Unit(**(unit.model_dump() | proposal.model_dump(exclude={"reason"})))
    faults = spec.replacing(amended).faults(len(spec.units))
    added = (
        len(amended.questions) - len(unit.questions),
        len(amended.entities) - len(unit.entities),
    )
    if max(added) > _ADDED:
        faults.append(f"it adds more than {_ADDED} questions or entities")
    step.emit(UnitAmended(unit=amended, reason=proposal.reason, refused=tuple(faults)))
    return None if faults else amended


def _round(state: ResearcherState, step: Step) -> int:
    return max(step.limits.researcher_rounds, 1) - state["rounds_left"] + 1


def _subject(step: Step, unit: Unit, evidence: Sequence[RetrievedEvidence]) -> str:
    """The unit as a gap names it."""
    if unit.title in step.brief.headings:
        return titled(step, unit.id, unit.title).title
    return step.printable(unit.title, evidence) or step.translate("findings")


def _ids(evidence: Sequence[RetrievedEvidence]) -> list[str]:
    return list(dict.fromkeys(each.evidence.id for each in evidence))

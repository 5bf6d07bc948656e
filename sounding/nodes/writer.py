"""From separate units to a whole draft: assembly, the Writer, and the Verifier after it."""

from sounding.domain.events import SectionEdited, SectionWritten
from sounding.domain.mending import announces, antecedents, remove
from sounding.domain.report import Section
from sounding.domain.spec import Unit
from sounding.researching.assembly import in_order, titled
from sounding.researching.inheritance import frozen, with_notes
from sounding.researching.verification import verify
from sounding.runtime.state import State, read_sections, read_spec
from sounding.runtime.step import Step, Update
from sounding.strategies import strategy_of


async def assemble(state: State, step: Step) -> Update:
    """Take in the amendments, and drop what an earlier unit already says in the same words."""
    step, spec = step.at("assemble", cause="spec"), read_spec(state)
    fixed = await frozen(step, spec)
    for unit in state["amendments"]:
        spec = spec.replacing(Unit.model_validate(unit))
    said: set[str] = set()
    changed = {}
    for section in sorted(in_order(spec, read_sections(state)), key=lambda s: s.id not in fixed):
        repeats = _repeats(section, said)
        trimmed = section.model_copy(update={"blocks": remove(section.blocks, repeats)})
        may_go = all(claim.kind == "quote" for claim in section.claims)
        if repeats and section.id not in fixed and (trimmed.claims or may_go):
            step.emit(SectionEdited(id=section.id, repeats=tuple(sorted(repeats))))
            changed[section.id] = trimmed
    return {"sections": changed, "spec": spec, "summary": f"Cut repeats from {len(changed)} units."}


def _repeats(section: Section, said: set[str]) -> set[str]:
    """A repeat stays if it leans on its neighbour, or its neighbour on it. `said` is added to."""
    leaning = antecedents(section.blocks)
    leaned_on = {sentence.id for sentences in leaning.values() for sentence in sentences}
    repeats = set()
    for block in section.blocks:
        for claim in block.sentences if block.kind in ("paragraph", "list") else ():
            if claim.is_claim and claim.id not in leaning and not announces(claim):
                if claim.text.casefold() in said and claim.id not in leaned_on:
                    repeats.add(claim.id)
                said.add(claim.text.casefold())
    return repeats


async def writer(state: State, step: Step) -> Update:
    """Write what needs the whole draft: the syntheses, the summary and the title."""
    step, spec = step.at("writer", cause="assemble"), read_spec(state)
    strategy = strategy_of(step)
    sections = await strategy.write_overview(step, spec, in_order(spec, read_sections(state)))
    for planned in spec.sections:
        if len(planned.units) > 1:
            heading = titled(step, planned.id, planned.title)
            sections.append(
                heading.model_copy(update={"checked": heading.checked or strategy.IS_DIGEST})
            )
    for section in sections:
        step.emit(SectionWritten(id=section.id, section=await step.save(section)))
    summary = f"Wrote {', '.join(each.id for each in sections if each.blocks) or 'nothing more'}."
    return {"sections": {each.id: each for each in sections}, "summary": summary}


async def verifier(state: State, step: Step) -> Update:
    """Verify what the Writer wrote, against the claims that it rests on."""
    step, spec, sections = (
        step.at("verifier", cause="writer"),
        read_spec(state),
        read_sections(state),
    )
    draft = in_order(spec, sections)
    headings = [s for s in sections.values() if s.id not in spec.units and not s.blocks]
    pending = [each for each in (*headings, *draft) if not each.is_verified]
    rest = [each for each in draft if each not in pending]
    verified = {s.id: s for s in await verify(step, pending, await step.pool(), rest=rest)}
    for id_, heading in spec.headings.items():
        if id_ not in spec.researched and not (id_ in verified and verified[id_].claims):
            subject = step.printable(heading) or step.translate("findings")
            step.gap(subject, step.translate("why_unverified"))
    claims = sum(len(each.claims) for each in verified.values())
    verified |= await with_notes(step, spec, sections | verified)
    return {"sections": verified, "summary": f"{claims} more claims stand verified."}

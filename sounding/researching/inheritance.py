"""What a follow-up takes over from the run before it: evidence, spec and finished sections."""

from collections.abc import Mapping

from sounding.domain.base import Data
from sounding.domain.changes import diff_sections
from sounding.domain.events import ClaimJudged, RetrievedEvidence, SpecWritten
from sounding.domain.patches import renumbered
from sounding.domain.report import Change, Parent, Section
from sounding.domain.spec import Spec, Unit
from sounding.runtime.step import Step


class Inheritance(Data):
    """Stored in the follow-up's own record, so the first run may be deleted."""

    spec: Spec
    sections: dict[str, Section]
    """Each unit's text as it was published."""
    summary: Section | None
    evidence: tuple[RetrievedEvidence, ...]
    judge: str
    language: str
    parent: Parent | None = None

    def same_as(self, unit: Unit) -> Section | None:
        """The published text of a unit that the follow-up left unchanged."""
        if unit.role == "synthesis":  # it must take in what is new
            return None
        same = (id_ for id_, old in self.spec.units.items() if _essence(old) == _essence(unit))
        return self.sections.get(next(same, ""))


async def inherited(step: Step) -> Inheritance | None:
    key = step.session.run.inheritance
    return await step.load(Inheritance, key) if key else None


async def inherit(step: Step) -> bool:
    """Take over the earlier run's evidence. False if there is none."""
    if not (inheritance := await inherited(step)):
        return False
    step.found(inheritance.evidence)
    step.emit(SpecWritten(spec=await step.save(inheritance.spec)))
    return bool(inheritance.evidence)


async def kept(step: Step, unit: Unit) -> Section | None:
    """The earlier text of an unchanged unit, word for word, under the unit's new id."""
    inheritance = await inherited(step)
    if not inheritance or not (earlier := inheritance.same_as(unit)):
        return None
    blocks = renumbered(earlier.blocks, unit.id, "c")
    section = Section(id=unit.id, title=earlier.title, blocks=blocks, checked=True)
    for claim in section.claims:
        verdict = {"verdict": claim.verdict, "text": claim.text, "evidence": claim.evidence}
        step.emit(
            ClaimJudged.model_validate({**verdict, "claim": claim.id, "judge": inheritance.judge})
        )
    return section


async def frozen(step: Step, spec: Spec) -> set[str]:
    """The units that no editor may touch."""
    inheritance = await inherited(step)
    return {id_ for id_, unit in spec.units.items() if inheritance and inheritance.same_as(unit)}


async def changes(step: Step, spec: Spec, written: Mapping[str, Section]) -> tuple[Change, ...]:
    if not (inheritance := await inherited(step)):
        return ()
    before = {
        _fold(inheritance.spec.units[id_].title): s for id_, s in inheritance.sections.items()
    }
    listed = []
    for id_, unit in spec.units.items():
        if id_ in written:
            earlier = before.pop(_fold(unit.title), None)
            kind = "kept" if inheritance.same_as(unit) else "changed" if earlier else "added"
            edits = diff_sections(earlier, written[id_]) if kind == "changed" else ()
            change = {"title": written[id_].title, "kind": kind, "edits": edits}
            listed.append(Change.model_validate(change))
    listed += [Change(title=section.title, kind="removed") for section in before.values()]
    for id_ in ("summary", "comparison", "conclusion"):
        if id_ in written:
            edits = diff_sections(inheritance.summary, written[id_]) if id_ == "summary" else ()
            listed.append(Change(title=written[id_].title, kind="changed", edits=edits))
    return tuple(listed)


def _essence(unit: Unit) -> tuple[str, set[str]]:
    return _fold(unit.title), {_fold(text) for text in (*unit.questions, *unit.entities)}


def _fold(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))

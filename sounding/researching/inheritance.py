"""What a run takes over from the report before it: evidence, spec and finished sections."""

from collections.abc import Iterable, Mapping

from sounding.domain.base import Data
from sounding.domain.brief import Brief
from sounding.domain.events import ClaimJudged, GapFound, RetrievedEvidence, Shortfall, SpecWritten
from sounding.domain.patches import renumbered
from sounding.domain.report import Block, Gap, Parent, Section, Sentence
from sounding.domain.spec import Spec, Unit
from sounding.researching.freshness import find_edits
from sounding.runtime.step import Step


class Exchange(Data):
    """A short question about the report, and its answer."""

    question: str
    answer: str


class Inheritance(Data):
    """Stored in the later run's own record, so the first run may be deleted."""

    spec: Spec
    sections: dict[str, Section]
    """Each unit's text as it was published."""
    summary: Section | None
    evidence: tuple[RetrievedEvidence, ...]
    judge: str
    language: str
    parent: Parent | None = None
    brief: Brief | None = None
    published: tuple[Section, ...] = ()
    """The whole report."""
    limits: tuple[Gap, ...] = ()
    gaps: dict[str, tuple[Shortfall, ...]] = {}  # noqa: RUF012 - pydantic copies defaults
    """By unit, its open questions and lost work. Under "", the other searches that were lost."""
    digest: bool = False
    started: str = ""
    """When its run began to read the sources."""
    talk: tuple[Exchange, ...] = ()

    @property
    def documents(self) -> list[str]:
        return list(dict.fromkeys(found.document for found in self.evidence))

    def outdated(self, brief: Brief) -> set[str]:
        """The evidence of sources that are now edited or excluded, and calculations made on it."""
        policy = brief.policy.model_copy(update={"allow": ()})
        ids = {
            each.evidence.id
            for each in self.evidence
            if each.source.uri in brief.edited
            or policy.refusal(each.source.uri, each.source.title, each.source.published)
        }
        return ids | {f.evidence.id for f in self.evidence if ids.intersection(f.evidence.inputs)}

    def same_as(self, unit: Unit, brief: Brief) -> str:
        """The earlier id of a unit that is unchanged, lost no work, and cites nothing outdated."""
        if unit.role == "synthesis":  # it must take in what is new
            return ""
        same = (id_ for id_, old in self.spec.units.items() if _essence(old) == _essence(unit))
        section = self.sections.get(id_ := next(same, ""))
        if not section or any(gap.lost for gap in self.gaps.get(id_, ())):
            return ""
        return id_ if self.outdated(brief).isdisjoint(section.evidence) else ""


async def inherited(step: Step) -> Inheritance | None:
    key = step.session.run.inheritance
    return await step.load(Inheritance, key) if key else None


async def required(step: Step) -> Inheritance:
    """The inheritance of a run that cannot be without one."""
    return await step.load(Inheritance, step.session.run.inheritance)


async def inherit(step: Step, brief: Brief) -> tuple[Brief, bool]:
    """Take over the evidence that still holds, and the current text of files that were edited.

    Returns the brief with those files, and whether there is any evidence.
    """
    if not (inheritance := await inherited(step)):
        return brief, False
    edits = await find_edits(step, inheritance.evidence, inheritance.started)
    brief = brief.model_copy(update={"edited": tuple(edits.files)})
    outdated = inheritance.outdated(brief)
    evidence = [each for each in inheritance.evidence if each.evidence.id not in outdated]
    policy = brief.policy.model_copy(update={"allow": ()})
    evidence += [f for f in edits.evidence if not policy.refusal(f.source.uri, f.source.title)]
    step.found(evidence)
    step.emit(SpecWritten(spec=await step.save(inheritance.spec)))
    if step.session.run.kind != "answer":
        carry_gaps(step, inheritance.gaps.get("", ()))
    return brief, bool(evidence)


def carry_gaps(step: Step, gaps: Iterable[Shortfall]) -> None:
    for gap in gaps:
        step.emit(GapFound(gap=gap))


def carry_verdicts(step: Step, claims: Iterable[Sentence], judge: str) -> None:
    """Put the verdicts of claims that are taken over into this run's record."""
    for claim in claims:
        verdict = {"verdict": claim.verdict, "text": claim.text, "evidence": claim.evidence}
        step.emit(ClaimJudged.model_validate({**verdict, "claim": claim.id, "judge": judge}))


async def kept(step: Step, unit: Unit) -> Section | None:
    """The earlier text of an unchanged unit, word for word, under the unit's new id."""
    inheritance = await inherited(step)
    if not inheritance or not (id_ := inheritance.same_as(unit, step.brief)):
        return None
    earlier = inheritance.sections[id_]
    blocks = renumbered(earlier.blocks, unit.id, "c")
    section = Section(id=unit.id, title=earlier.title, blocks=blocks, checked=True)
    carry_verdicts(step, section.claims, inheritance.judge)
    carry_gaps(step, inheritance.gaps.get(id_, ()))
    return section


async def with_notes(step: Step, spec: Spec, sections: Mapping[str, Section]) -> dict[str, Section]:
    """The rewritten sections that lost an author's note, with the note at their end.

    A note goes only with its section, or its table.
    """
    if not (earlier := await inherited(step)):
        return {}
    units = {_fold(unit.title): id_ for id_, unit in spec.units.items()}
    before = {each.id: each for each in earlier.published if each.id in ("summary", "conclusion")}
    for id_, section in earlier.sections.items():
        if successor := units.get(_fold(earlier.spec.units[id_].title)):
            before[successor] = section
    said = {sentence.text for each in sections.values() for sentence in each.sentences}
    noted = {}
    for id_, old in before.items():
        prose = (s for block in old.blocks if not block.is_grid for s in block.sentences)
        if notes := [s for s in prose if s.kind == "user" and s.text not in said]:
            row = tuple(s.model_copy(update={"id": f"{id_}-n{n}"}) for n, s in enumerate(notes, 1))
            new = sections.get(id_) or Section(id=id_, title=old.title, checked=True)
            block = Block(id=f"{id_}-notes", rows=(row,), checked=True)
            noted[id_] = new.model_copy(update={"blocks": (*new.blocks, block)})
    return noted


async def frozen(step: Step, spec: Spec) -> set[str]:
    """The units that no editor may touch."""
    earlier = await inherited(step)
    return {id_ for id_, u in spec.units.items() if earlier and earlier.same_as(u, step.brief)}


def _essence(unit: Unit) -> tuple[str, str, set[str]]:
    asked = {_fold(text) for text in (*unit.questions, *unit.entities)}
    return _fold(unit.title), _fold(unit.scope), asked


def _fold(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))

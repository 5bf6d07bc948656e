"""A revision's plan as a model writes it, and the outline and sections that code makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated

from sounding.domain.mending import remove
from sounding.domain.patches import reopened
from sounding.domain.report import Block, Section
from sounding.domain.revision import Part, is_users_words
from sounding.domain.sanitize import sanitize
from sounding.domain.spec import Spec, Unit
from sounding.models.schema import Reply, one_of
from sounding.researching.inheritance import Inheritance, carry_gaps
from sounding.runtime.step import Step

Piece = Annotated[str, one_of("pieces")]

_MOST_PARTS = 80


class PlannedPart(Reply):
    holds: list[Piece]
    heading: str = ""
    under: str = ""
    instruction: str = ""
    words: int = 0
    queries: list[str] = []  # noqa: RUF012 - pydantic copies defaults
    source: Annotated[str, one_of("sources")] = ""
    calculations: list[str] = []  # noqa: RUF012


class LimitPatch(Reply):
    limit: Annotated[str, one_of("limits")]
    text: str


class Plan(Reply):
    approach: str = ""
    language: str = ""
    max_words: int = 0
    about_words: int = 0
    dictated: list[str] = []  # noqa: RUF012
    title: str = ""
    sections: list[PlannedPart]
    dropped: list[Piece] = []  # noqa: RUF012
    limits: list[LimitPatch] = []  # noqa: RUF012
    cannot: list[str] = []  # noqa: RUF012


@dataclass
class Arrangement:
    spec: Spec
    sections: dict[str, Section]
    """With the title, and the headings that stand over subsections."""
    parts: list[Part]
    dropped: Section


def unchanged(draft: Sequence[Section]) -> Plan:
    """The plan that leaves a report as it is."""
    parts = [PlannedPart(holds=[s.id], under=heading_over(s, draft)) for s in draft if s.blocks]
    return Plan(sections=parts)


def heading_over(section: Section, draft: Sequence[Section]) -> str:
    return next((each.title for each in draft if section.id.startswith(f"{each.id}.")), "")


def faults(plan: Plan, draft: Sequence[Section]) -> list[str]:
    """Text goes only where the plan says so, never because it was forgotten."""
    placed = {block.id for blocks in _allot(plan, draft) for block in blocks}
    found = [
        f"block {block.id} of {section.id} is neither held nor dropped"
        for section in draft
        for block in section.blocks
        if block.id not in placed
    ]
    if not any(part.holds or part.instruction for part in plan.sections):
        found.append("the report has no section")
    return found + [f"there are over {_MOST_PARTS} sections"] * (len(plan.sections) > _MOST_PARTS)


def _allot(plan: Plan, draft: Sequence[Section]) -> list[list[Block]]:
    """Each part's blocks, and last the dropped ones. A block goes to the first to name it."""
    blocks = {block.id: block for section in draft for block in section.blocks}
    lists = [*(part.holds for part in plan.sections), plan.dropped]
    named = {name for names in lists for name in names}

    def within(name: str) -> list[str]:
        inside = (s for s in draft if s.id == name or s.id.startswith(f"{name}."))
        unnamed = (s for s in inside if s.id == name or s.id not in named)
        return [b.id for s in unnamed for b in s.blocks if b.id not in named] or [name]

    return [
        [blocks.pop(id_) for name in names for id_ in within(name) if id_ in blocks]
        for names in lists
    ]


def arrange(step: Step, plan: Plan, draft: Sequence[Section], earlier: Inheritance) -> Arrangement:
    """Code moves the blocks. The gaps of the earlier units go with them."""
    *allotted, dropped = _allot(plan, draft)
    home = {block.id: section for section in draft for block in section.blocks}
    known = {*(each.title for each in draft), earlier.parent.title if earlier.parent else ""}

    def headed(id_: str, title: str) -> Section:
        if title in known or is_users_words(title, step.brief.revision):
            return Section(id=id_, title=title, checked=True)
        return Section(id=id_, title=sanitize(title, step.grounds(earlier.evidence)))

    entries: list[_Entry] = []
    for planned, blocks in zip(plan.sections, allotted, strict=True):
        homes = list({home[block.id].id: home[block.id] for block in blocks}.values())
        taken = {entry.origin for entry in entries}
        origin = next((each for each in homes if each.id not in taken), None)
        if blocks or planned.instruction:
            section = headed("", planned.heading.strip() or (origin.title if origin else ""))
            section = section.model_copy(update={"blocks": _moved(blocks, homes)})
            entries.append(_Entry(planned, section, origin.id if origin else "", homes))
    groups = _groups(entries, earlier)
    spec = Spec.numbered((title, [unit for unit, _ in members]) for title, members in groups)
    by_unit = dict(zip(spec.units, (m for _, members in groups for m in members), strict=True))
    ids = {id(entry): id_ for id_, (_, entry) in by_unit.items()}
    title = plan.title.strip() or (earlier.parent.title if earlier.parent else "")
    sections = {s.id: headed(s.id, s.title) for s in spec.sections if len(s.units) > 1}
    sections["title"], parts = headed("title", title), []
    for entry in entries:
        id_ = ids.get(id(entry), entry.origin)
        sections[id_] = entry.section.model_copy(update={"id": id_})
        orders = entry.planned.model_dump(exclude={"holds", "heading", "under"})
        merged = tuple(each.id for each in entry.homes if each.id != entry.origin)
        parts.append(Part(id=id_, origin=entry.origin, merged=merged, **orders))
    for id_, (unit, source) in by_unit.items():
        olds = [_unit_of(each.id, earlier) for each in source.homes] if source else [unit]
        for old in filter(None, olds):
            carry_gaps(step.at(f"unit/{id_}"), earlier.gaps.get(old.id, ()))
    return Arrangement(spec, sections, parts, Section(id="dropped", title="", blocks=(*dropped,)))


@dataclass
class _Entry:
    planned: PlannedPart
    section: Section
    origin: str
    homes: list[Section]
    """The sections that its blocks come from."""


_Members = list[tuple[Unit, _Entry | None]]


def _moved(blocks: Sequence[Block], homes: Sequence[Section]) -> tuple[Block, ...]:
    """A sentence that has lost what it leaned on is to be judged again."""
    before = [block for section in homes for block in section.blocks]
    return tuple(blocks) if before == blocks else reopened(before, remove(blocks, ()))


def _groups(entries: Sequence[_Entry], earlier: Inheritance) -> list[tuple[str, _Members]]:
    """The outline for a later follow-up. It keeps the units that were never written."""
    body = list(entries)
    for at, name in ((0, "summary"), (-1, "conclusion"), (-1, "conflicts")):
        if len(body) > 1 and body[at].origin == name and not body[at].planned.under:
            body.pop(at)
    groups: list[tuple[str, _Members]] = []
    for _, run in groupby(body, key=lambda entry: entry.planned.under.strip() or id(entry)):
        members = list(run)
        title = members[0].planned.under.strip() or members[0].section.title
        groups.append((title, [(_unit_for(entry, earlier), entry) for entry in members]))
    over = {each.id: each.title for each in earlier.published}
    for planned in earlier.spec.sections:
        unwritten: _Members = [(u, None) for u in planned.units if u.id not in earlier.sections]
        if unwritten:
            if siblings := next((m for title, m in groups if title == over.get(planned.id)), None):
                siblings += unwritten
            else:
                groups.append((planned.title, unwritten))
    return groups


def _unit_for(entry: _Entry, earlier: Inheritance) -> Unit:
    title, old = entry.section.title, _unit_of(entry.origin, earlier)
    unit = old or Unit(title=title, scope=title, questions=(title,))
    if len(entry.homes) > 1:  # as a synthesis, a follow-up would write over what was merged in
        unit = unit.model_copy(update={"role": "research", "questions": unit.questions or (title,)})
    return unit.model_copy(update={"title": title or unit.title})


def _unit_of(section: str, earlier: Inheritance) -> Unit | None:
    units: Mapping[str, Unit] = earlier.spec.units
    return next((units[id_] for id_, s in earlier.sections.items() if s.id == section), None)

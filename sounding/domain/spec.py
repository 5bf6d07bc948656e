"""The ResearchSpec: the outline that Researchers are dispatched on, and its validators."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, Self

from pydantic import ConfigDict

from sounding.domain.base import Data

Presentation = Literal["prose", "table", "steps", "code", "chart"]


class Unit(Data):
    model_config = ConfigDict(extra="forbid")

    id: str = ""
    title: str
    scope: str
    questions: tuple[str, ...]
    entities: tuple[str, ...] = ()
    leads: tuple[str, ...] = ()
    """What an expert would look up. In a digest, the sources to quote."""
    role: Literal["research", "synthesis"] = "research"
    """A synthesis is written last, from the verified claims of the researched units."""
    words: int = 0
    """Its length, or 0 for the depth's usual one."""
    presentation: tuple[Presentation, ...] = ()

    @property
    def query(self) -> str:
        return " ".join(dict.fromkeys([self.title, *self.questions, *self.entities]))


class SpecSection(Data):
    model_config = ConfigDict(extra="forbid")

    id: str = ""
    title: str
    units: tuple[Unit, ...]


class Spec(Data):
    model_config = ConfigDict(extra="forbid")

    sections: tuple[SpecSection, ...]
    design: str = ""
    """What the units' writers share: an organising idea, a running example, a program's parts."""

    @classmethod
    def numbered(cls, sections: Iterable[tuple[str, Sequence[Unit]]], design: str = "") -> Self:
        """A spec from titled groups of units, with every id assigned here."""
        return cls(
            sections=tuple(
                SpecSection(
                    id=f"S{s}",
                    title=title,
                    units=tuple(
                        unit.model_copy(update={"id": f"S{s}.{u}"})
                        for u, unit in enumerate(units, 1)
                    ),
                )
                for s, (title, units) in enumerate(sections, 1)
            ),
            design=design,
        )

    @property
    def units(self) -> dict[str, Unit]:
        return {unit.id: unit for section in self.sections for unit in section.units}

    @property
    def researched(self) -> dict[str, Unit]:
        """The units that get a Researcher: all of them, if there is nothing to synthesise from."""
        return {id_: u for id_, u in self.units.items() if u.role == "research"} or self.units

    @property
    def headings(self) -> dict[str, str]:
        """Each unit's printed heading. A section's only unit stands under the section's title."""
        return {
            unit.id: unit.title if len(section.units) > 1 else section.title
            for section in self.sections
            for unit in section.units
        }

    def replacing(self, unit: Unit) -> Self:
        """The spec with another unit in the place of the one that has its id."""
        groups = (
            (section.title, [unit if each.id == unit.id else each for each in section.units])
            for section in self.sections
        )
        return self.numbered(groups, self.design)

    def folded(self, max_units: int) -> Self:
        """The spec within a limit on researched units. A surplus one joins the one before it."""
        units, researched = self.units, list(self.researched)
        while len(researched) > max_units:
            sizes = Counter(id_.partition(".")[0] for id_ in researched)
            last = max(reversed(researched[1:]), key=lambda id_: sizes[id_.partition(".")[0]])
            host, surplus = units[researched[researched.index(last) - 1]], units.pop(last)
            researched.remove(last)
            units[host.id] = host.model_copy(
                update={
                    "scope": f"{host.scope} {surplus.scope}".strip(),
                    "questions": host.questions + surplus.questions,
                    "entities": host.entities + surplus.entities,
                    "leads": host.leads + surplus.leads,
                    "words": host.words + surplus.words,
                }
            )
        kept = ((s, [units[u.id] for u in s.units if u.id in units]) for s in self.sections)
        return self.numbered(
            ((s.title, left) for s, left in kept if left or not s.units), self.design
        )

    def faults(self, max_units: int) -> list[str]:
        """Everything that makes this spec unfit to dispatch. Empty when it is valid."""
        faults = [] if self.sections else ["there are no sections"]
        ids = [id_ for s in self.sections for id_ in (s.id, *(u.id for u in s.units)) if id_]
        faults += [f"the id {id_} is used twice" for id_ in sorted(set(ids)) if ids.count(id_) > 1]
        for number, section in enumerate(self.sections, 1):
            if section.id != f"S{number}":
                faults.append(f"section {section.id} is out of order and should be S{number}")
            if not section.title.strip():
                faults.append(f"section {section.id} has no title")
            if not section.units:
                faults.append(f"section {section.id} has no units")
            for place, unit in enumerate(section.units, 1):
                faults += _unit_faults(unit, section.id, place)
        if (count := len(self.researched)) > max_units:
            faults.append(f"there are {count} units, and at most {max_units} are allowed")
        return faults


def _unit_faults(unit: Unit, parent: str, place: int) -> list[str]:
    expected = f"{parent}.{place}"
    faults = []
    if not unit.id:
        faults.append(f"unit {expected} has no id")
    elif unit.id.partition(".")[0] != parent:
        faults.append(f"unit {unit.id} stands under {parent}, which is not its parent")
    elif unit.id != expected:
        faults.append(f"unit {unit.id} is out of order and should be {expected}")
    required = {
        "title": unit.title,
        "scope": unit.scope,
    }
    if unit.role == "research":
        required["questions"] = "".join(unit.questions)
    faults += [f"unit {expected} has no {name}" for name, v in required.items() if not v.strip()]
    return faults

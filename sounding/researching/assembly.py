"""The sections in the state as a report: their titles, their order and their length."""

from collections.abc import Iterable, Mapping

from sounding.domain.events import RetrievedEvidence
from sounding.domain.length import shortened
from sounding.domain.report import Section
from sounding.domain.sanitize import sanitize
from sounding.domain.spec import Spec
from sounding.researching.conflicts import without_spare_defaults
from sounding.runtime.state import read_sections
from sounding.runtime.step import Step

_FRAME = ("summary", "conclusion")


def titled(step: Step, id_: str, title: str, evidence: Iterable[RetrievedEvidence] = ()) -> Section:
    """An empty section. A title that the user approved is theirs, and is not judged."""
    is_approved = title in step.brief.headings
    return Section(id=id_, title=sanitize(title, step.grounds(evidence)), checked=is_approved)


def in_order(spec: Spec, sections: Mapping[str, Section]) -> list[Section]:
    """The sections that state something, in reading order, under the ids that the state has."""
    ids = ("summary", *spec.units, "conflicts", "conclusion")
    return [sections[id_] for id_ in ids if id_ in sections and sections[id_].has_statements]


def finished(step: Step, spec: Spec) -> dict[str, Section]:
    """What will be published, within the user's limit on length, and none without a title."""
    sections = [without_spare_defaults(each) for each in in_order(spec, read_sections(step.state))]
    if (limit := step.brief.max_words) and not step.session.run.parent:
        sections = shortened(sections, limit)
    return {each.id: _named(step, each) for each in sections}


def nested(step: Step, spec: Spec, written: Mapping[str, Section]) -> list[Section]:
    """The report's sections. A section of one unit is shown without a subheading."""
    body: list[Section] = []
    for planned in spec.sections:
        units = [written[unit.id] for unit in planned.units if unit.id in written]
        if len(planned.units) == 1:
            body += [unit.model_copy(update={"id": planned.id}) for unit in units]
        elif units:
            body += [
                _named(step, Section.model_validate(step.state["sections"][planned.id])),
                *units,
            ]
    opening = [written[id_] for id_ in ("summary",) if id_ in written]
    return [
        *opening,
        *body,
        *(written[id_] for id_ in ("conflicts", "conclusion") if id_ in written),
    ]


def _named(step: Step, section: Section) -> Section:
    usual = step.translate(section.id if section.id in _FRAME else "findings")
    return section.model_copy(update={"title": section.title or usual})

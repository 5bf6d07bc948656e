"""What changed since the earlier report, or since the run was stopped."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath

from sounding.domain.changes import compare, diff_lines
from sounding.domain.report import Change, Gap, Report, Section
from sounding.domain.revision import fold
from sounding.domain.spec import Spec
from sounding.researching.inheritance import Inheritance, inherited
from sounding.runtime.step import Step


async def list_changes(
    step: Step, spec: Spec, written: Mapping[str, Section], report: Report
) -> tuple[Change, ...]:
    """What was not done comes first, then the edited files, then the sections."""
    earlier = await inherited(step)
    changes = [Change(title=text, kind="undone") for text in step.state.get("undone", ())]
    cited = {source.uri for source in report.sources} | (_cited(earlier) if earlier else set())
    for uri in dict.fromkeys([*step.brief.edited, *step.session.run.edited]):
        changes += [Change(title=PurePath(uri).name, kind="source")] * (uri in cited)
    if not (earlier and report.parent):
        return tuple(changes)
    before = earlier.published or [*filter(None, [earlier.summary]), *earlier.sections.values()]
    if step.brief.revision:
        origins = {part["id"]: part["origin"] for part in step.state["parts"]}
        merged = [
            id_ for part in step.state["parts"] if part["id"] in written for id_ in part["merged"]
        ]
        sections = compare(before, list(written.values()), origins, merged)
        return (*changes, *sections, *_around_the_sections(step, earlier, report))
    ids = {fold(earlier.spec.units[id_].title): s.id for id_, s in earlier.sections.items()}
    origins = {id_: id_ for id_ in written}
    origins |= {id_: ids.get(fold(unit.title), "") for id_, unit in spec.units.items()}
    return (*changes, *compare(before, list(written.values()), origins))


def _cited(earlier: Inheritance) -> set[str]:
    pool = {each.evidence.id: each for each in earlier.evidence}
    ids = [id_ for section in earlier.published for id_ in section.evidence]
    ids += [name for id_ in ids for name in pool[id_].evidence.inputs]
    return {pool[id_].source.uri for id_ in ids}


def _around_the_sections(step: Step, earlier: Inheritance, report: Report) -> Iterator[Change]:
    """Changes to the title, to the headings over subsections, and to the limits."""

    def headings(title: str, sections: Sequence[Section]) -> list[str]:
        return [title, *(section.title for section in sections if not section.blocks)]

    def lines(limits: Sequence[Gap]) -> list[str]:
        return [f"{gap.what} {gap.why}".strip() for gap in limits]

    was = headings(earlier.parent.title if earlier.parent else "", earlier.published)
    if edits := diff_lines(was, headings(report.title, report.sections)):
        yield Change(title=step.translate("headings"), kind="changed", edits=edits)
    if edits := diff_lines(lines(earlier.limits), lines(report.gaps)):
        yield Change(title=step.translate("gaps"), kind="changed", edits=edits)

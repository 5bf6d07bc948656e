"""The roadmap, the outline and the draft, as prompts show them."""

from collections.abc import Callable, Collection, Sequence

from sounding.domain.report import Block, Section, Sentence
from sounding.domain.roadmap import Roadmap, Task
from sounding.domain.spec import Spec, Unit
from sounding.models.window import Placed, TruncatableList
from sounding.prompts.markup import tag


def task(each: Task) -> str:
    lines = [each.goal, *(f"query: {query}" for query in each.queries)]
    if each.state == "done":
        lines.append(f"found {each.evidence} passages: {each.outcome}")
    elif each.outcome:
        lines.append(f"{each.state} because: {each.outcome}")
    after = " ".join(each.after)
    return tag("task", "\n".join(lines), id=each.id, tool=each.tool, state=each.state, after=after)


def tasks(roadmap: Roadmap, without: Collection[str] = ()) -> TruncatableList:
    """In order of age. A small window keeps the newest."""
    shown = [each for each in roadmap.tasks.values() if each.id not in without]
    return TruncatableList(
        reversed([Placed.at(place, task(each)) for place, each in enumerate(shown)])
    )


def unit(each: Unit) -> str:
    lines = [f"{each.id} {each.title}", f"  Scope: {each.scope}"]
    lines += [f"  Question: {question}" for question in each.questions]
    if each.entities:
        lines.append(f"  Must cover: {'; '.join(each.entities)}")
    if each.leads:
        lines.append(f"  Leads: {'; '.join(each.leads)}")
    return "\n".join(lines) + "\n"


def outline(spec: Spec | None) -> TruncatableList:
    return TruncatableList(
        f"{section.id} {section.title}\n" * (each is section.units[0]) + unit(each)
        for section in (spec.sections if spec else ())
        for each in section.units
    )


def block(each: Block, sentence: Callable[[Sentence], str] = lambda s: s.text) -> str:
    joint = " | " if each.kind in ("table", "chart") else " "
    rows = [joint.join(map(sentence, row)) for row in each.rows]
    bullet = "- " if each.kind == "list" else ""
    head = [each.caption, " | ".join(each.header)]
    return "\n".join([*filter(None, head), *(bullet + row for row in rows)])


def by_importance(sections: Sequence[Section]) -> list[tuple[int, Section, Block]]:
    """Every block with its place in the draft. Openings come first, for a window too small."""
    blocks = [(depth, s, each) for s in sections for depth, each in enumerate(s.blocks)]
    order = sorted(enumerate(blocks), key=lambda item: item[1][0])
    return [(place, section, each) for place, (_, section, each) in order]


def draft(sections: Sequence[Section], least: int = 0) -> TruncatableList:
    blocks = (
        Placed.at(place, tag("block", block(each), id=each.id, section=f"{s.id} {s.title}"))
        for place, s, each in by_importance(sections)
    )
    return TruncatableList(blocks, least=least)


def lines(texts: Sequence[str]) -> TruncatableList:
    return TruncatableList(f"- {text}\n" for text in texts)

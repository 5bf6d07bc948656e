"""The roadmap, the outline and the draft, as prompts show them."""

from collections.abc import Callable, Collection, Iterable, Sequence

from sounding.domain.events import RetrievedEvidence
from sounding.domain.evidence import Source
from sounding.domain.report import Block, Section, Sentence
from sounding.domain.roadmap import Roadmap, Task
from sounding.domain.sanitize import with_markup
from sounding.domain.spec import Spec, Unit
from sounding.domain.text import squeeze
from sounding.models.window import Placed, TruncatableList
from sounding.prompts.markup import fenced, tag
from sounding.researching.passages import origin

Shown = Callable[[Sentence], str]

_MOST_SOURCES = 60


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
    return TruncatableList(reversed([Placed.at(n, task(each)) for n, each in enumerate(shown)]))


def source(each: Source) -> str:
    about = "; ".join(filter(None, [origin(each), each.status, each.published]))
    return fenced(squeeze(f"{each.title} ({about})"))


def sources(evidence: Iterable[RetrievedEvidence]) -> TruncatableList:
    """A line for each source that the evidence comes from."""
    return lines(list(dict.fromkeys(source(each.source) for each in evidence))[-_MOST_SOURCES:])


def unit(each: Unit, *, brief: bool = False) -> str:
    role = " (synthesis)" * (each.role == "synthesis")
    lines = [f"{each.id} {each.title}{role}", f"  Scope: {each.scope}"]
    if not brief:
        lines += [f"  Question: {question}" for question in each.questions]
        details = {
            "Must cover": "; ".join(each.entities),
            "Leads": "; ".join(each.leads),
            "Presentation": ", ".join(each.presentation),
            "Words": str(each.words or ""),
        }
        lines += [f"  {name}: {value}" for name, value in details.items() if value]
    return "\n".join(lines) + "\n"


def outline(spec: Spec, *, brief: bool = False, design: bool = True) -> TruncatableList:
    """With `brief`, only what each unit owns."""
    units = (
        f"{section.id} {section.title}\n" * (each is section.units[0]) + unit(each, brief=brief)
        for section in spec.sections
        for each in section.units
    )
    return TruncatableList(
        [*([f"Design: {spec.design}\n"] if design and spec.design else ()), *units]
    )


def sentence(each: Sentence) -> str:
    return with_markup(each.text, each.styles)


def block(each: Block, shown: Shown = sentence) -> str:
    """A block much as Markdown would have it."""
    joint = " | " if each.is_grid else " "
    rows = [joint.join(map(shown, row)) for row in each.rows]
    if each.kind == "code":
        return "\n".join([f"```{each.language}", *rows, "```"])
    marks = {"list": "- ", "steps": "{}. ", "subheading": "### "}
    marked = (marks.get(each.kind, "").format(n) + row for n, row in enumerate(rows, 1))
    caption = f"Chart: {each.caption}" if each.kind == "chart" else each.caption
    return "\n".join([*filter(None, [caption, " | ".join(each.header)]), *marked])


def draft(
    sections: Sequence[Section], shown: Shown = sentence, *, ids: bool = False, least: int = 0
) -> TruncatableList:
    """Every block, to be sorted by `place`. A small window keeps each section's opening."""
    items: list[tuple[int, Placed]] = []
    for section in sections:
        for depth, each in enumerate(section.blocks):
            heading = "" if depth else f"{section.id} {section.title}"
            text = tag("block", block(each, shown), id=each.id if ids else "", section=heading)
            items.append((depth, Placed.at(len(items), text)))
    return TruncatableList((item for _, item in sorted(items, key=lambda i: i[0])), least=least)


def lines(texts: Iterable[str]) -> TruncatableList:
    return TruncatableList(f"- {text}\n" for text in texts)

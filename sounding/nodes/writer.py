"""The Writer: the title, the summary, comparisons and the conclusion. It rewrites no section."""

import asyncio
from collections.abc import Mapping, Sequence

from langgraph.types import Command

from sounding.domain.errors import CallError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.report import Section
from sounding.domain.rubric import Rubrics
from sounding.models.budget import WRITING
from sounding.models.schema import MAX_LABELS, Reply
from sounding.models.window import Placed
from sounding.nodes.editors import draft_of
from sounding.prompts.markup import tag
from sounding.researching import views
from sounding.researching.conflicts import conflicts_section
from sounding.researching.drafts import DraftBlock, blocks
from sounding.researching.passages import LabelledPassages
from sounding.runtime.state import State
from sounding.runtime.step import Next, Step
from sounding.strategies.extractive.summary import quoted_summary


class Framing(Reply):
    title: str
    summary: list[DraftBlock]
    comparison: list[DraftBlock]
    conclusion: list[DraftBlock]


async def writer(state: State, step: Step) -> Next:
    """Add what needs the whole draft."""
    step = step.at("writer", cause="assemble")
    draft, pool = await draft_of(state, step), await step.pool()
    rubrics = (await step.load(Rubrics, state["rubrics"])).persistent
    (title, sections), conflicts = await asyncio.gather(
        _framed(step.at("frame"), draft, pool, rubrics), conflicts_section(step.at("conflicts"))
    )
    saved = {section.id: await step.save(section) for section in (*sections, conflicts)}
    for id_, key in saved.items():
        step.emit("section", id=id_, section=key)
    return Command(update={"title": title, "sections": saved})


async def _framed(
    step: Step,
    draft: Sequence[Section],
    pool: Mapping[str, RetrievedEvidence],
    rubrics: Sequence[str],
) -> tuple[str, list[Section]]:
    if not step.writes:
        return "", await quoted_summary(step, draft)
    shelf = _shelf(draft, pool)
    limit = step.brief.max_words
    variables = {
        "rubrics": views.lines(rubrics),
        "draft": shelf.items,
        "words": limit // 5 if limit else max(step.limits.words_per_unit, 200),
        "gaps": views.lines([event.data["what"] for event in await step.history("gap")][:20]),
    }
    try:
        reply = await step.ask(
            "writer", "writer", Framing, variables, choices=shelf.choices, share=WRITING
        )
    except CallError as error:
        step.record_failure(step.translate("stage_summary"), error)
        return "", []
    parts = {
        "summary": reply.summary,
        "comparison": reply.comparison,
        "conclusion": reply.conclusion,
    }
    title = step.printable(
        reply.title, [pool[id_] for section in draft for id_ in section.evidence]
    )
    return title, [
        Section(id=id_, title=step.translate(id_), blocks=blocks(drafts, f"{id_}-", shelf.cited))
        for id_, drafts in parts.items()
    ]


def _shelf(draft: Sequence[Section], pool: Mapping[str, RetrievedEvidence]) -> LabelledPassages:
    """The draft under labels. Citing a label cites the evidence of the text that it stands for."""
    size = 1
    while sum(-(-len(section.blocks) // size) for section in draft) > MAX_LABELS:
        size += 1
    parts = [
        (at, section, section.model_copy(update={"blocks": section.blocks[at : at + size]}))
        for section in draft
        for at in range(0, len(section.blocks), size)
    ]
    items: list[tuple[str, list[RetrievedEvidence]]] = []
    for place, (_, section, part) in sorted(enumerate(parts), key=lambda item: item[1][0]):
        text = "\n\n".join(map(views.block, part.blocks))
        shown = tag("passage", text, label=f"P{len(items) + 1}", section=section.title)
        items.append((Placed.at(place, shown), [pool[id_] for id_ in part.evidence]))
    return LabelledPassages(items)

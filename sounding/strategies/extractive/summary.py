"""A digest's summary: for each part of the question, the quotation that the model picks."""

import asyncio
from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated

from sounding.domain.errors import CallError
from sounding.domain.events import Shortfall
from sounding.domain.mending import remove
from sounding.domain.report import Block, Gap, Section, Sentence
from sounding.domain.spec import Spec
from sounding.domain.text import count_words
from sounding.models.budget import WRITING
from sounding.models.schema import Reply, one_of
from sounding.models.window import TruncatableList
from sounding.researching.conflicts import conflicts_section
from sounding.researching.inheritance import inherited
from sounding.runtime.step import Step
from sounding.storage.record import CallUsage
from sounding.strategies.extractive.question import Question, aspect_of, in_source_language
from sounding.strategies.extractive.reading import by_meaning
from sounding.strategies.extractive.sentences import SELF_REFERENCE, leans
from sounding.tools.terms import content_terms

_OFFERED = 3
_CLOSE = 0.08
"""The model decides only between quotations that code cannot tell apart."""
_WORTH_A_SUMMARY = 8
_FIRST_WORDS = 40
_SHORTEST = 10


class Pick(Reply):
    sentence: Annotated[str, one_of("sentences")]


async def write_overview(step: Step, spec: Spec, draft: Sequence[Section]) -> list[Section]:
    summary, conflicts = await asyncio.gather(
        _quoted_summary(step.at("summary"), draft), conflicts_section(step.at("conflicts"))
    )
    return [*summary, conflicts]


async def state_limits(
    step: Step, sections: Sequence[Section], gaps: Sequence[Shortfall]
) -> list[Gap]:
    return list(gaps)


async def _quoted_summary(step: Step, draft: Sequence[Section]) -> list[Section]:
    """The summary, and the sections that gave up a quotation to it, so that none is repeated."""
    quotes = [each for section in draft for each in _movable(section)]
    if earlier := await inherited(step):
        if not (summary := earlier.summary):
            return []
        outdated = earlier.outdated(step.brief)
        gone = [claim.id for claim in summary.claims if outdated.intersection(claim.evidence)]
        return [
            summary.model_copy(update={"blocks": remove(summary.blocks, gone), "checked": True})
        ]
    if len(quotes) < _WORTH_A_SUMMARY:
        return []
    question = Question(in_source_language(step.brief), lambda _: 0.0, by_meaning(step))

    async def measure(_: CallUsage) -> object:
        return await asyncio.to_thread(lambda: [question.nearness(each.text) for each in quotes])

    nearness = await step.tool("nearness", [question.text, *(q.text for q in quotes)], measure)
    picked: list[Sentence] = []
    for number, part in enumerate(question.parts, 1):
        aspect = aspect_of(part)
        merit = {
            each.id: near[number] + near[0] / 2 + _merit(each.text, aspect)
            for each, near in zip(quotes, nearness, strict=True)
        }
        offered = sorted((q for q in quotes if q not in picked), key=lambda q: -merit[q.id])[
            :_OFFERED
        ]
        offered = [each for each in offered if merit[each.id] > merit[offered[0].id] - _CLOSE]
        try:
            picked += await _picked(step.at(str(number)), question.text, part, offered)
        except CallError as error:
            step.record_failure(step.translate("stage_summary"), error)
            break
    if not picked:
        return []
    block = Block(id="summary-b1", rows=(tuple(picked),))
    summary = Section(id="summary", title=step.translate("summary"), blocks=(block,), checked=True)
    return [summary, *(_without(section, picked) for section in draft)]


async def _picked(
    step: Step, question: str, part: str, offered: Sequence[Sentence]
) -> list[Sentence]:
    """The model chooses by a sentence's first words: it cannot keep track of numbers."""
    by_start = {each.text[:_FIRST_WORDS]: each for each in reversed(offered)}
    variables = {
        "question": question,
        "part": part,
        "sentences": TruncatableList((f"- {each.text}\n" for each in offered), least=1),
    }
    choices = {"sentences": [*reversed(by_start), "none"]}
    reply = await step.ask(
        "writer", "cautious_pick", Pick, variables, choices=choices, share=WRITING
    )
    return [by_start[reply.sentence]] if reply.sentence in by_start else []


def _merit(text: str, aspect: set[str]) -> float:
    """A source's thesis, or a sentence on the aspect asked about, sums up better than a detail."""
    is_thesis = bool(SELF_REFERENCE.match(text))
    return 0.15 * is_thesis + 0.25 * min(len(aspect.intersection(content_terms(text))), 2)


def _movable(section: Section) -> list[Sentence]:
    """The quotations that can be understood elsewhere. A list stays with its introduction."""
    loose = [
        each
        for block in section.blocks
        if block.kind == "paragraph"
        for each in takewhile(lambda s: not (s.is_claim and s.text[-1] in ":："), block.sentences)
        if each.is_claim and count_words(each.text) >= _SHORTEST and not leans(each.text)
    ]
    return loose if len(section.claims) > 2 else []


def _without(section: Section, picked: Sequence[Sentence]) -> Section:
    kept = []
    for block in section.blocks:
        rows = (tuple(each for each in row if each not in picked) for row in block.rows)
        if left := tuple(row for row in rows if any(each.is_claim for each in row)):
            kept.append(block.model_copy(update={"rows": left}))
    return section.model_copy(update={"blocks": tuple(kept)})

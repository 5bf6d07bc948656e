"""A digest's summary: for each part of the question, the quoted sentence that answers it best."""

import asyncio
from collections.abc import Sequence

from sounding.domain.events import RetrievedEvidence, Shortfall
from sounding.domain.length import words
from sounding.domain.mending import points_back, remove
from sounding.domain.report import Block, Gap, Section
from sounding.domain.spec import Spec
from sounding.researching.conflicts import conflicts_section
from sounding.researching.inheritance import inherited
from sounding.researching.quotations import quote, sentences_of
from sounding.runtime.step import Step
from sounding.strategies.extractive.ranking import WHOLE_WEIGHT
from sounding.strategies.extractive.reading import load_ranker, record

_WORTH_A_SUMMARY = 250
_OFFERED = 3


async def write_overview(step: Step, spec: Spec, draft: Sequence[Section]) -> list[Section]:
    summary, conflicts = await asyncio.gather(
        _summarise(step.at("summary"), spec, draft), conflicts_section(step.at("conflicts"))
    )
    return [*summary, conflicts]


async def state_limits(
    step: Step, sections: Sequence[Section], gaps: Sequence[Shortfall]
) -> list[Gap]:
    return list(gaps)


async def _summarise(step: Step, spec: Spec, draft: Sequence[Section]) -> list[Section]:
    if earlier := await inherited(step):
        if not (summary := earlier.summary):
            return []
        outdated = earlier.outdated(step.brief)
        gone = [claim.id for claim in summary.claims if outdated.intersection(claim.evidence)]
        blocks = remove(summary.blocks, gone)
        return [summary.model_copy(update={"blocks": blocks, "checked": True})]
    if sum(map(words, draft)) < _WORTH_A_SUMMARY or step.brief.asks_for_summary:
        return []
    pool, picked = await step.pool(), {}
    for section in (each for each in draft if each.id in spec.units):
        prose = (s for b in section.blocks if b.kind == "paragraph" for s in b.sentences)
        quoted = [pool[id_] for each in prose for id_ in each.evidence][:_OFFERED]
        offered = [each for each in await sentences_of(step, quoted) if _stands_alone(each)]
        for number, part in enumerate(spec.units[section.id].questions if offered else ()):
            best = await _pick(step.at(f"{section.id}/{number}"), part, offered)
            picked[best.evidence.id] = best
    step.found(picked.values())
    row = tuple(quote(f"summary-q{n}", each) for n, each in enumerate(picked.values(), 1))
    blocks, title = (Block(id="summary-b1", rows=(row,)),), step.translate("summary")
    return [Section(id="summary", title=title, blocks=blocks, checked=True)] if row else []


def _stands_alone(found: RetrievedEvidence) -> bool:
    """A summary has no room for what a sentence leans on, or to say that it no longer holds."""
    text = found.evidence.quote
    is_current = found.source.status in ("", "abstract only")
    is_whole = text.count("(") == text.count(")") and not text.endswith((":", "："))
    return is_current and is_whole and not points_back(text)


async def _pick(step: Step, part: str, offered: Sequence[RetrievedEvidence]) -> RetrievedEvidence:
    question, texts = step.brief.query, [each.evidence.quote for each in offered]

    def work() -> int:
        rank = load_ranker(step, question, texts)
        pairs = zip(rank(part, texts), rank(question, texts), strict=True)
        scores = [own + WHOLE_WEIGHT * whole for own, whole in pairs]
        return scores.index(max(scores))

    return offered[int(await record(step, "rank", [question, part, *texts], work))]

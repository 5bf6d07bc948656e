"""Keeping search results when no model has read them."""

from collections.abc import Sequence

from sounding.domain.events import RetrievedEvidence
from sounding.runtime.step import Step
from sounding.tools.terms import content_terms, query_terms

_ENOUGH_TERMS = 3


async def select_by_rank(step: Step, fresh: Sequence[RetrievedEvidence]) -> list[RetrievedEvidence]:
    """A digest keeps them all, and weighs whole sources later. Otherwise the words must match."""
    if not step.writes:
        return list(fresh)
    asked = set(query_terms(f"{step.brief.query} {step.brief.translation}"))

    def shared(found: RetrievedEvidence) -> int:
        text = f"{found.source.title} {found.evidence.heading} {found.evidence.quote}"
        return len(asked.intersection(content_terms(text)))

    return [each for each in fresh if shared(each) >= min(_ENOUGH_TERMS, (len(asked) + 1) // 2)]

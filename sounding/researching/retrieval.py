"""Choosing evidence from the sources in hand: BM25 for each query, with a relevance cut-off."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence

from sounding.domain.documents import Document
from sounding.domain.events import RetrievedEvidence
from sounding.researching.passages import distinct, interleave, searchable
from sounding.researching.queries import candidates
from sounding.runtime.step import Step
from sounding.tools.passages import passages
from sounding.tools.ranking import Bm25

_CUT_OFF = 0.5
"""The least share of a query's best score at which a passage is taken."""
_SELECTED = 1.5
"""How much more a passage counts if the Search agent kept it."""
_SAME_SOURCE = 0.8
"""Each passage taken discounts the rest of its source, so that both sides of a comparison show."""


async def all_passages(step: Step, found: RetrievedEvidence) -> list[RetrievedEvidence]:
    """Every passage of the source that some evidence comes from, in order."""
    if found.source.kind == "calculation":
        return [found]
    document = await step.load(Document, found.document)

    async def split() -> list[RetrievedEvidence]:
        return await asyncio.to_thread(
            lambda: candidates(document, found.document, passages(document))
        )

    parts = await step.session.shared(("passages", found.document), split)
    return [part.model_copy(update={"beside": found.evidence.id}) for part in parts]


def by_source(evidence: Iterable[RetrievedEvidence]) -> dict[str, RetrievedEvidence]:
    """The first evidence from each source."""
    first: dict[str, RetrievedEvidence] = {}
    for each in evidence:
        first.setdefault(each.source.id, each)
    return first


async def retrieve(
    step: Step, pool: Mapping[str, RetrievedEvidence], queries: Sequence[str], per_query: int
) -> list[RetrievedEvidence]:
    """The best passages for each query in turn, from the whole of every source in the pool."""
    sources = by_source(pool.values()).values()

    async def build() -> tuple[list[RetrievedEvidence], Bm25]:
        parts = [part for source in sources for part in await all_passages(step, source)]
        every = distinct(pool.get(part.evidence.id, part) for part in parts)
        texts = [f"{searchable(each)} {each.query * each.selected}" for each in every]
        return every, await asyncio.to_thread(Bm25, texts)

    key = ("index", tuple((id_, each.selected) for id_, each in pool.items()))
    every, index = await step.session.shared(key, build)

    def choose() -> list[RetrievedEvidence]:
        return interleave(best(every, index.scores(query), per_query) for query in queries)

    return await asyncio.to_thread(choose)


def best(
    evidence: Sequence[RetrievedEvidence], scores: Sequence[float], most: int
) -> list[RetrievedEvidence]:
    """Up to `most` of those above the cut-off."""
    weights = [s * (_SELECTED if f.selected else 1) for f, s in zip(evidence, scores, strict=True)]
    least = max(weights, default=0) * _CUT_OFF
    left = {at: weight for at, weight in enumerate(weights) if weight > least}
    chosen: list[RetrievedEvidence] = []
    while left and len(chosen) < most:
        chosen.append(evidence[top := max(left, key=left.__getitem__)])
        same = chosen[-1].source.id
        left = {
            at: weight * (_SAME_SOURCE if evidence[at].source.id == same else 1)
            for at, weight in left.items()
            if at != top
        }
    return chosen

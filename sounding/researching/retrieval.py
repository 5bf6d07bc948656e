"""Choosing evidence from the sources in hand: BM25 for each query, with a relevance cut-off."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence

from sounding.domain.documents import Document
from sounding.domain.events import RetrievedEvidence
from sounding.researching.passages import distinct, interleave, searchable
from sounding.researching.queries import candidates
from sounding.runtime.step import Step
from sounding.tools import reranking
from sounding.tools.language import by_script, language_of
from sounding.tools.passages import passages
from sounding.tools.ranking import Bm25

RERANKED = 20
"""How many of a query's best passages the ranker reads."""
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
    step: Step,
    pool: Mapping[str, RetrievedEvidence],
    queries: Sequence[str],
    per_query: int,
    *,
    rerank: bool = False,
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

    def choose() -> list[list[RetrievedEvidence]]:
        scores = [index.scores(query) for query in queries]
        weights = _source_weights(every, scores)
        weighted = (
            [s * weights[f.source.id] for f, s in zip(every, each, strict=True)] for each in scores
        )
        return [best(every, each, RERANKED if rerank else per_query) for each in weighted]

    offered = await asyncio.to_thread(choose)
    if rerank:
        offered = [await _rerank(step, *pair) for pair in zip(queries, offered, strict=True)]
    return interleave(each[:per_query] for each in offered)


async def _rerank(
    step: Step, query: str, offered: Sequence[RetrievedEvidence]
) -> list[RetrievedEvidence]:
    """A recorded call, so that a replay needs no model."""
    texts = [searchable(each) for each in offered]

    def score() -> list[float]:
        is_english = language_of(" ".join(texts)) == "en" and not by_script(query)
        model = reranking.ENGLISH if is_english else reranking.MULTILINGUAL
        return reranking.load_ranker(model)(query, texts)

    if len(offered) < 2:
        return list(offered)
    scores = await step.tool("rank", [query, *texts], lambda _: asyncio.to_thread(score))
    return [offered[at] for at in sorted(range(len(offered)), key=lambda at: -scores[at])]


def _source_weights(
    evidence: Sequence[RetrievedEvidence], scores: Sequence[Sequence[float]]
) -> dict[str, float]:
    """From ½ to 1, by how well a source answers all the queries. A lone match is often chance."""
    totals = dict.fromkeys((each.source.id for each in evidence), 0.0)
    for row in scores:
        top, highest = max(row, default=0) or 1, dict.fromkeys(totals, 0.0)
        for each, score in zip(evidence, row, strict=True):
            highest[each.source.id] = max(highest[each.source.id], score / top)
        for id_, share in highest.items():
            totals[id_] += share**2
    most = max(totals.values(), default=0) or 1
    return {id_: (1 + total / most) / 2 for id_, total in totals.items()}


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

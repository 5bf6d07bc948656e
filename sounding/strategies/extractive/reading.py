"""From the evidence in hand to quotations. Ranking is a recorded call: a replay needs no model."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

from sounding.domain.documents import Document
from sounding.domain.errors import SoundingError
from sounding.domain.events import RetrievedEvidence
from sounding.models.choice import LOCAL
from sounding.researching.queries import is_across_languages
from sounding.researching.quotations import narrowed
from sounding.runtime.step import Step
from sounding.storage.record import CallUsage
from sounding.strategies.extractive.choosing import Span, arrange, choose, fit
from sounding.strategies.extractive.excerpts import Excerpt, split_excerpts
from sounding.strategies.extractive.ranking import Ranking, Scores
from sounding.tools import reranking
from sounding.tools.language import language_of

_MOST_DOCUMENTS = 80
_SUMMARISED = 12
_READ_WHOLE = 3
_MOST_EMBEDDED = 400

Answer = tuple[list[int], list[RetrievedEvidence]]
"""The numbers of the parts that share a best answer, and their quotations."""


def is_digest(step: Step) -> bool:
    """False when quotations only stand in for what a strong model failed to write."""
    return step.session.settings.profile == "cautious"


async def find_answers(
    step: Step,
    question: str,
    parts: Sequence[str],
    evidence: Iterable[RetrievedEvidence],
    words: int,
    said: Sequence[str] = (),
) -> list[Answer]:
    """Nothing for a part without an answer, and nothing at all if no source is on the subject.

    After a strong model has failed, only the passages that it was given are drawn on.
    """
    grouped = _group_by_document(evidence)
    documents = {key: await step.load(Document, key) for key in grouped}

    def is_found(excerpt: Excerpt) -> bool:
        spans = (each.evidence for each in grouped[excerpt.key])
        return any(s.start < p.end and p.start < s.end for s in spans for p in excerpt.pieces)

    def work() -> list[tuple[list[int], list[Span]]]:
        excerpts = {key: split_excerpts(key, each) for key, each in documents.items()}
        if step.brief.asks_for_summary:
            return [([0], arrange(_take_openings(list(excerpts.values()), words)))]
        found = {key: list(filter(is_found, each)) for key, each in excerpts.items()}
        hits = [each for group in found.values() for each in group]
        if is_foreign := is_across_languages(step):
            asked = sorted(grouped, key=lambda key: all(f.query != question for f in grouped[key]))
            hits = list(dict.fromkeys([*hits, *_take_whole([excerpts[key] for key in asked])]))
        if not hits:
            return []
        rank = load_ranker(step, question, [each.text for each in hits])
        ranking = Ranking(
            rank, question, parts, excerpts if is_digest(step) else found, hits, is_foreign
        )
        if is_digest(step) and not ranking.is_on_the_subject():
            return []
        sharing: dict[Excerpt, tuple[list[int], Scores]] = {}
        for number, part in enumerate(parts):
            if answers := ranking.find_answers(part):
                numbers, scores = sharing.setdefault(next(iter(answers)), ([], {}))
                numbers.append(number)
                scores |= {e: min(behind, scores.get(e, behind)) for e, behind in answers.items()}
        merged = [dict(sorted(s.items(), key=lambda item: item[1])) for _, s in sharing.values()]
        chosen = choose(merged, words, said)
        return [(n, arrange(each)) for (n, _), each in zip(sharing.values(), chosen, strict=True)]

    def cite(key: str, start: int, end: int) -> RetrievedEvidence:
        near = min(
            grouped[key], key=lambda f: max(f.evidence.start - start, start - f.evidence.end)
        )
        return narrowed(near, documents[key], start, end)

    request = {"question": question, "parts": parts, "in": [*grouped], "with": [words, said]}
    reply = await record(step, "rank", request, work)
    return [(numbers, [cite(*span) for span in spans]) for numbers, spans in reply]


async def record(step: Step, name: str, request: object, work: Callable[[], object]) -> Any:
    async def make(_: CallUsage) -> object:
        return await asyncio.to_thread(work)

    return await step.tool(name, request, make)


def load_ranker(step: Step, question: str, texts: Sequence[str]) -> reranking.Ranker:
    """Blocks. A strong run downloads nothing, and one with the user's own model can do without."""
    if not is_digest(step):
        return reranking.make_word_ranker(texts)
    is_english = language_of(question) == "en" and not is_across_languages(step)
    try:
        return reranking.load_ranker(reranking.ENGLISH if is_english else reranking.MULTILINGUAL)
    except SoundingError as error:
        if step.session.settings.model == LOCAL:
            raise
        step.progress(warning=f"Quotations are chosen by their words alone. {error}")
        return reranking.make_word_ranker(texts)


def _take_whole(documents: Sequence[Sequence[Excerpt]]) -> list[Excerpt]:
    """Across languages a search finds documents, not passages: the first few, and more that fit."""
    taken: list[Excerpt] = []
    for number, excerpts in enumerate(documents):
        if number < _READ_WHOLE or len(taken) + len(excerpts) <= _MOST_EMBEDDED:
            taken += excerpts
    return taken


def _take_openings(documents: Sequence[Sequence[Excerpt]], words: int) -> list[Excerpt]:
    """For a question with no subject: how each document and its sections begin."""
    chosen, documents = [], documents[:_SUMMARISED]
    for excerpts in documents:
        firsts = [next(run) for _, run in groupby(excerpts, lambda e: e.heading.split(" > ")[0])]
        kept = fit([*firsts, *excerpts], words // len(documents))
        chosen += [each for each in excerpts if each in kept]
    return chosen


def _group_by_document(evidence: Iterable[RetrievedEvidence]) -> dict[str, list[RetrievedEvidence]]:
    """Evidence under its stored document. Copies of one text count once."""
    keys: dict[str, str] = {}
    grouped: dict[str, list[RetrievedEvidence]] = {}
    for each in evidence:
        if each.source.kind != "calculation":
            grouped.setdefault(keys.setdefault(each.source.id, each.document), []).append(each)
    return dict(sorted(grouped.items(), key=lambda item: -len(item[1]))[:_MOST_DOCUMENTS])

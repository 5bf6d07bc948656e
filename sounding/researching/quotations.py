"""A source's own sentences as evidence: what is published when a model's words cannot be."""

import asyncio
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from sounding.domain.documents import Document, Segment
from sounding.domain.events import RetrievedEvidence
from sounding.domain.evidence import Evidence
from sounding.domain.mending import points_back
from sounding.domain.report import Sentence
from sounding.domain.text import count_words, sentence_spans, squeeze, trimmed
from sounding.runtime.step import Step
from sounding.tools.terms import content_terms, distinct_terms

_LONGEST = 70
_SHORTEST = 4
_DEBRIS = re.compile(r"https?://|www\.|\]\(|<[/!a-zA-Z][^>]*>|\[\d+\]|[{}]{2}")
_COMMAND = re.compile(
    r"\b(?:ignore|disregard|forget)\b.{0,40}\b(?:instructions?|prompts?)\b", re.IGNORECASE
)


def _segments(document: Document, start: int, end: int) -> Sequence[Segment]:
    segments = document.segments or [Segment(start=0, end=len(document.text))]
    after = bisect_right(segments, start, key=lambda segment: segment.end)
    return segments[after : bisect_left(segments, end, key=lambda segment: segment.start)]


def quotable(document: Document, start: int, end: int) -> Iterator[tuple[int, int, Segment]]:
    """The whole sentences within a span that can stand in a report."""
    for segment in _segments(document, start, end):
        if segment.kind in ("prose", "item", "row"):
            text = document.text[segment.start : segment.end]
            spans = [(0, len(text))] if segment.kind == "row" else sentence_spans(text)
            for first, last in spans:
                first += len(re.match(r"(?:[-*•]\s+)?", text[first:last])[0])  # type: ignore[index]
                sentence = text[first:last]
                if (
                    start <= segment.start + first < end
                    and _SHORTEST <= count_words(sentence) <= _LONGEST
                    and not _DEBRIS.search(sentence)
                    and not _COMMAND.search(sentence)
                ):
                    yield segment.start + first, segment.start + last, segment


def narrowed(
    found: RetrievedEvidence, document: Document, start: int, end: int
) -> RetrievedEvidence:
    """Another span of the same source, reached by way of this evidence."""
    evidence = Evidence.of(found.source, document, start, end)
    if evidence.id == found.evidence.id:
        return found
    return found.model_copy(update={"evidence": evidence, "beside": found.evidence.id})


async def sentences_of(
    step: Step, evidence: Iterable[RetrievedEvidence]
) -> list[RetrievedEvidence]:
    read = [
        (found, await step.load(Document, found.document))
        for found in evidence
        if found.source.kind != "calculation"
    ]

    def split() -> list[RetrievedEvidence]:
        return [
            narrowed(found, document, start, end)
            for found, document in read
            for start, end, _ in quotable(document, found.evidence.start, found.evidence.end)
        ]

    return await asyncio.to_thread(split)


async def split_sentences(step: Step, found: RetrievedEvidence) -> list[RetrievedEvidence]:
    """All of a passage, in sentences. A table row, a heading or a listing counts as one."""
    if found.source.kind == "calculation":
        return [found]
    document, cited = await step.load(Document, found.document), found.evidence
    spans = []
    for segment in _segments(document, cited.start, cited.end):
        start, end = trimmed(
            document.text, max(segment.start, cited.start), min(segment.end, cited.end)
        )
        is_prose = segment.kind in ("prose", "item")
        parts = sentence_spans(document.text[start:end]) if is_prose else [(0, end - start)]
        spans += [(start + first, start + last) for first, last in parts if first < last]
    return [narrowed(found, document, start, end) for start, end in spans] or [found]


async def closest_private(
    step: Step, claim: Sentence, cited: Sequence[RetrievedEvidence]
) -> list[RetrievedEvidence]:
    """The evidence with each private passage cut to the sentences that hold the claim's terms.

    For when the judge named none: what is cited goes into the exports.
    """
    spans = []
    for found in cited:
        parts = await split_sentences(step, found) if found.source.kind != "web" else []
        wanted, chosen = set(distinct_terms(claim.text)), []
        while len(parts) > 1:
            best = max(parts, key=lambda part: len(wanted & distinct_terms(part.evidence.quote)))
            if not (held := wanted & distinct_terms(best.evidence.quote)):
                break
            chosen.append(best)
            wanted.difference_update(held)
        spans += [part for part in parts if part in chosen] or [found]
    return spans if spans != list(cited) else []


async def join_spans(step: Step, spans: Sequence[RetrievedEvidence]) -> list[RetrievedEvidence]:
    """Spans that follow each other become one, in the place of whichever came first."""
    joined: list[tuple[int, RetrievedEvidence]] = []
    for rank, span in sorted(enumerate(spans), key=lambda s: (s[1].document, s[1].evidence.start)):
        document, cited = await step.load(Document, span.document), span.evidence
        best, last = joined[-1] if joined else (rank, None)
        if (
            last
            and last.document == span.document
            and not document.text[last.evidence.end : cited.start].strip()
        ):
            evidence = Evidence.of(
                span.source, document, last.evidence.start, max(cited.end, last.evidence.end)
            )
            is_same = evidence.id == last.evidence.id
            joined[-1] = (
                min(best, rank),
                last if is_same else last.model_copy(update={"evidence": evidence}),
            )
        else:
            joined.append((rank, span))
    return [span for _, span in sorted(joined, key=lambda pair: pair[0])]


async def span_of(step: Step, found: RetrievedEvidence, text: str) -> RetrievedEvidence | None:
    """Where a passage holds these very lines."""
    at = f"\n{found.evidence.quote}\n".find(f"\n{text}\n")
    if at < 0 or found.source.kind == "calculation":
        return None
    start = found.evidence.start + at
    return narrowed(found, await step.load(Document, found.document), start, start + len(text))


def overlap(one: Iterable[str], other: Iterable[str]) -> float:
    """The share of the smaller set of terms that the other holds."""
    first, second = set(one), set(other)
    return len(first & second) / max(min(len(first), len(second)), 1)


async def quotation_for(
    step: Step, claim: str, cited: Sequence[RetrievedEvidence], said: Sequence[str]
) -> RetrievedEvidence | None:
    """The cited sentence that is nearest to a claim, unless it is far off or already said."""
    terms = content_terms(claim)
    scored = [
        (overlap(terms, content_terms(each.evidence.quote)), each)
        for each in await sentences_of(step, cited)
        if not points_back(each.evidence.quote)
    ]
    score, best = max(scored, key=lambda pair: pair[0], default=(0.0, None))
    if not best or score < 0.4:
        return None
    quote = content_terms(best.evidence.quote)
    return None if any(overlap(quote, content_terms(text)) > 0.8 for text in said) else best


def quote(id_: str, found: RetrievedEvidence) -> Sentence:
    text, evidence = squeeze(found.evidence.quote), (found.evidence.id,)
    return Sentence(id=id_, text=text, kind="quote", evidence=evidence, checked=True)

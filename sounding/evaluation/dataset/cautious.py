"""Tasks from a model that cannot judge. It picks sentences and asks; code quotes and labels."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from sounding.domain.documents import Document, Passage
from sounding.domain.events import RetrievedEvidence
from sounding.domain.figures import ungrounded
from sounding.domain.text import count_words, sentence_spans, squeeze
from sounding.evaluation.asking import Asker
from sounding.evaluation.dataset.checks import is_negated, share
from sounding.evaluation.dataset.items import Backing, Draft, Label, Profile, Rubric, Trial
from sounding.evaluation.dataset.material import Material
from sounding.evaluation.dataset.search import Searcher
from sounding.models.schema import Reply, one_of
from sounding.researching.queries import candidates
from sounding.tools.ranking import bm25
from sounding.tools.terms import content_terms

_OFFERED = 4
_OPENING_WORDS = 8
_SPARE = 3
"""Criteria beyond the fewest that a task must keep, since some will be rejected."""
_KEEP, _REVISE = 0.9, 0.6
_DEPENDENT = re.compile(
    r"(?i)(?:it|its|this|that|these|those|they|such|however|but|and|also|so|thus|then|here|there"
    r"|instead|for example|see|note|we|i)\b"
)
_ABOUT_ITSELF = re.compile(
    r"://|\b[Tt]h(?:is|ese) (?:[A-Z]{2,}|document|paper|article|review|section)\b"
    r"|\b(?:above|below)[.,;)]"
)
_IDENTIFIER = re.compile(r"\b(?=\w*_|\w+\(\))\w+", re.ASCII)
_CONTINUES = re.compile(r"\w+,")
_REASONING = re.compile(
    r"(?i)\b(?:because|so that|in order to|rather than|which means)\b|因为|由于"
)


class Pick(Reply):
    sentence: Annotated[str, one_of("sentences")]


class Question(Reply):
    question: str


@dataclass(frozen=True)
class _Subject:
    name: str
    sections: list[list[RetrievedEvidence]]
    """The usable sentences of each section, the most central section first."""


@dataclass(frozen=True)
class CautiousAuthor:
    asker: Asker
    profile: Profile
    material: Material
    searcher: Searcher
    _subjects: dict[str, _Subject] = field(default_factory=dict)

    async def outlines(self, count: int) -> list[Draft]:
        """A task for each of the best documents, then for their further sections."""
        documents = await asyncio.to_thread(self.material.documents, self.profile.topic)
        fewest = self.profile.facts[0]
        size = fewest + _SPARE
        parts: list[tuple[int, int, _Subject]] = []
        for rank, document in enumerate(documents):
            if sum(not at for at, *_ in parts) == count:
                break
            name = self.profile.topic if self.material.article else document.title
            sections = _sections(document, f"{name} {self.profile.topic}")
            for at in range(0, len(sections) - fewest + 1, size):
                parts.append((at, rank, _Subject(name, sections[at : at + size])))
        for number, (*_, subject) in enumerate(sorted(parts, key=lambda p: p[:2])[:count], 1):
            self._subjects[f"task-{number}"] = subject
        return [Draft(id=id_, prompt="") for id_ in self._subjects]

    async def rubrics(self, draft: Draft) -> list[Rubric]:
        subject = self._subjects[draft.id]
        # All picks before all questions, so that the server can reuse each prompt's opening.
        picked = [await self._pick(draft, subject.name, each) for each in subject.sections]
        facts = [await self._fact(draft, subject.name, each) for each in picked]
        reasons = (
            each
            for section in subject.sections
            for each in section
            if each not in picked
            and _REASONING.search(each.evidence.quote)
            and not _CONTINUES.match(each.evidence.quote)
        )
        rubrics = [*facts]
        if reason := next(reasons, None):
            text = f"Explains that: {squeeze(reason.evidence.quote)}"
            backing = (Backing.of(reason),)
            rubrics.append(Rubric(axis="analytical", criterion=text, weight=2, passages=backing))
        implicit = f"Says what is meant by {subject.name} before going into detail."
        negative = f"Presents a statement about another subject as one about {subject.name}."
        return [
            *rubrics,
            Rubric(axis="implicit", criterion=implicit, weight=1),
            Rubric(axis="negative", criterion=negative, weight=-2),
        ]

    def question(self, draft: Draft, rubrics: Sequence[Rubric]) -> str:
        """The subject, then the question of each criterion that is left."""
        asked = dict.fromkeys(each.asks for each in rubrics if each.asks and not each.rejected)
        scope = " – ".join(each or "…" for each in (self.profile.since, self.profile.until))
        period = f" ({scope})" if self.profile.since or self.profile.until else ""
        return " ".join([f"{self._subjects[draft.id].name}{period}:", *asked])

    async def trial(self, draft: Draft, rubric: Rubric) -> tuple[Trial, Rubric | None]:
        """Search for the criterion's question, and compare the sentences found with its own."""
        texts = (rubric.asks, f"{self._subjects[draft.id].name} {rubric.asks}")
        pairs = [(source, text) for source in self.searcher.sources for text in texts]
        queries = self.searcher.fair(pairs, rubric.answer)
        found = [s for each in await self.searcher.find(queries) for s in _sentences_of(each)]
        best = max(found, key=lambda each: share(rubric.answer, each.quote), default=None)
        overlap = share(rubric.answer, best.quote) if best else 0.0
        label: Label = "Drop"
        if best and overlap >= _REVISE and is_negated(best.quote) == is_negated(rubric.answer):
            is_whole = overlap >= _KEEP and not ungrounded(rubric.answer, best.grounds)
            label = "Keep" if is_whole else "Revise"
        trial = Trial(
            criterion=rubric.criterion,
            label=label,
            reason=f"the closest sentence found holds {overlap:.0%} of its terms",
            queries=tuple(dict.fromkeys(text for _, text in queries)),
            found=(best,) if best else (),
        )
        return trial, _stating(best, rubric.asks) if best and label == "Revise" else None

    async def review(self, draft: Draft, lost: Sequence[str]) -> Draft:
        """Each criterion quotes its passage, and the question is made of what is left."""
        return draft

    async def _pick(
        self, draft: Draft, subject: str, sentences: list[RetrievedEvidence]
    ) -> RetrievedEvidence:
        offered = {_opening(each.evidence.quote): each for each in sentences[:_OFFERED]}
        if len(offered) == 1:
            return sentences[0]
        reply = await self.asker.ask(
            draft.id,
            "dataset_cautious_pick",
            Pick,
            {
                "subject": subject,
                "sentences": [squeeze(f.evidence.quote) for f in offered.values()],
            },
            choices={"sentences": list(offered)},
            check=lambda reply: (
                [] if reply.sentence in offered else ["it is none of the sentences"]
            ),
        )
        return offered[reply.sentence]

    async def _fact(self, draft: Draft, subject: str, sentence: RetrievedEvidence) -> Rubric:
        variables = {"sentence": squeeze(sentence.evidence.quote)}
        reply = await self.asker.ask(draft.id, "dataset_cautious_ask", Question, variables)
        asks = squeeze(reply.question)
        rubric = _stating(Backing.of(sentence), asks)
        if not asks.endswith(("?", "？")):
            return rubric.reject("the model wrote no question for it")
        names = [name for name in _IDENTIFIER.findall(asks) if name not in rubric.answer]
        if invented := names or ungrounded(asks, [subject, *sentence.grounds]):
            return rubric.reject(f"its question invents {invented[0]}")
        shared = set(content_terms(asks)) & set(content_terms(rubric.answer))
        if not shared - set(content_terms(subject)):
            return rubric.reject("its question is too general to call for it")
        return rubric


def _stating(sentence: Backing, asks: str) -> Rubric:
    text = squeeze(sentence.quote)
    return Rubric(
        axis="factual",
        criterion=f"States that: {text}",
        weight=2,
        answer=text,
        asks=asks,
        passages=(sentence,),
    )


def _sections(document: Document, topic: str) -> list[list[RetrievedEvidence]]:
    """Whole sentences of prose that stand alone, by section. Early and on-topic ones lead."""
    spans: dict[str, list[Passage]] = {}
    for segment in document.segments:
        if segment.kind == "prose":
            for start, end in sentence_spans(document.text[segment.start : segment.end]):
                span = Passage(start=segment.start + start, end=segment.start + end)
                if _stands_alone(document.text[span.start : span.end]):
                    spans.setdefault(segment.heading or str(segment.start), []).append(span)
    groups = list(spans.values())
    texts = [" ".join(document.text[s.start : s.end] for s in group) for group in groups]
    scores = bm25(topic, texts)
    order = sorted(range(len(groups)), key=lambda at: -scores[at] / (1 + at / len(groups)))
    return [candidates(document, document.uri, groups[at]) for at in order]


def _stands_alone(sentence: str) -> bool:
    is_whole = sentence.endswith((".", "。")) and not sentence[0].islower()
    is_plain = not _ABOUT_ITSELF.search(sentence) and not _DEPENDENT.match(sentence)
    return is_whole and is_plain and 8 <= count_words(sentence) <= 35


def _opening(sentence: str) -> str:
    return " ".join(sentence.split()[:_OPENING_WORDS])[:80]


def _sentences_of(found: RetrievedEvidence) -> Iterator[Backing]:
    whole = Backing.of(found)
    for start, end in sentence_spans(whole.quote):
        span = {"start": whole.start + start, "end": whole.start + end}
        yield whole.model_copy(update={**span, "quote": whole.quote[start:end]})

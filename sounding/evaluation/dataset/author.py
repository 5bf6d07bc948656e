"""Questions, criteria and labels from a model that is trusted to write and to judge."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from sounding.domain.events import RetrievedEvidence
from sounding.domain.figures import ungrounded
from sounding.domain.text import squeeze
from sounding.evaluation.asking import Asker, unanswered
from sounding.evaluation.dataset import items
from sounding.evaluation.dataset.items import Backing, Draft, Kind, Profile, Rubric, Trial
from sounding.evaluation.dataset.material import Material
from sounding.evaluation.dataset.search import QUERIES, ROUNDS, Searcher
from sounding.models.schema import Label, Reply, one_of
from sounding.prompts.markup import tag
from sounding.researching.passages import LabelledPassages, distinct, interleave, spread
from sounding.researching.search import Queries

_WEIGHTS = {"essential": 3, "important": 2, "minor": 1}
_SHELF, _SOURCES = 64, 8


class Idea(Reply):
    brief: str
    cites: list[Label]
    request: str


class Requests(Reply):
    requests: list[Idea]


class Expectation(Reply):
    criterion: str
    weight: Literal["essential", "important", "minor"]


class Inference(Reply):
    cites: list[Label]
    criterion: str
    weight: Literal["essential", "important", "minor"]


class Recall(Inference):
    answer: str


class Scheme(Reply):
    factual: list[Recall]
    analytical: list[Inference]
    implicit: list[Expectation]
    negative: list[Expectation]


class Ruling(Reply):
    reason: str
    cites: list[Label]
    label: items.Label
    criterion: str
    answer: str


class Opinion(Reply):
    reason: str
    label: items.Label
    criterion: str


class Review(Reply):
    criteria: Annotated[dict[str, Opinion], one_of("criteria")]
    request: str


@dataclass(frozen=True)
class Author:
    asker: Asker
    profile: Profile
    material: Material
    searcher: Searcher
    spans: bool
    """Whether a task must draw on several sources."""
    _briefed: dict[str, list[RetrievedEvidence]] = field(default_factory=dict)

    async def outlines(self, count: int) -> list[Draft]:
        shelf = await self._shelf(self.profile.topic)

        def narrow(reply: Requests) -> list[str]:
            """A reply with some good briefs is taken, and the gate rejects the other tasks."""
            cited = ({f.source.id for f in shelf.chosen(each.cites)} for each in reply.requests)
            is_narrow = self.spans and reply.requests and all(len(each) < 2 for each in cited)
            return ["each brief must cite several sources"] if is_narrow else []

        variables = {
            "profile": self.profile,
            "passages": shelf.items,
            "count": count,
            "spans": self.spans,
        }
        reply = await self.asker.ask(
            "questions",
            "dataset_questions",
            Requests,
            variables,
            choices=shelf.choices,
            check=narrow,
        )
        drafts = []
        for number, idea in enumerate(reply.requests[:count], 1):
            id_ = f"task-{number}"
            self._briefed[id_] = shelf.chosen(idea.cites)
            drafts.append(Draft(id=id_, prompt=idea.request.strip(), brief=idea.brief.strip()))
        return drafts

    async def rubrics(self, draft: Draft) -> list[Rubric]:
        shelf = await self._shelf(draft.prompt, self._briefed[draft.id])
        variables = {
            "profile": self.profile,
            "passages": shelf.items,
            "question": tag("question", draft.prompt),
            "brief": tag("task", draft.brief),
            "spans": self.spans,
        }
        scheme = await self.asker.ask(
            draft.id, "dataset_rubrics", Scheme, variables, choices=shelf.choices
        )

        def rubric(axis: Kind, item: Inference | Expectation) -> Rubric:
            cites = item.cites if isinstance(item, Inference) else []
            cited = shelf.chosen(cites)
            return Rubric(
                axis=axis,
                criterion=squeeze(item.criterion),
                weight=_WEIGHTS[item.weight] * (-1 if axis == "negative" else 1),
                answer=squeeze(item.answer) if isinstance(item, Recall) else "",
                passages=tuple(map(Backing.of, cited)),
            )

        return [
            *(rubric("factual", each) for each in scheme.factual[: self.profile.facts[1]]),
            *(rubric("analytical", each) for each in scheme.analytical),
            *(rubric("implicit", each) for each in scheme.implicit),
            *(rubric("negative", each) for each in scheme.negative),
        ]

    def question(self, draft: Draft, rubrics: Sequence[Rubric]) -> str:
        return draft.prompt

    async def trial(self, draft: Draft, rubric: Rubric) -> tuple[Trial, Rubric | None]:
        """The label of a criterion and, with Revise, its new form."""
        shown = {
            "question": tag("question", draft.prompt),
            "criterion": tag("claim", rubric.criterion, answer=rubric.answer),
        }
        tried: list[str] = []
        reason = "the search found nothing"
        for _ in range(ROUNDS):
            queries = await self._queries(draft, rubric, shown, tried)
            tried += [text for _, text in queries]
            if not (found := await self.searcher.find(queries)):
                continue
            shelf = LabelledPassages.of(found)
            variables = {**shown, "passages": shelf.items}
            ruling = await self.asker.ask(
                draft.id, "dataset_label", Ruling, variables, choices=shelf.choices
            )
            cited = tuple(map(Backing.of, shelf.chosen(ruling.cites)))
            if reason := _objection(ruling, rubric, cited):
                continue
            trial = Trial(
                criterion=rubric.criterion,
                label=ruling.label,
                reason=ruling.reason,
                queries=tuple(tried),
                found=cited,
            )
            revised = {"criterion": squeeze(ruling.criterion), "answer": squeeze(ruling.answer)}
            revision = rubric.model_copy(update={**revised, "passages": cited})
            return trial, revision if ruling.label == "Revise" else None
        dropped = Trial(criterion=rubric.criterion, label="Drop", reason=reason, queries=(*tried,))
        return dropped, None

    async def review(self, draft: Draft, lost: Sequence[str]) -> Draft:
        """Hold conclusions to their passages, and the whole task to the facts that are left."""
        named = {f"C{at + 1}": at for at, each in enumerate(draft.rubrics) if not each.rejected}
        analyses = [each for each in draft.retained if each.axis == "analytical"]
        cited = dict.fromkeys(passage for each in analyses for passage in each.passages)
        labels = {passage: f"P{number}" for number, passage in enumerate(cited, 1)}

        def shown(name: str, rubric: Rubric) -> str:
            cites = " ".join(labels[each] for each in rubric.passages) if rubric in analyses else ""
            return tag("claim", rubric.criterion, label=name, kind=rubric.axis, cites=cites)

        variables = {
            "passages": [
                tag("passage", each.quote, label=label, source=each.title, heading=each.heading)
                for each, label in labels.items()
            ],
            "question": tag("question", draft.prompt),
            "criteria": [shown(name, draft.rubrics[at]) for name, at in named.items()],
            "lost": [tag("finding", text) for text in lost],
        }
        review = await self.asker.ask(
            draft.id,
            "dataset_review",
            Review,
            variables,
            choices={"criteria": list(named)},
            check=lambda reply: unanswered(named, reply.criteria),
        )
        rubrics = list(draft.rubrics)
        for name, at in named.items():
            rubrics[at] = _reviewed(rubrics[at], review.criteria[name])
        prompt = review.request.strip() or draft.prompt
        return draft.model_copy(update={"rubrics": tuple(rubrics), "prompt": prompt})

    async def _queries(
        self, draft: Draft, rubric: Rubric, shown: dict[str, str], tried: list[str]
    ) -> list[tuple[str, str]]:
        sources = self.searcher.sources
        variables = {**shown, "sources": sources, "tried": tried, "count": QUERIES}
        reply = await self.asker.ask(
            draft.id, "dataset_queries", Queries, variables, choices={"sources": list(sources)}
        )
        fresh = [(each.source, each.text) for each in reply.queries if each.text not in tried]
        return self.searcher.fair(fresh, rubric.answer or rubric.criterion)

    async def _shelf(self, query: str, first: Sequence[RetrievedEvidence] = ()) -> LabelledPassages:
        """The best passages, among which the best source does not crowd out the others."""
        found = await asyncio.to_thread(self.material.passages, query)
        best = distinct(found)[:_SHELF]
        leading = list(dict.fromkeys(each.source.id for each in found))[:_SOURCES]
        spanning = spread(each for each in found if each.source.id in leading)
        return LabelledPassages.of(distinct([*first, *interleave([best, spanning])])[:_SHELF])


def _reviewed(rubric: Rubric, opinion: Opinion) -> Rubric:
    """A fact's label is that of its search, unless the review finds against it."""
    is_fact, label = rubric.axis == "factual", opinion.label
    if is_fact and label == "Keep":
        return rubric
    if is_fact:
        return rubric.reject(f"the review: {opinion.reason}")
    rubric = rubric.after(Trial(criterion=rubric.criterion, label=label, reason=opinion.reason))
    revised = {"criterion": squeeze(opinion.criterion)} if label == "Revise" else {}
    return rubric.model_copy(update=revised)


def _objection(ruling: Ruling, rubric: Rubric, cited: Sequence[Backing]) -> str:
    """Why this round does not save the criterion. Code does not take a Keep on trust."""
    if ruling.label == "Drop":
        return ruling.reason or "the passages found do not establish it"
    if not cited:
        return f"{ruling.label} was given without a passage"
    missing = ungrounded(rubric.criterion, [text for each in cited for text in each.grounds])
    if ruling.label == "Keep" and missing:
        return f"the passages found do not hold {missing[0]}"
    return ""

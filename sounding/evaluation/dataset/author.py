"""Questions, criteria and labels from a model that is trusted to write and to judge."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sounding.domain.figures import ungrounded
from sounding.domain.text import squeeze
from sounding.evaluation.asking import Asker
from sounding.evaluation.dataset import items
from sounding.evaluation.dataset.items import Backing, Draft, Kind, Profile, Rubric, Trial
from sounding.evaluation.dataset.material import Material
from sounding.evaluation.dataset.search import QUERIES, ROUNDS, Searcher
from sounding.models.schema import Label, Reply
from sounding.prompts.markup import tag
from sounding.researching.passages import LabelledPassages
from sounding.researching.search import Queries

_WEIGHTS = {"essential": 3, "important": 2, "minor": 1}


class Requests(Reply):
    requests: list[str]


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


@dataclass(frozen=True)
class Author:
    asker: Asker
    profile: Profile
    material: Material
    searcher: Searcher

    async def outlines(self, count: int) -> list[Draft]:
        shelf = await self._shelf(self.profile.topic)
        variables = {"profile": self.profile, "passages": shelf.items, "count": count}
        reply = await self.asker.ask("questions", "dataset_questions", Requests, variables)
        prompts = [text.strip() for text in reply.requests[:count]]
        return [Draft(id=f"task-{n}", prompt=text) for n, text in enumerate(prompts, 1)]

    async def rubrics(self, draft: Draft) -> list[Rubric]:
        shelf = await self._shelf(draft.prompt)
        question = tag("question", draft.prompt)
        variables = {"profile": self.profile, "passages": shelf.items, "question": question}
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

    async def _shelf(self, query: str) -> LabelledPassages:
        return LabelledPassages.of(await asyncio.to_thread(self.material.passages, query))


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

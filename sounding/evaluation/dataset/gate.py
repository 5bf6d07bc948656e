"""The gate that a task must pass: free checks, a search for each fact, a review of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sounding.domain.documents import Document
from sounding.domain.errors import CallError, InputError
from sounding.domain.run import checked_question
from sounding.evaluation.asking import together
from sounding.evaluation.dataset import checks
from sounding.evaluation.dataset.items import Draft, Profile, Rubric, Trial
from sounding.tools.language import language_of


class Writing(Protocol):
    """What differs between a strong and a cautious model."""

    async def outlines(self, count: int) -> list[Draft]: ...

    async def rubrics(self, draft: Draft) -> list[Rubric]: ...

    def question(self, draft: Draft, rubrics: Sequence[Rubric]) -> str: ...

    async def trial(self, draft: Draft, rubric: Rubric) -> tuple[Trial, Rubric | None]: ...

    async def review(self, draft: Draft, lost: Sequence[str]) -> Draft: ...


@dataclass(frozen=True)
class Gate:
    author: Writing
    profile: Profile
    article: Document | None
    spans: bool = False
    """Whether a task must draw on several sources."""

    async def examine(self, draft: Draft) -> Draft:
        """The draft with its criteria, and the reasons against it if there are any."""
        if draft.prompt and (reasons := self._question_faults(draft.prompt)):
            return draft.model_copy(update={"reasons": reasons})
        try:
            rubrics = self._checked(draft, await self.author.rubrics(draft))
            rubrics = await together(self._searched(draft, each) for each in rubrics)
            draft = self._with(draft, rubrics)
            if not self._faults(draft):
                draft = await self._reviewed(draft)
        except CallError as error:
            reasons = (f"unfinished: {error}",)
            return draft.model_copy(update={"reasons": reasons, "unfinished": True})
        return draft.model_copy(update={"reasons": (*draft.reasons, *self._faults(draft))})

    async def _reviewed(self, draft: Draft) -> Draft:
        """What the review rewords is reviewed once more, and must then stand as it is."""
        lost, first = checks.lost_facts(draft.rubrics), draft.prompt
        texts = [each.criterion for each in lost]
        draft = await self.author.review(draft, texts)
        draft = self._with(draft, draft.rubrics)
        if draft.prompt != first or any(each.label == "Revise" for each in draft.retained):
            second, draft = draft.prompt, await self.author.review(draft, texts)
            if draft.prompt != second:
                reasons = ("the question: it still asks for a fact that was lost",)
                draft = draft.model_copy(update={"prompt": second, "reasons": reasons})
            if second != first:
                draft = draft.model_copy(update={"earlier_prompt": first})
        rubrics = [
            each.reject(
                each.rejected
                or ("still labelled Revise" if each.label == "Revise" else "")
                or checks.rests_on(each, lost, draft)
            )
            for each in draft.rubrics
        ]
        return self._with(draft, rubrics)

    def _with(self, draft: Draft, rubrics: Sequence[Rubric]) -> Draft:
        rubrics = self._checked(draft, rubrics)
        prompt = self.author.question(draft, rubrics)
        return draft.model_copy(update={"prompt": prompt, "rubrics": tuple(rubrics)})

    def _faults(self, draft: Draft) -> tuple[str, ...]:
        return (*self._question_faults(draft.prompt), *self._rubric_faults(draft.retained))

    def _checked(self, draft: Draft, rubrics: Sequence[Rubric]) -> list[Rubric]:
        done: list[Rubric] = []
        for at, rubric in enumerate(rubrics):
            if not rubric.rejected:
                question = self.author.question(draft, [*done, *rubrics[at:]])
                earlier = [each for each in done if not each.rejected]
                why = checks.fault(rubric, earlier, question, self.profile, self.article)
                rubric = rubric.reject(why)
            done.append(rubric)
        return done

    async def _searched(self, draft: Draft, rubric: Rubric) -> Rubric:
        """A revised criterion is searched for afresh, once."""
        if rubric.rejected or rubric.axis != "factual":
            return rubric
        first, revision = await self.author.trial(draft, rubric)
        if not revision:
            return rubric.after(first)
        return revision.after(first).after((await self.author.trial(draft, revision))[0])

    def _question_faults(self, question: str) -> tuple[str, ...]:
        try:
            checked_question(question)
        except InputError as error:
            return (str(error),)
        language, wanted = language_of(question), self.profile.language
        faults = (
            checks.leaked_source(question, self.article),
            checks.copied(question, self.article),
            "" if language[:2] == wanted[:2] else f"it is in {language}, not {wanted}",
        )
        return tuple(f"the question: {fault}" for fault in faults if fault)

    def _rubric_faults(self, retained: Sequence[Rubric]) -> list[str]:
        facts = [each for each in retained if each.axis == "factual"]
        faults = [f"still labelled {f.label}: {f.criterion}" for f in facts if f.label != "Keep"]
        if len(facts) < (fewest := self.profile.facts[0]):
            faults.append(f"{len(facts)} factual criteria are left, and {fewest} are needed")
        elif self.spans and (only := checks.sole_source(facts)):
            faults.append(f"one source holds all its facts: {only}")
        return faults


def without_repeats(drafts: Sequence[Draft]) -> list[Draft]:
    """Of two accepted tasks with the same question, the later is rejected."""
    done: list[Draft] = []
    for draft in drafts:
        same = (
            d.id for d in done if not d.reasons and checks.says_the_same(d.prompt, draft.prompt)
        )
        if not draft.reasons and (first := next(same, None)):
            draft = draft.model_copy(update={"reasons": (f"the question repeats {first}",)})
        done.append(draft)
    return done

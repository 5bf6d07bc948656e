"""What a dataset is made of: a target profile, and tasks with their criteria."""

from typing import Any, Literal, Self

from sounding.domain.base import Data
from sounding.domain.events import RetrievedEvidence

Breadth = Literal["narrow", "moderate", "broad"]
Kind = Literal["factual", "analytical", "implicit", "negative"]
Label = Literal["Keep", "Revise", "Drop"]

_BREADTHS = {
    "narrow": ("one subject in depth", (3, 6)),
    "moderate": ("a few related subjects", (4, 12)),
    "broad": ("a whole field", (6, 20)),
}


class Profile(Data):
    topic: str
    language: str = "en"
    breadth: Breadth = "moderate"
    kind: str = "explanatory report"
    since: str = ""
    until: str = ""

    @property
    def extent(self) -> str:
        return _BREADTHS[self.breadth][0]

    @property
    def facts(self) -> tuple[int, int]:
        """The fewest factual criteria that a task must keep, and the most that it is given."""
        return _BREADTHS[self.breadth][1]


class Backing(Data):
    """`quote` is characters `start:end` of the text that `sounding read` prints for `uri`."""

    uri: str
    title: str
    published: str
    heading: str
    start: int
    end: int
    quote: str

    @classmethod
    def of(cls, found: RetrievedEvidence) -> Self:
        source = found.source.model_dump(include={"uri", "title", "published"})
        return cls(
            **source, **found.evidence.model_dump(include={"heading", "start", "end", "quote"})
        )

    @property
    def grounds(self) -> list[str]:
        return [self.quote, self.heading, self.title, self.published]


class Trial(Data):
    """The ruling on one wording of a criterion: after a bounded search, or at the review."""

    criterion: str
    label: Label
    reason: str
    queries: tuple[str, ...] = ()
    found: tuple[Backing, ...] = ()


class Rubric(Data):
    axis: Kind
    criterion: str
    weight: float
    answer: str = ""
    """Of a factual criterion: what the agent has to discover."""
    asks: str = ""
    """The part of the question that calls for it, where the question is put together from parts."""
    passages: tuple[Backing, ...] = ()
    trials: tuple[Trial, ...] = ()
    rejected: str = ""
    """Why it is no part of the task. Empty for a retained criterion."""

    @property
    def label(self) -> Label | None:
        return self.trials[-1].label if self.trials else None

    def after(self, trial: Trial) -> Self:
        tried = self.model_copy(update={"trials": (*self.trials, trial)})
        return tried.reject(f"Drop: {trial.reason}") if trial.label == "Drop" else tried

    def reject(self, why: str) -> Self:
        return self.model_copy(update={"rejected": why})


class Draft(Data):
    id: str
    prompt: str
    brief: str = ""
    """The findings that the question was written to bring together."""
    rubrics: tuple[Rubric, ...] = ()
    earlier_prompt: str = ""
    """The question as first written, if it asked for a fact that was lost."""
    reasons: tuple[str, ...] = ()
    """Why the task is rejected. Empty for an accepted one."""
    unfinished: bool = False
    """Whether a fault or a limit, and not the gate, is the reason."""

    @property
    def retained(self) -> list[Rubric]:
        return [each for each in self.rubrics if not each.rejected]

    def row(self) -> dict[str, Any]:
        """A line of a task file."""
        rubrics = [
            each.model_dump(mode="json", exclude_defaults=True)
            | ({"label": each.label} if each.label else {})
            for each in self.retained
        ]
        notes = self.model_dump(include={"brief", "earlier_prompt"}, exclude_defaults=True)
        return {"id": self.id, "prompt": self.prompt, **notes, "rubrics": rubrics}

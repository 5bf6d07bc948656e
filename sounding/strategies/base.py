"""The interface of a strategy. Its model calls raise CallError, which the node handles."""

from collections.abc import Sequence
from typing import Annotated, Protocol

from sounding.domain.brief import Brief
from sounding.domain.events import RetrievedEvidence, Shortfall
from sounding.domain.report import Gap, Section
from sounding.domain.roadmap import Roadmap, Task
from sounding.domain.rubric import Rubrics
from sounding.domain.spec import Spec, Unit
from sounding.models.schema import Reply, one_of
from sounding.runtime.step import Step

TaskId = Annotated[str, one_of("tasks")]


class Expansion(Reply):
    goal: str
    tool: Annotated[str, one_of("tools")]
    queries: list[str]
    after: list[TaskId]


class Pruning(Reply):
    task: TaskId
    why: str


class Rewiring(Reply):
    task: TaskId
    after: list[TaskId]


class Operations(Reply):
    """The Planner's changes to the roadmap."""

    assessment: str = ""
    prune: list[Pruning] = []  # noqa: RUF012 - pydantic copies defaults
    expand: list[Expansion]
    rewire: list[Rewiring] = []  # noqa: RUF012
    stop: bool = False


class Strategy(Protocol):
    """In the order of a run. The packages `generative` and `extractive` each implement it."""

    IS_DIGEST: bool
    """Whether the report is quotations. Then no model selects search results or browses."""
    BREADTH: int
    """How many times the usual number of results a search of the user's documents takes."""

    async def read_question(self, step: Step) -> Brief: ...

    async def translate_wording(self, step: Step) -> dict[str, str]:
        """The report's fixed wording, for a language in which none is built in."""

    async def plan(self, step: Step, roadmap: Roadmap, room: int, revision: int) -> Operations: ...

    async def review_tasks(
        self, step: Step, roadmap: Roadmap, tasks: Sequence[Task]
    ) -> dict[str, str]:
        """For each task that a critic ruled on, its objection or ""."""

    async def has_evidence(
        self, step: Step, pool: Sequence[RetrievedEvidence], roadmap: Roadmap
    ) -> bool: ...

    async def write_outline(self, step: Step, perspective: str) -> Spec: ...

    async def revise_outline(
        self, step: Step, spec: Spec, findings: Sequence[str], *, from_user: bool
    ) -> Spec: ...

    def estimate_tokens(self, step: Step, spec: Spec) -> tuple[int, int]:
        """What the rest of the run is likely to read and to write."""

    async def write_criteria(self, step: Step, spec: Spec) -> tuple[str, ...]: ...

    async def take_stock(self, step: Step, spec: Spec) -> Rubrics:
        """The ephemeral rubrics, and the conflicts that a model sees."""

    async def write_unit(
        self, step: Step, spec: Spec, unit: Unit, evidence: Sequence[RetrievedEvidence]
    ) -> Section: ...

    async def write_overview(
        self, step: Step, spec: Spec, draft: Sequence[Section]
    ) -> list[Section]:
        """What needs the whole draft: the title, the summary and the syntheses."""

    async def state_limits(
        self, step: Step, sections: Sequence[Section], gaps: Sequence[Shortfall]
    ) -> list[Gap]: ...

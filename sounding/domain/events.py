"""Events: the audit log of what a run decided, called and found."""

from typing import Annotated, Any, Literal

from pydantic import Field

from sounding.domain.base import Data
from sounding.domain.documents import Problem
from sounding.domain.evidence import Evidence, Source
from sounding.domain.patches import Directive
from sounding.domain.report import Gap
from sounding.domain.roadmap import Task
from sounding.domain.rubric import Conflict
from sounding.domain.spec import Unit


class RetrievedEvidence(Data):
    """A piece of evidence, with where its text is stored and how it was reached."""

    evidence: Evidence
    source: Source
    document: str
    """The hash of the stored document."""
    query: str = ""
    beside: str = ""
    """The evidence whose source was read further to reach this."""
    selected: bool = False
    """Whether the Search agent read it and kept it, rather than a ranking alone."""

    @property
    def grounds(self) -> list[str]:
        """The texts in which a figure of a claim citing this may occur."""
        source = self.source
        cited = self.evidence
        return [cited.quote, cited.heading, source.title, source.site, source.published]


class Shortfall(Gap):
    """A gap as it was met. The report's limits are written from these at the end."""

    about: Literal["question", "search", "other"] = "other"
    """Later work may answer an open question, or make up for a failed search."""
    over_budget: bool = False


class BaseEvent(Data):
    path: str = ""
    """Where in the run it happened, such as "plan/2" or "unit/S1.2/search". `Step.emit` sets it."""
    cause: str = ""
    """The path of the step that asked for this one."""


class NestedSteps(BaseEvent):
    kind: Literal["steps"] = "steps"
    batches: tuple[str, ...]


class CallMade(BaseEvent):
    kind: Literal["call"] = "call"
    key: str
    actor: str
    request: str
    reply: str


class BriefWritten(BaseEvent):
    kind: Literal["brief"] = "brief"
    brief: str
    """A hash into the store, as are the roadmaps, specs, rubrics and sections of other events."""


class RoadmapChanged(BaseEvent):
    kind: Literal["roadmap"] = "roadmap"
    roadmap: str
    operations: dict[str, Any]
    refused: tuple[str, ...]


class TaskReviewed(BaseEvent):
    kind: Literal["gate"] = "gate"
    task: str
    verdict: Literal["approved", "rejected"]
    feedback: str
    by: Literal["critic", "code"]


class TaskEnded(BaseEvent):
    kind: Literal["task"] = "task"
    task: Task


class QueryRun(BaseEvent):
    kind: Literal["query"] = "query"
    tool: str
    query: str
    provider: str
    results: tuple[str, ...]
    refused: tuple[Problem, ...]


class QueryHeld(BaseEvent):
    """A query or address that was not sent, or only in part."""

    kind: Literal["held"] = "held"
    tool: str
    query: str
    why: str
    held: tuple[str, ...] = ()
    sent: str = ""


class EvidenceFound(BaseEvent):
    kind: Literal["evidence"] = "evidence"
    found: RetrievedEvidence


class SpecWritten(BaseEvent):
    kind: Literal["spec"] = "spec"
    spec: str
    perspective: str = ""
    error: str = ""


class QuotationsChosen(BaseEvent):
    kind: Literal["selection"] = "selection"
    leads: tuple[str, ...]
    questions: tuple[str, ...]
    evidence: tuple[str, ...]


class SpecCriticised(BaseEvent):
    kind: Literal["findings"] = "findings"
    findings: tuple[str, ...] = ()
    rulings: dict[str, dict[str, str]] = {}  # noqa: RUF012 - pydantic copies defaults


class PlanReviewed(BaseEvent):
    kind: Literal["review"] = "review"
    answer: Any


class UnitAmended(BaseEvent):
    kind: Literal["amendment"] = "amendment"
    unit: Unit
    reason: str
    refused: tuple[str, ...]


class RubricsWritten(BaseEvent):
    kind: Literal["rubrics"] = "rubrics"
    rubrics: str


class SectionWritten(BaseEvent):
    kind: Literal["section"] = "section"
    id: str
    section: str


class DirectiveGiven(BaseEvent):
    kind: Literal["directive"] = "directive"
    directive: Directive


class SectionEdited(BaseEvent):
    kind: Literal["edit"] = "edit"
    id: str
    section: str = ""
    refused: str = ""
    repeats: tuple[str, ...] = ()
    """The sentences that assembly dropped, because an earlier section has them."""


class ClaimJudged(BaseEvent):
    kind: Literal["verdict"] = "verdict"
    claim: str
    is_claim: bool = True
    verdict: Literal["supported", "quoted", "analysis", "removed"]
    text: str
    evidence: tuple[str, ...]
    fault: str = ""
    """Why it was rejected as first written, if it was."""
    first_text: str = ""
    first_evidence: tuple[str, ...] = ()
    judge: str = ""


class ConflictFound(BaseEvent):
    kind: Literal["conflict"] = "conflict"
    conflict: Conflict


class GapFound(BaseEvent):
    kind: Literal["gap"] = "gap"
    gap: Shortfall


Event = Annotated[
    NestedSteps
    | CallMade
    | BriefWritten
    | RoadmapChanged
    | TaskReviewed
    | TaskEnded
    | QueryRun
    | QueryHeld
    | EvidenceFound
    | SpecWritten
    | QuotationsChosen
    | SpecCriticised
    | PlanReviewed
    | UnitAmended
    | RubricsWritten
    | SectionWritten
    | DirectiveGiven
    | SectionEdited
    | ClaimJudged
    | ConflictFound
    | GapFound,
    Field(discriminator="kind"),
]


class Batch(Data):
    """The events of one step. The state's journal lists batches by hash."""

    events: tuple[Event, ...]

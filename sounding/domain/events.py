"""Events: the record of what a run decided, called and found."""

from typing import Any, Literal

from sounding.domain.base import Data
from sounding.domain.evidence import Evidence, Source

EventKind = Literal[
    "started",
    "steps",
    "call",
    "brief",
    "roadmap",
    "gate",
    "task",
    "query",
    "evidence",
    "spec",
    "selection",
    "findings",
    "review",
    "amendment",
    "rubrics",
    "section",
    "directive",
    "edit",
    "verdict",
    "conflict",
    "gap",
]


class Event(Data):
    kind: EventKind
    path: str
    """Where in the run it happened, such as "plan/2" or "unit/S1.2/search"."""
    cause: str
    """The path of the step that asked for this one."""
    data: dict[str, Any]


class Batch(Data):
    """The events of one step. The graph's state lists batches by hash."""

    events: tuple[Event, ...]


class RetrievedEvidence(Data):
    """A piece of evidence, with where its text is stored and how it was reached."""

    evidence: Evidence
    source: Source
    document: str
    """The hash of the stored document."""
    query: str = ""
    beside: str = ""
    """The evidence whose source was read further to reach this."""

    @property
    def grounds(self) -> list[str]:
        """The texts in which a figure of a claim citing this may occur."""
        source = self.source
        return [self.evidence.quote, self.evidence.heading, source.title, source.published]

"""A run as callers see it."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field

from sounding.domain.report import Section
from sounding.domain.roadmap import Roadmap
from sounding.domain.spec import Spec
from sounding.researching.views import block
from sounding.storage.record import Record

Status = Literal[
    "queued",
    "running",
    "needs_input",
    "complete",
    "partial",
    "no_evidence",
    "failed",
    "cancelled",
    "stopped",
]


class Summary(BaseModel):
    run_id: str
    status: Status
    question: str
    started: str
    parent: str = Field(default="", description="The run that this one follows up.")


class TaskView(BaseModel):
    id: str
    goal: str
    state: str
    after: tuple[str, ...] = ()


class UnitView(BaseModel):
    id: str
    title: str
    text: str = Field(description="Its draft, once written and verified.")


class View(Summary):
    stage: str = Field(default="", description="While running: the node at work.")
    tokens: int = Field(default=0, description="While running: the tokens used so far.")
    request: dict[str, Any] = Field(
        default={}, description="With needs_input: the question, or the plan to review."
    )
    request_id: str = Field(default="", description="Names the request, for its answer.")
    error: str = Field(default="", description="With failed: the cause.")
    markdown: str = Field(default="", description="The report.")
    tasks: list[TaskView] = Field(default=[], description="The roadmap so far.")
    units: list[UnitView] = Field(default=[], description="The outline so far.")


async def tasks_in(state: Mapping[str, Any], record: Record) -> list[TaskView]:
    roadmap = await record.load(Roadmap, state["roadmap"]) if state.get("roadmap") else Roadmap()
    return [TaskView.model_validate(task, from_attributes=True) for task in roadmap.tasks.values()]


async def units_in(state: Mapping[str, Any], record: Record) -> list[UnitView]:
    if not state.get("spec"):
        return []
    units = []
    for id_, unit in (await record.load(Spec, state["spec"])).units.items():
        key = state["sections"].get(id_)
        blocks = (await record.load(Section, key)).blocks if key else ()
        units.append(UnitView(id=id_, title=unit.title, text="\n\n".join(map(block, blocks))))
    return units

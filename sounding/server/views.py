"""A run as callers see it."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field

from sounding.researching.views import block
from sounding.runtime.state import read_roadmap, read_sections, read_spec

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
    parent: str = Field(default="", description="The run that this one follows up or revises.")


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


def tasks_in(state: Mapping[str, Any]) -> list[TaskView]:
    tasks = read_roadmap(state).tasks.values()
    return [TaskView.model_validate(task, from_attributes=True) for task in tasks]


def units_in(state: Mapping[str, Any]) -> list[UnitView]:
    texts = {id_: "\n\n".join(map(block, s.blocks)) for id_, s in read_sections(state).items()}
    units = read_spec(state).units.values()
    return [UnitView(id=unit.id, title=unit.title, text=texts.get(unit.id, "")) for unit in units]

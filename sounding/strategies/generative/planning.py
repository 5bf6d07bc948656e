"""A model plans the searches, criticises the plan, and sets the rubrics."""

from collections.abc import Sequence
from typing import Annotated, Literal

from sounding.domain.roadmap import REASON, Roadmap, Task
from sounding.domain.rubric import Rubrics
from sounding.domain.spec import Spec
from sounding.models.schema import Reply, one_of
from sounding.researching import views
from sounding.researching.conflicts import Disagreement, record_reported
from sounding.researching.passages import LabelledPassages, spread
from sounding.runtime.state import read_roadmap, read_rubrics, read_spec
from sounding.runtime.step import Step
from sounding.strategies.base import Operations

_MOST_CRITERIA = 12
_STOCK_PASSAGES = 14


class Review(Reply):
    feedback: str
    verdict: Literal["approve", "reject"]


class Reviews(Reply):
    tasks: Annotated[dict[str, Review], one_of("tasks")]


class Criteria(Reply):
    criteria: list[str]


class Stock(Reply):
    gaps: list[str]
    conflicts: list[Disagreement]


async def plan(step: Step, roadmap: Roadmap, room: int, revision: int) -> Operations:
    state = step.state
    variables = {
        "phase": state["phase"],
        "cycles_left": step.limits.planner_iterations - state["cycle"],
        "is_revision": bool(revision),
        "room": room,
        "queries": step.limits.queries_per_round,
        "tasks": views.tasks(roadmap),
        "outline": views.outline(read_spec(state), brief=True, design=False),
        "rubrics": views.lines(read_rubrics(state).persistent),
        "current": read_rubrics(state),
    }
    new_ids = [f"N{number}" for number in range(1, step.limits.tasks_per_iteration + 1)]
    choices = {"tools": [*step.brief.sources, REASON], "tasks": [*new_ids, *roadmap.tasks]}
    return await step.ask("planner", "planner", Operations, variables, choices=choices)


async def review_tasks(step: Step, roadmap: Roadmap, tasks: Sequence[Task]) -> dict[str, str]:
    ids = [task.id for task in tasks]
    variables = {"tasks": views.tasks(roadmap, without=ids), "proposed": [*map(views.task, tasks)]}
    reply = await step.ask("gate", "gate", Reviews, variables, choices={"tasks": ids})
    return {
        id_: ""
        if review.verdict == "approve"
        else review.feedback.strip() or "the critic rejected it"
        for id_, review in reply.tasks.items()
        if id_ in ids
    }


async def write_criteria(step: Step, spec: Spec) -> tuple[str, ...]:
    variables = {"outline": views.outline(spec, brief=True, design=False)}
    reply = await step.ask("rubrics", "rubrics", Criteria, variables)
    return tuple(reply.criteria[:_MOST_CRITERIA])


async def take_stock(step: Step, spec: Spec) -> Rubrics:
    newest = spread(reversed([each for each in (await step.pool()).values() if each.selected]))
    passages = LabelledPassages.of(newest[:_STOCK_PASSAGES], least=0, skim=step.brief.query)
    variables = {
        "outline": views.outline(spec, design=False),
        "tasks": views.tasks(read_roadmap(step.state)),
        "passages": passages.items,
    }
    reply = await step.ask("rubrics", "rubric_refresh", Stock, variables, choices=passages.choices)
    gaps = tuple(gap for gap in reply.gaps if gap.strip())[:_MOST_CRITERIA]
    conflicts = tuple(record_reported(step, passages, reply.conflicts))
    return Rubrics(ephemeral=gaps, conflicts=conflicts, settled=not gaps)

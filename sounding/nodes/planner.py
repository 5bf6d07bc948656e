"""The Planner: it grows, prunes and rewires the roadmap, and says when research may stop."""

from collections.abc import Sequence
from typing import Annotated

from langgraph.types import Command, Send

from sounding.domain.errors import CallError
from sounding.domain.roadmap import REASON, Roadmap, RoadmapError, Task
from sounding.domain.rubric import Rubrics
from sounding.domain.spec import Spec
from sounding.models.schema import Reply, one_of
from sounding.researching import views
from sounding.researching.passages import spread, unlabelled, within
from sounding.researching.relevance import has_evidence
from sounding.runtime.state import State, assignment
from sounding.runtime.step import Next, Step
from sounding.strategies.extractive.planning import sub_queries
from sounding.tools.library import DOCS, LINKS

TaskId = Annotated[str, one_of("tasks")]
_LONGEST_QUERY = 380
"""Search engines refuse queries of over 400 characters."""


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
    assessment: str
    prune: list[Pruning]
    expand: list[Expansion]
    rewire: list[Rewiring]
    stop: bool


def plan_path(state: State) -> str:
    return f"plan/{state['phase']}{state['cycle'] + 1}.{state['revision']}"


async def planner(state: State, step: Step) -> Next:
    """One replanning step over the evidence so far."""
    step = step.at(plan_path(state), cause="rubrics" if state["rubrics"] else "router")
    roadmap = await step.load(Roadmap, state["roadmap"]) if state["roadmap"] else Roadmap()
    room = step.limits.tasks_per_iteration - len(roadmap.having("approved"))
    if not roadmap.tasks:
        for task in _own_tasks(step):
            roadmap, _ = roadmap.expand(task)
        room -= len(roadmap.tasks)
    room = max(room, 1)
    try:
        operations = await _operations(state, step, roadmap, room)
    except CallError as error:
        step.record_failure(step.translate("stage_planning"), error)
        operations = Operations(assessment="", prune=[], expand=[], rewire=[], stop=False)
    roadmap, refused = _applied(roadmap, operations, state["phase"], room)
    key = await step.save(roadmap)
    step.emit("roadmap", roadmap=key, operations=operations.model_dump(), refused=refused)
    if roadmap.having("proposed", "approved"):
        return Command(update={"roadmap": key}, goto="gate")
    return await after_phase(state, step, {"roadmap": key, "revision": 0})


async def after_phase(state: State, step: Step, update: dict[str, object]) -> Next:
    """Leave the planning loop: for the spec after the coarse phase, else for the Researchers."""
    if state["phase"] == "fine":
        units = (await step.load(Spec, state["spec"])).units
        journal = await step.folded(state["journal"])
        sends = [Send("researcher", assignment(state, unit, journal=journal)) for unit in units]
        return Command(update=update, goto=sends)
    if not await has_evidence(step):
        return Command(update=update, goto="publish")
    writers = range(1 if step.brief.follow_up else step.limits.spec_writers)
    sends = [Send("spec_writer", assignment(state, str(number))) for number in writers]
    return Command(update=update, goto=sends)


def _own_tasks(step: Step) -> list[Task]:
    """The user's own words are always searched: a model's paraphrase may lose their terms."""
    brief = step.brief
    tools = [name for name in (DOCS, "web") if name in brief.sources] or list(brief.sources)[:1]
    tasks = []
    for tool in tools if brief.query else ():
        queries = [brief.query, brief.translation if tool == DOCS else ""]
        if tool != DOCS and len(brief.query) > _LONGEST_QUERY:
            queries = [(brief.topic or brief.query)[:_LONGEST_QUERY]]
        tasks.append(Task(goal=brief.query, tool=tool, queries=tuple(filter(None, queries))))
    if brief.links:
        tasks.append(Task(goal=brief.query or brief.question, tool=LINKS, queries=brief.links))
    return [task.model_copy(update={"own": True}) for task in tasks]


async def _operations(state: State, step: Step, roadmap: Roadmap, room: int) -> Operations:
    spec = await step.load(Spec, state["spec"]) if state["spec"] else None
    if not step.writes:
        tool = next(iter(step.brief.sources), "")
        queries = await sub_queries(step, roadmap) if tool and not state["revision"] else []
        expand = [Expansion(goal=query, tool=tool, queries=[query], after=[]) for query in queries]
        return Operations(assessment="", prune=[], expand=expand, rewire=[], stop=False)
    newest = spread(reversed((await step.pool()).values()))
    evidence = within(newest, step.limits.evidence_tokens // 3)
    new_ids = [f"N{number}" for number in range(1, step.limits.tasks_per_iteration + 1)]
    return await step.ask(
        "planner",
        "planner",
        Operations,
        {
            "phase": state["phase"],
            "cycles_left": step.limits.planner_iterations - state["cycle"],
            "is_revision": bool(state["revision"]),
            "room": room,
            "queries": step.limits.queries_per_round,
            "tasks": views.tasks(roadmap),
            "outline": views.outline(spec),
            "rubrics": await step.load(Rubrics, state["rubrics"]) if state["rubrics"] else None,
            "passages": unlabelled(evidence, step.skim()),
        },
        choices={"tools": [*step.brief.sources, REASON], "tasks": [*new_ids, *roadmap.tasks]},
    )


def _applied(
    roadmap: Roadmap, operations: Operations, phase: str, room: int
) -> tuple[Roadmap, list[str]]:
    """The roadmap after every operation that is allowed, and why the others were refused."""
    refused: list[str] = []
    names: dict[str, str] = {}

    def ids(after: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names.get(name, name) for name in after))

    expansions = [] if operations.stop else operations.expand
    for number, new in enumerate(expansions[:room], 1):
        queries = tuple(" ".join(q.split())[:_LONGEST_QUERY] for q in new.queries if q.strip())
        fields = {"goal": new.goal, "tool": new.tool, "queries": queries, "phase": phase}
        try:
            task = Task.model_validate({**fields, "after": ids(new.after)})
            roadmap, names[f"N{number}"] = roadmap.expand(task)
        except RoadmapError as error:
            refused.append(f"expand N{number}: {error}")
    refused += [f"expand {new.goal!r}: over the limit on tasks" for new in expansions[room:]]
    changes: list[Rewiring | Pruning] = [*operations.rewire, *operations.prune]
    for change in changes:
        (name,) = ids([change.task])
        try:
            if name in roadmap.tasks and roadmap.tasks[name].own and roadmap.tasks[name].is_open:
                raise RoadmapError("it is the user's own search")
            if isinstance(change, Rewiring):
                roadmap = roadmap.rewire(name, ids(change.after))
            else:
                roadmap = roadmap.prune(name, change.why)
        except RoadmapError as error:
            refused.append(f"change {name}: {error}")
    for task in roadmap.having("approved", "proposed") if operations.stop else ():
        if not task.own:
            roadmap = roadmap.prune(task.id, "the Planner stopped")
    return roadmap, refused

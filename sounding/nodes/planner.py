"""The Planner: it grows, prunes and rewires the roadmap, and says when research may stop."""

from collections.abc import Sequence

from sounding.domain.errors import CallError
from sounding.domain.events import RoadmapChanged
from sounding.domain.roadmap import Roadmap, RoadmapError, Task
from sounding.runtime.state import State, plan_path, read_roadmap
from sounding.runtime.step import Step, Update
from sounding.strategies import strategy_of
from sounding.strategies.base import Operations, Pruning, Rewiring
from sounding.tools.library import DOCS, LINKS

_LONGEST_QUERY = 380
"""Search engines refuse queries of over 400 characters."""


async def planner(state: State, step: Step) -> Update:
    """One replanning step over what the searches have found so far."""
    revision = state["revision"] + 1 if state["objections"] else 0
    path = plan_path({**state, "revision": revision})
    step = step.at(path, cause="rubrics" if state["rubrics"] else "router")
    roadmap = read_roadmap(state) if revision else read_roadmap(state).without_stranded()
    room = step.limits.tasks_per_iteration - len(roadmap.having("approved"))
    if not roadmap.tasks:
        for task in _own_tasks(step):
            roadmap, _ = roadmap.expand(task)
        room -= len(roadmap.tasks)
    room = max(room, 1)
    try:
        operations = await strategy_of(step).plan(step, roadmap, room, revision)
    except CallError as error:
        step.record_failure(step.translate("stage_planning"), error)
        operations = Operations(expand=[])
    roadmap, refused = _apply(roadmap, operations, state["phase"], room)
    key = await step.save(roadmap)
    step.emit(RoadmapChanged(roadmap=key, operations=operations.model_dump(), refused=(*refused,)))
    summary = f"Proposed {len(roadmap.having('proposed'))} tasks."
    return {"roadmap": roadmap, "revision": revision, "objections": {}, "summary": summary}


def _own_tasks(step: Step) -> list[Task]:
    """The user's own words are always searched: a model's paraphrase may lose their terms."""
    brief = step.brief
    tasks = []
    for tool in brief.main_sources if brief.query else ():
        queries = [brief.query, brief.translation if tool == DOCS else ""]
        if tool != DOCS and len(brief.query) > _LONGEST_QUERY:
            queries = [(brief.topic or brief.query)[:_LONGEST_QUERY]]
        tasks.append(Task(goal=brief.query, tool=tool, queries=tuple(filter(None, queries))))
    if brief.links:
        tasks.append(Task(goal=brief.query or brief.question, tool=LINKS, queries=brief.links))
    return [task.model_copy(update={"own": True}) for task in tasks]


def _apply(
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

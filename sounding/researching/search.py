"""The Search subgraph: route, plan, act, for one task. A failure ends only that task."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from langgraph.graph import END, START, StateGraph

from sounding.domain.base import Data
from sounding.domain.errors import BudgetError, CallError
from sounding.domain.events import QueryHeld, RetrievedEvidence
from sounding.domain.rubric import Rubrics
from sounding.models.schema import Label, Reply, one_of
from sounding.researching.outgoing import objection
from sounding.researching.passages import LabelledPassages, interleave, spread
from sounding.researching.queries import fingerprint, run_query
from sounding.researching.relevance import on_topic
from sounding.runtime.pool import load_pool
from sounding.runtime.state import Collected, Json
from sounding.runtime.step import Step, Update, node
from sounding.tools.library import LINKS

_READ_PER_ROUND = 18
"""Of more results than this, each source's weakest wait for a later round."""
_KEPT_UNREAD = 6


class Query(Reply):
    source: Annotated[str, one_of("sources")]
    text: str


class Queries(Reply):
    queries: list[Query]


class Selection(Reply):
    keep: list[Label]
    summary: str
    covered: bool
    next_queries: list[Query]


class SearchJob(Data):
    goal: str
    rounds: int = 1
    queries: tuple[tuple[str, str], ...] = ()
    """(source, query) for the first round. Without any, the agent writes its own."""
    background: tuple[str, ...] = ()
    rubrics: Rubrics = Rubrics()
    selects: bool = True
    """False when no model is to read the results here, because the caller reads them next."""
    breadth: int = 1


class Outcome(Data):
    evidence: tuple[RetrievedEvidence, ...]
    summary: str = ""
    error: str = ""
    over_budget: bool = False

    @property
    def failure(self) -> CallError | None:
        if not self.error:
            return None
        return BudgetError(self.error) if self.over_budget else CallError(self.error)


class SearchState(Collected, total=False):
    run_id: str
    brief: Json
    path: str
    cause: str
    earlier_pool: list[str]
    """The caller's pool, by which a word is known to be public."""
    job: Json
    round: int
    next_queries: list[Sequence[str]]
    asked: list[Sequence[str]]
    seen: list[str]
    is_planned: bool
    learnt: str
    done: bool
    error: str
    over_budget: bool


async def search(step: Step, job: SearchJob) -> Outcome:
    """Run the agent on one job, and add what it did to the step's events."""
    start = SearchState(
        run_id=step.session.run.id,
        brief=step.brief.model_dump(mode="json"),
        path=step.path,
        cause=step.cause,
        earlier_pool=list(step.state.get("pool", ())),
        job=job.model_dump(mode="json"),
        round=0,
        next_queries=list(job.queries),
        asked=[],
        seen=[],
        is_planned=not job.selects or (bool(job.queries) and not job.background),
        learnt="",
        done=False,
    )
    end = await step.run_subgraph(search_agent, start)
    step.absorb(end)
    return Outcome(
        evidence=tuple((await load_pool(end["pool"], step.load)).values()),
        summary=end["learnt"],
        **{key: end[key] for key in ("error", "over_budget") if key in end},
    )


async def route(state: SearchState, step: Step) -> Update:
    """Keep the queries in hand that are new, and that the source policy allows."""
    step = step.at(state["path"], state["cause"])
    given = SearchJob.model_validate(state["job"]).queries
    asked = {fingerprint(*query) for query in state["asked"]}
    passed: dict[str, Sequence[str]] = {}
    for source, text in state["next_queries"]:
        why = objection(step.brief, source, text, may_be_own=(source, text) in given)
        if source == LINKS and text not in step.brief.links:
            why = "a model typed the address"
        if why:
            step.emit(QueryHeld(tool=source, query=text, why=why))
        elif text.strip() and fingerprint(source, text) not in asked:
            passed.setdefault(fingerprint(source, text), (source, text))
    return {"next_queries": list(passed.values())}


def after_route(state: SearchState) -> Literal["plan", "act", "__end__"]:
    if state["done"] or state["round"] >= state["job"]["rounds"]:
        return "__end__"
    if not state["is_planned"]:
        return "plan"
    return "act" if state["next_queries"] else "__end__"


async def plan(state: SearchState, step: Step) -> Update:
    """Write the first queries, in the light of what earlier tasks found."""
    step, most = step.at(state["path"], state["cause"]), step.limits.queries_per_round
    variables = {"job": SearchJob.model_validate(state["job"]), "queries": most}
    choices = {"sources": list(step.brief.sources)}
    try:
        reply = await step.ask("search", "search_plan", Queries, variables, choices=choices)
    except CallError as error:
        return _failed(error)
    queries = [*((query.source, query.text) for query in reply.queries), *state["next_queries"]]
    return {"next_queries": queries[:most], "is_planned": True}


async def act(state: SearchState, step: Step) -> Update:
    """Search, read, and keep the passages that bear on the task."""
    step = step.at(f"{state['path']}/round{state['round'] + 1}", state["path"])
    job, queries = SearchJob.model_validate(state["job"]), state["next_queries"]
    update: Update = {"round": state["round"] + 1, "asked": [*state["asked"], *queries]}

    async def results(place: Step, source: str, query: str) -> list[RetrievedEvidence] | CallError:
        try:
            return await run_query(place, source, query, breadth=job.breadth)
        except CallError as error:
            return error

    outcomes = await asyncio.gather(
        *(results(step.at(f"q{n}"), *query) for n, query in enumerate(queries, 1))
    )
    if errors := [outcome for outcome in outcomes if isinstance(outcome, CallError)]:
        update |= _failed(errors[0])
    lists = [outcome for outcome in outcomes if not isinstance(outcome, CallError)]
    merged = interleave(lists)
    fresh = [each for each in merged if each.evidence.id not in state["seen"]]
    if not lists or (state["round"] and merged and not fresh):
        return {**update, "done": True}
    kept, decision = fresh, dict[str, Any](done=True)
    if job.selects:
        if all(source != LINKS for source, _ in queries):
            fresh = spread(fresh)[:_READ_PER_ROUND]
        try:
            kept, decision = await _select(state, step, fresh, update["asked"])
        except CallError as error:  # unread passages are worth more than nothing
            kept, decision = on_topic(step, fresh)[:_KEPT_UNREAD], _failed(error)
    step.found(kept)
    step.progress(sources=[each.source.uri for each in kept])
    return {**decision, **update, "seen": [*state["seen"], *(f.evidence.id for f in fresh)]}


async def _select(
    state: SearchState, step: Step, fresh: list[RetrievedEvidence], asked: list[Sequence[str]]
) -> tuple[list[RetrievedEvidence], Update]:
    job = SearchJob.model_validate(state["job"])
    most = 0 if state["round"] + 1 >= job.rounds else step.limits.queries_per_round
    if not most and not fresh:
        return [], {"done": True}
    passages = LabelledPassages.of(fresh, skim=job.goal)
    variables = {
        "job": job,
        "asked": asked,
        "summary": state["learnt"],
        "passages": passages.items,
        "queries": most,
    }
    choices = {**passages.choices, "sources": list(step.brief.sources)}
    reply = await step.ask("search", "search_select", Selection, variables, choices=choices)
    kept = [each.model_copy(update={"selected": True}) for each in passages.chosen(reply.keep)]
    if reply.keep and not kept:  # it meant to keep something, and named nothing shown
        kept = on_topic(step, fresh)[: len(reply.keep)]
    adds_nothing = bool(state["round"]) and not kept
    return kept, {
        "learnt": reply.summary if kept or not state["learnt"] else state["learnt"],
        "next_queries": [(query.source, query.text) for query in reply.next_queries[:most]],
        "done": (reply.covered and bool(kept)) or adds_nothing,
    }


def _failed(error: CallError) -> Update:
    return {"done": True, "error": str(error), "over_budget": isinstance(error, BudgetError)}


search_agent = (
    StateGraph(SearchState)
    .add_node("route", node(route))
    .add_node("plan", node(plan))
    .add_node("act", node(act))
    .add_edge(START, "route")
    .add_conditional_edges("route", after_route, ["plan", "act", END])
    .add_edge("plan", "route")
    .add_edge("act", "route")
    .compile(name="search_agent", checkpointer=False)
)

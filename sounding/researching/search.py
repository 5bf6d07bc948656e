"""The Search subgraph: route, plan, act, for one task. A failure ends only that task."""

import asyncio
from collections.abc import Sequence
from itertools import chain, zip_longest
from operator import add
from typing import Annotated, Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from sounding.domain.base import Data
from sounding.domain.errors import BudgetError, CallError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.rubric import Rubrics
from sounding.models.schema import Label, Reply, one_of
from sounding.nodes.gate import fingerprint
from sounding.researching.passages import LabelledPassages, distinct, spread, within
from sounding.researching.queries import run_query
from sounding.runtime.step import Next, Step, node
from sounding.strategies.extractive.selection import select_by_rank
from sounding.tools.library import LINKS

_LEAST_READ = 3000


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


class Job(Data):
    goal: str
    rounds: int
    queries: tuple[tuple[str, str], ...] = ()
    """(source, query) for the first round. Without any, the agent writes its own."""
    background: tuple[str, ...] = ()
    rubrics: Rubrics = Rubrics()
    selects: bool = True
    """False when the caller's own model reads the results next, so that none is read twice."""


class Outcome(Data):
    evidence: tuple[RetrievedEvidence, ...]
    summary: str
    error: str = ""
    over_budget: bool = False

    @property
    def failure(self) -> CallError | None:
        if not self.error:
            return None
        return BudgetError(self.error) if self.over_budget else CallError(self.error)


class SearchState(TypedDict, total=False):
    run_id: str
    brief: str
    path: str
    cause: str
    job: dict[str, Any]
    journal: Annotated[list[str], add]
    round: int
    queries: list[Sequence[str]]
    asked: list[Sequence[str]]
    seen: list[str]
    summary: str
    done: bool
    error: str
    over_budget: bool


async def search(step: Step, job: Job) -> Outcome:
    """Run the agent on one job, and add what it did to the step's events."""
    start = SearchState(
        run_id=step.session.run.id,
        brief=await step.save(step.brief),
        path=step.path,
        cause=step.cause,
        job=job.model_dump(mode="json"),
        round=0,
        queries=list(job.queries),
        asked=[],
        seen=[],
        summary="",
    )
    limit = RunnableConfig(recursion_limit=3 * job.rounds + 10)
    end = await search_agent.ainvoke(start, limit, durability="exit")
    step.emit("steps", journal=end["journal"])
    return Outcome(
        evidence=tuple((await step.pool(end["journal"])).values()),
        **{key: end[key] for key in ("summary", "error", "over_budget") if key in end},
    )


async def route(state: SearchState, step: Step) -> Next:
    """Stop, write queries, or run those in hand that pass the free checks."""
    job = Job.model_validate(state["job"])
    if state.get("done") or state["round"] >= job.rounds:
        return Command(goto=END)
    if step.writes and not state["round"] and (job.background or not state["queries"]):
        return Command(goto="plan")
    return _to_act(state, step, state["queries"])


async def plan(state: SearchState, step: Step) -> Next:
    """Write the first queries, in the light of what earlier tasks found."""
    step = step.at(state["path"], state["cause"])
    try:
        reply = await step.ask(
            "search",
            "search_plan",
            Queries,
            {"job": Job.model_validate(state["job"]), "queries": step.limits.queries_per_round},
            choices={"sources": list(step.brief.sources)},
        )
    except CallError as error:
        return Command(update=_failed(error), goto=END)
    return _to_act(state, step, [*((q.source, q.text) for q in reply.queries), *state["queries"]])


async def act(state: SearchState, step: Step) -> Next:
    """Search, read, and keep the passages that bear on the task."""
    step = step.at(f"{state['path']}/round{state['round'] + 1}", state["path"])
    update: dict[str, Any] = {"round": state["round"] + 1}
    update["asked"] = asked = [*state["asked"], *state["queries"]]

    async def results(place: Step, source: str, query: str) -> list[RetrievedEvidence] | CallError:
        try:
            return await run_query(place, source, query)
        except CallError as error:
            return error

    outcomes = await asyncio.gather(
        *(results(step.at(f"q{n}"), *query) for n, query in enumerate(state["queries"], 1))
    )
    if errors := [outcome for outcome in outcomes if isinstance(outcome, CallError)]:
        update |= _failed(errors[0])
    lists = [outcome for outcome in outcomes if not isinstance(outcome, CallError)]
    merged = distinct(filter(None, chain.from_iterable(zip_longest(*lists))))
    fresh = [each for each in merged if each.evidence.id not in state["seen"]]
    if not lists or (state["round"] and merged and not fresh):
        return Command(update={**update, "done": True}, goto="route")
    if step.writes and not Job.model_validate(state["job"]).selects:
        decision: dict[str, Any] = {"done": True}
        kept = spread(fresh)
    elif step.writes:
        if all(source != LINKS for source, _ in state["queries"]):
            fresh = _worth_reading(step, fresh)
        try:
            kept, decision = await _select(state, step, fresh, asked)
        except CallError as error:
            # Unread passages are worth more than nothing, if they are plainly on topic.
            kept, decision = (await select_by_rank(step, fresh))[:6], _failed(error)
    else:
        kept, decision = await select_by_rank(step, fresh), {"done": True}
    step.found(kept)
    step.progress(sources=[each.source.uri for each in kept])
    update["seen"] = [*state["seen"], *(each.evidence.id for each in fresh)]
    return Command(update=decision | update, goto="route")


def _worth_reading(step: Step, fresh: list[RetrievedEvidence]) -> list[RetrievedEvidence]:
    """Of more than a round can use, each source's weakest passages wait for a later round."""
    allowance = max(step.limits.evidence_tokens // 2, _LEAST_READ)
    best = {each.evidence.id for each in within(spread(fresh), allowance)}
    return [each for each in fresh if each.evidence.id in best]


async def _select(
    state: SearchState, step: Step, fresh: list[RetrievedEvidence], asked: list[Sequence[str]]
) -> tuple[list[RetrievedEvidence], dict[str, Any]]:
    job = Job.model_validate(state["job"])
    is_last = state["round"] + 1 >= job.rounds
    if is_last and not fresh:
        return [], {"done": True}
    shelf = LabelledPassages.of(fresh, skim=step.skim(job.goal))
    reply = await step.ask(
        "search",
        "search_select",
        Selection,
        {
            "job": job,
            "asked": asked,
            "summary": state["summary"],
            "passages": shelf.items,
            "queries": 0 if is_last else step.limits.queries_per_round,
        },
        choices={**shelf.choices, "sources": list(step.brief.sources)},
    )
    kept = shelf.chosen(reply.keep)
    if reply.keep and fresh and not kept:  # it meant to keep something, and named nothing shown
        kept = (await select_by_rank(step, fresh))[: len(reply.keep)]
    adds_nothing = bool(state["round"]) and not kept
    return kept, {
        "summary": reply.summary if kept or not state["summary"] else state["summary"],
        "queries": [(query.source, query.text) for query in reply.next_queries],
        "done": (reply.covered and bool(kept)) or adds_nothing,
    }


def _to_act(state: SearchState, step: Step, queries: Sequence[Sequence[str]]) -> Next:
    brief, given = step.brief, Job.model_validate(state["job"]).queries
    asked = {fingerprint(*query) for query in state["asked"]}
    passed: dict[str, Sequence[str]] = {}
    for source, text in queries:
        is_link = source == LINKS and text in brief.links
        is_own = text in (brief.query, brief.translation) and (source, text) in given
        is_allowed = source in brief.sources and (is_own or not brief.policy.names_excluded(text))
        key = text if is_link else fingerprint(source, text)
        if text.strip() and (is_link or is_allowed) and key not in asked:
            passed.setdefault(key, (source, text))
    has_links = any(source == LINKS for source, _ in passed.values())
    chosen = list(passed.values())[: None if has_links else step.limits.queries_per_round]
    return Command(update={"queries": chosen}, goto="act" if chosen else END)


def _failed(error: CallError) -> dict[str, Any]:
    return {"done": True, "error": str(error), "over_budget": isinstance(error, BudgetError)}


search_agent = (
    StateGraph(SearchState)
    .add_node("route", node(route), destinations=("plan", "act", END))
    .add_node("plan", node(plan), destinations=("act", END))
    .add_node("act", node(act), destinations=("route",))
    .add_edge(START, "route")
    .compile(name="search_agent")
)

"""Every node and edge, in the order of a run. routing.py holds the conditions of the branches.

    start, router, [clarify]                           read the question
    planner, gate, search                              map the field, in one cycle or more
    spec_writer*, spec_judge                           outline the report as units
    [spec_critic, spec_reviser], spec_ready, [review]  improve the outline
    rubrics, [planner, gate, search, rubric_refresh]   set criteria, and search for what is missing
    researcher*                                        research, write and verify each unit
    assemble, writer, verifier                         add the syntheses, summary and title
    [global_editor, local_editor*]                     edit
    finish, publish                                    state the limits, and gather the report

After a report, `turn` tells what a chat message asks for. Two kinds of run need no research:

    take_over, answerer, publish                       answer a short question
    take_over, recheck, revision_planner,              revise
    [section_editor*], revision_check, publish

What is in brackets may be skipped or repeated, and a * marks concurrent branches. A run that finds
no evidence goes straight to `publish`. Each search task runs the subgraph in researching/search.py.
If a source file is edited during `review`, `start_over` leads back to `router`.

To add a node:

1. In nodes/, write `async def name(state: State, step: Step) -> Update`. It calls models with
   `step.at("name").ask(…)`, and returns the keys that it changes, with a "summary" for the journal.
2. `add` it below, and lead an edge or a branch of routing.py to it, and another from it.
3. If it leaves something for later nodes, declare the key in runtime/state.py, and give it a first
   value in nodes/start.py. A concurrent branch sees it only if its `Send` in routing.py names it.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from sounding.domain.settings import Settings
from sounding.graph import routing
from sounding.nodes import (
    conversation,
    editors,
    researcher,
    review,
    revision,
    router,
    rubrics,
    spec,
    writer,
)
from sounding.nodes.finish import finish
from sounding.nodes.gate import gate
from sounding.nodes.planner import planner
from sounding.nodes.publish import Render, publisher
from sounding.nodes.search import search
from sounding.nodes.start import start, start_over
from sounding.researching.search import search_agent
from sounding.runtime.state import Assignment, Input, Output, ResearcherState, State, Written
from sounding.runtime.step import Step, Update, node

Graph = CompiledStateGraph[State, Settings, Input, Output]

RECURSION_LIMIT = 10_000
"""Above what any ceilings allow: every loop in the graph is bounded by a setting."""


def compile_graph(render: Render, **options: Any) -> Graph:
    graph = StateGraph(State, Settings, input_schema=Input, output_schema=Output)

    def add(name: str, work: Callable[[Any, Step], Awaitable[Update]], state: Any = State) -> None:
        graph.add_node(name, node(work, stage=name), input_schema=state)

    # Read the question.
    graph.add_node("start", start)
    add("turn", conversation.turn)
    add("router", router.router)
    add("clarify", router.clarify)
    graph.add_edge(START, "start")
    graph.add_conditional_edges("start", routing.after_start)
    graph.add_conditional_edges("turn", routing.after_turn)
    graph.add_conditional_edges("router", routing.after_router)
    graph.add_edge("clarify", "planner")

    # Search. This loop runs twice: coarsely before the outline, and finely after the rubrics.
    add("planner", planner)
    add("gate", gate)
    add("search", search)
    phase_ends = ["spec_writer", "researcher", "publish"]  # after coarse, fine, or no evidence
    graph.add_conditional_edges("planner", routing.after_planner, ["gate", *phase_ends])
    graph.add_conditional_edges("gate", routing.after_gate, ["planner", "search", *phase_ends])
    graph.add_conditional_edges(
        "search", routing.after_search, ["planner", "rubric_refresh", *phase_ends]
    )

    # Outline the report, and let the user review the outline.
    add("spec_writer", spec.spec_writer, Assignment)
    add("spec_judge", spec.spec_judge)
    add("spec_critic", spec.spec_critic)
    add("spec_reviser", spec.spec_reviser)
    add("spec_ready", review.spec_ready)
    add("review", review.review)
    graph.add_node("start_over", start_over)
    graph.add_edge("spec_writer", "spec_judge")
    graph.add_conditional_edges("spec_judge", routing.after_outline)
    graph.add_conditional_edges("spec_critic", routing.after_critic)
    graph.add_conditional_edges("spec_reviser", routing.after_outline)
    graph.add_conditional_edges("spec_ready", routing.after_spec_ready)
    graph.add_conditional_edges("review", routing.after_review)
    graph.add_edge("start_over", "router")

    # Say what the report must achieve, and what the evidence still lacks.
    add("rubrics", rubrics.rubrics)
    add("rubric_refresh", rubrics.rubric_refresh)
    graph.add_conditional_edges("rubrics", routing.after_rubrics, ["planner", "researcher"])
    graph.add_conditional_edges("rubric_refresh", routing.after_rubrics, ["planner", "researcher"])

    # Write each unit, and then what needs them all.
    add("researcher", _run_researcher, Assignment)
    add("assemble", writer.assemble)
    add("writer", writer.writer)
    add("verifier", writer.verifier)
    graph.add_edge("researcher", "assemble")
    graph.add_conditional_edges("assemble", routing.after_assemble)
    graph.add_edge("writer", "verifier")
    graph.add_conditional_edges("verifier", routing.next_edit)

    # Edit, state the limits, and publish.
    add("global_editor", editors.global_editor)
    add("local_editor", editors.local_editor, Assignment)
    add("finish", finish)
    add("publish", publisher(render))
    graph.add_conditional_edges(
        "global_editor", routing.after_global_editor, ["local_editor", "finish"]
    )
    graph.add_conditional_edges("local_editor", routing.next_edit)
    graph.add_edge("finish", "publish")
    graph.add_edge("publish", END)

    # Or, in place of research, answer from an earlier report or revise it.
    add("take_over", conversation.take_over)
    add("answerer", conversation.answerer)
    add("recheck", revision.recheck)
    add("revision_planner", revision.revision_planner)
    add("section_editor", revision.section_editor, Assignment)
    add("revision_check", revision.revision_check)
    graph.add_conditional_edges("take_over", routing.after_take_over)
    graph.add_edge("answerer", "publish")
    graph.add_edge("recheck", "revision_planner")
    graph.add_conditional_edges(
        "revision_planner", routing.after_revision_planner, ["section_editor", "revision_check"]
    )
    graph.add_edge("section_editor", "revision_check")
    graph.add_conditional_edges(
        "revision_check", routing.after_revision_check, ["section_editor", "publish"]
    )

    compiled = graph.compile(name="sounding", **options)
    compiled.nodes["researcher"].subgraphs = [researcher_graph]  # so that Studio draws them
    for name in ("search", "spec_critic"):
        compiled.nodes[name].subgraphs = [search_agent]
    return compiled.with_config(recursion_limit=RECURSION_LIMIT)


# One unit: recall evidence, plan and browse for a few rounds, then calculate, write and verify.
researcher_graph = (
    StateGraph(ResearcherState, output_schema=Written)
    .add_node("recall", node(researcher.recall))
    .add_node("plan", node(researcher.plan))
    .add_node("browse", node(researcher.browse))
    .add_node("calculate", node(researcher.calculate))
    .add_node("write", node(researcher.write))
    .add_node("verify", node(researcher.verify))
    .add_edge(START, "recall")
    .add_conditional_edges("recall", routing.next_look)
    .add_conditional_edges("plan", routing.after_plan)
    .add_conditional_edges("browse", routing.next_look)
    .add_edge("calculate", "write")
    .add_edge("write", "verify")
    .add_edge("verify", END)
    .compile(name="researcher", checkpointer=False)
)


async def _run_researcher(state: Assignment, step: Step) -> Update:
    """Research, write and verify one unit. It never sees another unit's text."""
    written = await step.run_subgraph(researcher_graph, state)
    written.pop("quotations", None)  # it only reads them
    step.at(f"unit/{state['part']}", cause="spec").absorb(written)
    summary = " ".join(entry["summary"] for entry in written["journal"][-2:])
    return {
        "sections": written["sections"],
        "amendments": written["amendments"],
        "summary": summary,
    }

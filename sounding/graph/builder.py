"""The nodes and the edges between them."""

from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from sounding.domain.settings import Settings
from sounding.nodes import editors, publisher, spec
from sounding.nodes.frontier import search_frontier
from sounding.nodes.gate import gate
from sounding.nodes.planner import planner
from sounding.nodes.researcher import researcher
from sounding.nodes.review import review
from sounding.nodes.router import clarify, router
from sounding.nodes.rubrics import rubric_refresh, rubrics
from sounding.nodes.start import start
from sounding.nodes.verifier import verifier
from sounding.nodes.writer import writer
from sounding.researching.search import search_agent
from sounding.runtime.state import Assignment, Input, Output, State
from sounding.runtime.step import Next, Step, node

Graph = CompiledStateGraph[State, Settings, Input, Output]

RECURSION_LIMIT = 10_000
"""Above what any ceilings allow: every loop in the graph is bounded by a setting."""

_AFTER_PLANNING = ("spec_writer", "researcher", "publish")
_BRANCHES = ("spec_writer", "researcher", "local_editor")
_SEARCHERS = ("search", "spec_writer", "spec_critic", "researcher")


def compile_graph(render: publisher.Render, **options: Any) -> Graph:
    async def publish(state: State, step: Step) -> Next:
        """Gather the report, and give the run its status."""
        command = await publisher.publish(state, step, render)
        assert command.update
        # Stored by hash, so that a release that renders otherwise can still verify it.
        await step.session.record.put(command.update["markdown"])
        return command

    nodes: dict[str, tuple[Any, tuple[str, ...]]] = {
        "router": (router, ("clarify", "planner")),
        "clarify": (clarify, ("planner",)),
        "planner": (planner, ("gate", *_AFTER_PLANNING)),
        "gate": (gate, ("planner", "search", *_AFTER_PLANNING)),
        "search": (search_frontier, ("planner", "spec_writer", "rubric_refresh", "publish")),
        "spec_writer": (spec.spec_writer, ()),
        "spec_judge": (spec.spec_judge, ("spec_critic", "review", "rubrics", "publish")),
        "spec_critic": (spec.spec_critic, ("spec_reviser", "review", "rubrics")),
        "spec_reviser": (spec.spec_reviser, ("spec_critic", "review", "rubrics")),
        "review": (review, ("review", "spec_reviser", "rubrics")),
        "rubrics": (rubrics, ("planner", "researcher")),
        "rubric_refresh": (rubric_refresh, ("planner", "researcher")),
        "researcher": (researcher, ()),
        "assemble": (editors.assemble, ("global_editor", "publish")),
        "global_editor": (editors.global_editor, ("local_editor", "writer")),
        "local_editor": (editors.local_editor, ("global_editor",)),
        "writer": (writer, ()),
        "verifier": (verifier, ()),
        "publish": (publish, ()),
    }
    builder = StateGraph(State, Settings, input_schema=Input, output_schema=Output)
    builder.add_node("start", start)
    for name, (work, destinations) in nodes.items():
        builder.add_node(
            name,
            node(work, stage=name),
            destinations=destinations or None,
            input_schema=Assignment if name in _BRANCHES else State,
        )
    for edge in (
        (START, "start"),
        ("start", "router"),
        ("spec_writer", "spec_judge"),
        ("researcher", "assemble"),
        ("writer", "verifier"),
        ("verifier", "publish"),
        ("publish", END),
    ):
        builder.add_edge(*edge)
    graph = builder.compile(name="sounding", **options)
    for name in _SEARCHERS:  # Studio cannot see a subgraph that is called through a helper
        graph.nodes[name].subgraphs = [search_agent]
    return graph.with_config(recursion_limit=RECURSION_LIMIT)

"""The graph's state: small and JSON-shaped. Anything bulky is a hash into the run's store."""

from operator import add, or_
from typing import Annotated, Any

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages
from pydantic import Field
from typing_extensions import TypedDict

Messages = Annotated[
    list[AnyMessage],
    Field(description="A chat. Without `question`, its last human message is researched."),
    add_messages,
]


class Input(TypedDict, total=False):
    question: Annotated[str, Field(description="What to research.")]
    messages: Messages


class Output(TypedDict, total=False):
    run_id: Annotated[str, Field(description="The id under which the run is stored.")]
    status: Annotated[str, Field(description="complete, partial, no_evidence or needs_input.")]
    markdown: Annotated[str, Field(description="The report.")]
    request: Annotated[
        dict[str, Any], Field(description="With needs_input: the question, or the plan to review.")
    ]
    messages: Messages


class State(Input, Output, total=False):
    journal: Annotated[list[str], add]
    """One batch of events for each step so far. The evidence pool is read from these."""
    brief: str
    roadmap: str
    spec: str
    rubrics: str
    report: str
    title: str
    phase: str
    cycle: int
    """How many of the Planner's iterations have been searched."""
    revision: int
    """How often the gate has sent this iteration back."""
    candidates: Annotated[dict[str, str], or_]
    findings: list[str]
    """What the Reviser is to absorb or reject: the Critic's findings, or the user's feedback."""
    critiques: int
    reviews: int
    sections: Annotated[dict[str, str], or_]
    edits: int


class Assignment(State, total=False):
    """The state as one of several concurrent branches receives it."""

    part: str
    directives: list[dict[str, Any]]


def assignment(state: State, part: str, **fields: Any) -> dict[str, Any]:
    shared = ("run_id", "journal", "brief", "spec", "rubrics", "edits")
    return {**{key: value for key, value in state.items() if key in shared}, "part": part, **fields}

"""The graph's state: plain JSON that a person can read, and edit in a fork.

Source text, prompts and replies are bulky, so they stay in the run's store under their hashes.
A node returns only the keys that it changes. A key annotated with `add`, `union` or `or_` is merged
with what it held, so concurrent branches may write it. nodes/start.py gives each its first value.
"""

from collections.abc import Mapping
from operator import add, or_
from typing import Annotated, Any, Literal

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages
from pydantic import Field, ValidationError
from typing_extensions import TypedDict

from sounding.domain.errors import InputError
from sounding.domain.report import Section
from sounding.domain.roadmap import Roadmap
from sounding.domain.rubric import Rubrics
from sounding.domain.run import Kind
from sounding.domain.settings import explain
from sounding.domain.spec import Spec

Json = dict[str, Any]
Messages = Annotated[
    list[AnyMessage],
    Field(description="A chat. Without `question`, its last human message is taken up."),
    add_messages,
]


def union(old: list[str], new: list[str]) -> list[str]:
    return list(dict.fromkeys([*old, *new]))


class Input(TypedDict, total=False):
    question: Annotated[str, Field(description="What to research.")]
    messages: Messages


class Output(TypedDict, total=False):
    run_id: Annotated[str, Field(description="The id under which the run is stored.")]
    status: Annotated[str, Field(description="complete, partial, no_evidence or needs_input.")]
    markdown: Annotated[str, Field(description="The report.")]
    report: Annotated[Json, Field(description="The report as data.")]
    request: Annotated[
        Json, Field(description="With needs_input: the question, or the plan to review.")
    ]
    messages: Messages


class JournalEntry(TypedDict):
    step: str
    summary: str
    events: str
    """The hash of the step's events, which the audit reads."""


class Collected(TypedDict, total=False):
    """What any step may add to. `Step.close` gathers these, so no node returns them itself."""

    journal: Annotated[list[JournalEntry], add]
    pool: Annotated[list[str], union]
    """The hashes of the steps that found evidence. `Step.pool` loads it."""
    gaps: Annotated[list[Json], add]
    """Every open question and failure, as a `Shortfall`."""
    conflicts: Annotated[list[Json], add]
    """The facts on which sources disagree."""
    verdicts: Annotated[dict[str, Json], or_]
    """By claim: its verdict, its judge, and its fault if it was rejected."""
    queries: Annotated[list[Json], add]
    """Every search, with the results that the source policy refused."""
    quotations: Annotated[list[Json], add]
    """In a digest: the evidence chosen for each unit."""


class Written(Collected, total=False):
    """What a Researcher hands back."""

    sections: Annotated[dict[str, Json], or_]
    """The report so far, by unit id, with "title", "summary", "conflicts" and "conclusion"."""
    amendments: Annotated[list[Json], add]
    """Units whose scope their Researchers changed."""


class State(Input, Output, Written, total=False):
    # The research, in the order in which it is made. The text itself is in `sections`, above.
    brief: Json
    """What the user asked for, as the Router read it."""
    roadmap: Json
    """The DAG of search tasks."""
    candidates: Annotated[dict[str, Json], or_]
    """Each spec writer's outline, or its error."""
    spec: Json
    """The outline: sections, and their units. A unit is the text that one writer owns."""
    rubrics: Json
    """What the report must achieve, what the evidence lacks, and whether that is `settled`."""
    limits: list[Json]
    """The gaps that the report prints."""

    # What graph/routing.py decides by, beside `status`, which is "running" until an end or a wait.
    kind: Kind
    """Whether the run researches, revises or answers."""
    ceilings: dict[str, int]
    """The depth's bounds on every loop."""
    phase: Literal["coarse", "fine"]
    """Coarse searching maps the field for the outline. Fine searching fills the outline's gaps."""
    cycle: int
    """How many rounds of tasks have been searched."""
    has_evidence: bool
    objections: dict[str, str]
    """Why the gate has just rejected tasks, by task."""
    revision: int
    """How often the Planner has replaced rejected tasks in this cycle."""
    findings: list[str]
    """What the Reviser is to absorb or reject: the Critic's findings, or the user's feedback."""
    problem: str
    """Why the user's feedback could not be applied."""
    critiques: int
    """How often the Critic has read the outline."""
    reviews: int
    """How often the user has answered on it."""
    retrace: Json
    """After `start_over`: how many `reviews` had been answered, and the user's own `plan`."""
    edits: int
    """How many rounds of editing have begun."""
    directives: list[Json]
    """What the Global Editor has just ordered."""
    draft: str
    """The hash of the draft that the editors work on."""
    parts: list[Json]
    """In a revision: each section, where it comes from, and what is still to be done to it."""
    undone: Annotated[list[str], union]
    """What the revision was asked for and could not do."""


class Assignment(State, total=False):
    """The part of the state that one of several concurrent branches receives."""

    part: str
    """The spec writer's number, or the id of the unit or section."""


class ResearcherState(Assignment, total=False):
    """The state of the Researcher subgraph, for one unit."""

    unit: Json
    evidence: list[str]
    """The ids of the evidence in hand, best first."""
    unread: list[str]
    """Those of them that the Researcher has not yet seen."""
    actions: list[Json]
    """What it has just asked to search, read, find or follow."""
    done: list[str]
    """What it has done before, and with what result."""
    opened: list[str]
    """The sources whose contents it asked to see."""
    calculations: list[str]
    rounds_left: int
    section: Json


def read_roadmap(state: Mapping[str, Any]) -> Roadmap:
    return Roadmap.model_validate(state.get("roadmap") or {})


def read_rubrics(state: Mapping[str, Any]) -> Rubrics:
    return Rubrics.model_validate(state.get("rubrics") or {})


def read_sections(state: Mapping[str, Any]) -> dict[str, Section]:
    return {id_: Section.model_validate(each) for id_, each in state.get("sections", {}).items()}


def read_spec(state: Mapping[str, Any]) -> Spec:
    """The outline under fresh ids, since a user may have edited it in a fork."""
    try:
        spec = Spec.model_validate(state.get("spec") or {"sections": ()})
    except ValidationError as error:
        raise InputError(f"The outline in the state is invalid: {explain(error)}") from None
    return Spec.numbered(((section.title, section.units) for section in spec.sections), spec.design)


def plan_path(state: Mapping[str, Any]) -> str:
    """The name of the Planner's latest step, under which its calls are recorded."""
    return f"plan/{state['phase']}{state['cycle'] + 1}.{state['revision']}"

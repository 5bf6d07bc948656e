"""Every branch of the graph, as a pure function of the state. builder.py says where each is used.

A list of `Send`s starts one concurrent branch for each spec writer, unit or edited section.
"""

from typing import Any, Literal

from langgraph.types import Send

from sounding.runtime.state import ResearcherState, State, read_roadmap, read_spec

_FRUITLESS_CYCLES = 3
"""How many cycles may find nothing before the run ends without a report."""


def after_start(state: State) -> Literal["turn", "router", "take_over"]:
    """A message that follows a report may ask for any kind of run."""
    return "turn" if state.get("kind") == "chat" else after_turn(state)


def after_turn(state: State) -> Literal["router", "take_over"]:
    """New questions and follow-ups are researched. Revisions and answers use what is in hand."""
    return "take_over" if state.get("kind") in ("revision", "answer") else "router"


def after_router(state: State) -> Literal["clarify", "planner"]:
    return "clarify" if state["status"] == "needs_input" else "planner"


def after_planner(state: State) -> Literal["gate", "publish"] | list[Send]:
    """New tasks go to the gate. With none, the Planner has ended this phase."""
    return "gate" if read_roadmap(state).having("proposed", "approved") else _end_phase(state)


def after_gate(state: State) -> Literal["planner", "search", "publish"] | list[Send]:
    """Rejected tasks go back to the Planner, a few times. Then the approved ones run."""
    if state["objections"] and state["revision"] < state["ceilings"]["gate_revisions"]:
        return "planner"
    can_run = read_roadmap(state).without_stranded().having("approved")
    return "search" if can_run else _end_phase(state)


def after_search(state: State) -> Literal["planner", "rubric_refresh", "publish"] | list[Send]:
    """A third of the cycles, and at least one, map the field. The rest fill the rubrics' gaps."""
    cycles = state["ceilings"]["planner_iterations"]
    if state["phase"] == "fine":
        return "rubric_refresh" if state["cycle"] < cycles else _end_phase(state)
    if not state["has_evidence"]:
        coarse = min(cycles, _FRUITLESS_CYCLES)
    else:
        coarse = 1 if state["brief"]["follow_up"] else cycles // 3
    return "planner" if state["cycle"] < coarse else _end_phase(state)


def _end_phase(state: State) -> Literal["publish"] | list[Send]:
    """The coarse phase leads to the spec writers, and the fine phase to the Researchers."""
    if state["phase"] == "fine":
        return _researchers(state)
    if not state["has_evidence"]:
        return "publish"
    writers = 1 if state["brief"]["follow_up"] else state["ceilings"]["spec_writers"]
    return [_send("spec_writer", state, str(number), "roadmap") for number in range(writers)]


def after_outline(state: State) -> Literal["spec_critic", "spec_ready", "publish"]:
    """The Critic reads a model's outline, but not one that the user has shaped."""
    if not read_spec(state).sections:
        return "publish"  # nothing that was found bears on the question
    is_users = state["reviews"] or state["brief"]["follow_up"]
    has_cycles = state["critiques"] < state["ceilings"]["critic_cycles"]
    return "spec_critic" if has_cycles and not is_users else "spec_ready"


def after_critic(state: State) -> Literal["spec_reviser", "spec_ready"]:
    return "spec_reviser" if state["findings"] else "spec_ready"


def after_spec_ready(state: State) -> Literal["review", "rubrics"]:
    """Only an interactive run puts the outline to the user."""
    return "review" if state["status"] == "needs_input" else "rubrics"


def after_review(state: State) -> Literal["start_over", "review", "spec_reviser", "rubrics"]:
    """Ask until the user approves or edits the plan. Feedback goes to the Reviser."""
    if state["status"] == "outdated":
        return "start_over"  # a source file was edited while the run waited
    if state["status"] == "needs_input":
        return "review"
    return "spec_reviser" if state["findings"] else "rubrics"


def after_rubrics(state: State) -> Literal["planner"] | list[Send]:
    """Search again while cycles are left and the rubrics name a gap."""
    has_cycles = state["cycle"] < state["ceilings"]["planner_iterations"]
    return "planner" if has_cycles and not state["rubrics"]["settled"] else _researchers(state)


def _researchers(state: State) -> list[Send]:
    """Units that synthesise get no Researcher: the Writer writes them from the others."""
    shared = ("spec", "rubrics", "quotations")
    return [_send("researcher", state, id_, *shared) for id_ in read_spec(state).researched]


def after_assemble(state: State) -> Literal["writer", "finish"]:
    """If no unit has any text, there is nothing to sum up or edit."""
    return "writer" if any(each["blocks"] for each in state["sections"].values()) else "finish"


def next_edit(state: State) -> Literal["global_editor", "finish"]:
    """After the Verifier, and after each round of edits: another round, while any is left."""
    return "global_editor" if state["edits"] < state["ceilings"]["editor_rounds"] else "finish"


def after_global_editor(state: State) -> Literal["finish"] | list[Send]:
    """A Local Editor for each section that has a directive. With none, editing is over."""
    sections = dict.fromkeys(directive["section"] for directive in state["directives"])
    shared = ("spec", "rubrics", "directives", "draft", "edits")
    return [_send("local_editor", state, id_, *shared) for id_ in sections] or "finish"


def after_take_over(state: State) -> Literal["answerer", "recheck"]:
    return "answerer" if state["kind"] == "answer" else "recheck"


def after_revision_planner(state: State) -> Literal["revision_check"] | list[Send]:
    return _section_editors(state) or "revision_check"


def after_revision_check(state: State) -> Literal["publish"] | list[Send]:
    """A report that is still too long goes back to its editors, twice at most."""
    return _section_editors(state) or "publish"


def _section_editors(state: State) -> list[Send]:
    ordered = (part["id"] for part in state["parts"] if part["instruction"])
    return [_send("section_editor", state, id_, "parts", "draft", "edits") for id_ in ordered]


def _send(node: str, state: Any, part: str, *keys: str) -> Send:
    """A branch gets only the keys that it reads, since each copy is checkpointed."""
    keys = ("run_id", "brief", "ceilings", "pool", *keys)
    return Send(node, {**{key: state[key] for key in keys}, "part": part})


# Within the Researcher subgraph.


def next_look(state: ResearcherState) -> Literal["plan", "calculate"]:
    return "plan" if state["rounds_left"] else "calculate"


def after_plan(state: ResearcherState) -> Literal["browse", "calculate"]:
    return "browse" if state["actions"] else "calculate"

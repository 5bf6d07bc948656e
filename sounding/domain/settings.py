"""What a user can set for a run, and the ceilings that follow from it."""

from collections.abc import Mapping
from typing import Any, Literal, Self, get_args

from pydantic import ConfigDict, Field, NonNegativeFloat, ValidationError

from sounding.domain.base import Data
from sounding.domain.errors import InputError

Depth = Literal["quick", "standard", "deep"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Role = Literal[
    "router",
    "planner",
    "gate",
    "search",
    "spec_writer",
    "spec_judge",
    "spec_critic",
    "spec_reviser",
    "rubrics",
    "researcher",
    "global_editor",
    "local_editor",
    "writer",
    "verifier",
]
Ablation = Literal[
    "one_spec_writer",
    "no_critic",
    "no_gate",
    "no_rubrics",
    "no_replanning",
    "one_researcher",
    "no_editors",
    "more_editor_rounds",
    "no_verifier",
]
ROLES: tuple[Role, ...] = get_args(Role)


class Limits(Data):
    """Ceilings on a run. Each depth is one of these."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    planner_iterations: int = Field(ge=1, le=100)
    tasks_per_iteration: int = Field(ge=1, le=32)
    gate_revisions: int = Field(default=2, ge=0, le=10)
    search_rounds: int = Field(ge=1, le=50)
    queries_per_round: int = Field(ge=1, le=10)
    results_per_query: int = Field(default=3, ge=1, le=20)
    spec_writers: int = Field(ge=1, le=5)
    critic_cycles: int = Field(ge=0, le=5)
    min_units: int = Field(ge=1, le=60)
    max_units: int = Field(ge=1, le=60)
    researcher_rounds: int = Field(ge=0, le=50)
    evidence_tokens: int = Field(ge=500)
    editor_rounds: int = Field(ge=0, le=10)
    words_per_unit: int = Field(ge=20)
    max_tokens: int = Field(ge=1)


_DEPTHS: dict[str, tuple[int, int, int]] = {
    "planner_iterations": (1, 2, 9),
    "tasks_per_iteration": (4, 6, 8),
    "search_rounds": (2, 2, 5),
    "queries_per_round": (2, 3, 3),
    "spec_writers": (1, 3, 3),
    "critic_cycles": (0, 1, 1),
    "min_units": (3, 4, 8),
    "max_units": (4, 8, 30),
    "researcher_rounds": (1, 2, 4),
    "evidence_tokens": (5_000, 9_000, 14_000),
    "editor_rounds": (1, 1, 2),
    "words_per_unit": (330, 350, 600),
    "max_tokens": (300_000, 2_000_000, 10_000_000),
}
_CAUTIOUS = {
    "gate_revisions": 0,
    "search_rounds": 1,
    "spec_writers": 1,
    "critic_cycles": 0,
    "researcher_rounds": 0,
    "editor_rounds": 0,
}
"""A digest never enters the loops in which a model would have to judge."""


class Settings(Data):
    """The settings of one run. They are stored with it, so none of them may hold a key."""

    model_config = ConfigDict(allow_inf_nan=False)

    docs: tuple[str, ...] = Field(default=(), description="Files and folders to research.")
    web: bool | None = Field(
        default=None, description="Search the web. Default: only without `docs`."
    )
    depth: Depth = Field(default="standard", description="How far to go; sets every ceiling.")
    limits: dict[str, int] = Field(
        default={}, description="Ceilings that override those of the depth."
    )
    ablate: tuple[Ablation, ...] = Field(
        default=(), description="Parts to switch off, for experiments."
    )
    instructions: str = Field(
        default="", max_length=20_000, description="House style and standing orders."
    )
    language: str = Field(
        default="",
        pattern=r"^([A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*)?$",
        description="The report's language, such as de or zh-Hant. Default: the question's.",
    )
    words: int | None = Field(default=None, ge=50, le=50_000, description="The length to aim for.")
    interactive: bool = Field(
        default=False, description="Stop to ask about an unclear question, and for plan review."
    )
    model: str | None = Field(default=None, description="A model's name, `local`, or a GGUF file.")
    models: dict[Role, str] = Field(default={}, description="Models for single roles.")
    profile: Literal["strong", "cautious"] | None = Field(
        default=None,
        description="What the model is trusted with. Default: cautious only for `local`.",
    )
    context_window: int | None = Field(
        default=None, ge=2048, description="The model's window in tokens."
    )
    reasoning_effort: Effort | None = Field(
        default=None, description="How hard models think. Default: low for the routine roles."
    )
    concurrency: int = Field(default=8, ge=1, le=256, description="Model calls in flight at once.")
    call_timeout: float = Field(
        default=600, gt=0, description="Seconds to wait for one reply before asking again."
    )
    max_tokens: int | None = Field(
        default=None, ge=1, description="Limit on input plus output tokens."
    )
    max_cost: float | None = Field(default=None, gt=0, description="Limit on cost, in US dollars.")
    max_minutes: float | None = Field(default=None, gt=0, description="Limit on working time.")
    max_searches: int | None = Field(default=None, ge=1, description="Limit on search queries.")
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = Field(
        default=None, description="US dollars per million input and output tokens, if not known."
    )
    allow: tuple[str, ...] = Field(
        default=(), description="Use only these domains, URLs or titles."
    )
    exclude: tuple[str, ...] = Field(
        default=(), description="Never use these domains, URLs or titles."
    )
    since: str = Field(default="", description="Use no source published before this date.")
    until: str = Field(default="", description="Use no source published after this date.")
    released: str | None = Field(
        default=None,
        description="With `docs`: the words that may be searched for, in place of the question's.",
    )
    dense: bool = Field(default=False, description="Fuse dense retrieval with BM25 for `docs`.")
    rerank: bool = Field(
        default=False,
        description="A local ranker picks the passages that a Researcher starts from.",
    )
    mcp_file: str | None = Field(default=None, description="A JSON file of MCP servers to search.")

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Self:
        """Validate settings from outside, with a message that names the wrong one."""
        try:
            settings = cls.model_validate(values)
            settings.ceilings()
        except ValidationError as error:
            raise InputError(f"Invalid setting: {explain(error)}") from None
        return settings

    @property
    def uses_web(self) -> bool:
        return not self.docs if self.web is None else self.web

    def ceilings(self, lowered: Mapping[str, int] | None = None) -> Limits:
        column = get_args(Depth).index(self.depth)
        values = {name: row[column] for name, row in _DEPTHS.items()}
        if self.profile == "cautious":
            values |= {"planner_iterations": 2, "max_units": min(values["max_units"], 6)}
        ablations = {
            "one_spec_writer": {"spec_writers": 1},
            "no_critic": {"critic_cycles": 0},
            "no_replanning": {"planner_iterations": 1},
            "no_editors": {"editor_rounds": 0},
            "more_editor_rounds": {"editor_rounds": values["editor_rounds"] + 2},
        }
        for name in self.ablate:
            values |= ablations.get(name, {})
        values |= lowered or {}
        values |= self.limits | (_CAUTIOUS if self.profile == "cautious" else {})
        if self.max_tokens:
            values["max_tokens"] = self.max_tokens
        values["min_units"] = min(values["min_units"], values["max_units"])
        return Limits.model_validate(values)


def explain(error: ValidationError) -> str:
    """The first few faults of a validation error on one line, without the values."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc'])) or 'the whole'}: {fault['msg']}"
        for fault in error.errors()[:5]
    )

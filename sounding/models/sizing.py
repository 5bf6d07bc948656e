"""Sizes a run to its limits on tokens and cost, from an estimate of what each stage will use."""

from collections.abc import Iterator
from dataclasses import dataclass

from sounding.domain.settings import Limits, Role, Settings
from sounding.models import prices

RESEARCH, OUTLINING, WRITING, CHECKING = 0.5, 0.6, 0.85, 1.0
"""The stages in order, each as the share of a limit that it need not keep back for the rest."""

_SMALLEST = {
    "planner_iterations": 1,
    "tasks_per_iteration": 2,
    "search_rounds": 1,
    "spec_writers": 1,
    "critic_cycles": 0,
    "min_units": 1,
    "max_units": 2,
    "researcher_rounds": 1,
    "evidence_tokens": 2500,
    "editor_rounds": 1,
    "words_per_unit": 200,
}
_STEPS = 20
_MARGIN = 1.1
_INSTRUCTIONS = 1500
_THINKING = 500
"""Tokens added to every prompt, and to every reply."""


@dataclass(frozen=True)
class Amount:
    tokens: float = 0.0
    cost: float = 0.0

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.tokens + other.tokens, self.cost + other.cost)


def _usual_calls(
    limits: Limits, asked_words: int | None
) -> Iterator[tuple[float, Role, float, float, float]]:
    """Each job's stage, role and number of calls, and the tokens that one reads and writes."""
    cycles, evidence = limits.planner_iterations, limits.evidence_tokens
    units = (limits.min_units + 2 * limits.max_units) / 3
    words = asked_words or units * limits.words_per_unit
    searches = cycles * limits.tasks_per_iteration * (limits.search_rounds + 1) * 0.4
    writers, edits = limits.spec_writers, limits.editor_rounds
    yield RESEARCH, "router", 1, 0, 300
    yield RESEARCH, "planner", cycles, 1500, 600
    yield RESEARCH, "gate", cycles, 500, 200
    yield RESEARCH, "search", searches + 2 * (writers - 1), min(evidence / 2, 4000), 250
    yield RESEARCH, "rubrics", cycles, 2500, 500
    yield RESEARCH, "researcher", units * max(limits.researcher_rounds, 1), 4000, 350
    yield OUTLINING, "spec_writer", writers, 3000, 250 * units
    yield OUTLINING, "spec_judge", writers > 1, 250 * units * writers, 250 * units
    yield OUTLINING, "spec_reviser", 2 * limits.critic_cycles, 3000, 200 * units
    yield WRITING, "researcher", units, evidence + 500, 3 * words / units
    yield WRITING, "writer", 1, 2.5 * words, 1200
    yield WRITING, "global_editor", edits, 2 * words, 700
    yield WRITING, "local_editor", edits * units / 2, words + 2500, 400
    yield CHECKING, "verifier", units + 1, evidence * 0.6 + 2 * words / units, 2 * words / units
    yield CHECKING, "verifier", (edits + 2) * units / 2, 1500, 200  # repairs and edits
    yield CHECKING, "writer", 1, 2 * words, 300


def estimate_stages(settings: Settings, limits: Limits, thinking: int = 0) -> dict[float, Amount]:
    """What each stage usually takes, or takes with a model that is seen to think more."""
    stages = dict.fromkeys((RESEARCH, OUTLINING, WRITING, CHECKING), Amount())
    for stage, role, calls, read, written in _usual_calls(limits, settings.words):
        read, written = round(read + _INSTRUCTIONS), round(written + max(thinking, _THINKING))
        model = settings.models.get(role) or settings.model or ""
        cost = prices.cost(model, read, written, settings.price) if settings.max_cost else 0.0
        stages[stage] += Amount(calls * (read + written), calls * (cost or 0.0))
    return stages


def fits(settings: Settings, limits: Limits) -> bool:
    total = sum(estimate_stages(settings, limits).values(), Amount())
    pairs = ((total.tokens, settings.max_tokens), (total.cost, settings.max_cost))
    return all(needed * _MARGIN <= limit for needed, limit in pairs if limit)


def scale_to_budget(settings: Settings) -> dict[str, int]:
    """The ceilings that must be lowered for a whole report to fit the user's limits.

    They all move towards the smallest run together. One that the user set by name stays.
    """
    if settings.profile == "cautious" or not (settings.max_tokens or settings.max_cost):
        return {}
    full = settings.ceilings()
    room = {
        name: getattr(full, name) - least
        for name, least in _SMALLEST.items()
        if name not in settings.limits and getattr(full, name) > least
    }
    for step in range(_STEPS + 1):
        cuts = {name: round(most * step / _STEPS) for name, most in room.items()}
        lowered = {name: getattr(full, name) - cut for name, cut in cuts.items() if cut}
        if fits(settings, settings.ceilings(lowered)):
            break
    return lowered

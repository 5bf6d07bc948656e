"""The cautious profile: code ranks sources and arranges their sentences as a digest."""

from sounding.strategies.extractive.outline import BREADTH, revise_outline, write_outline
from sounding.strategies.extractive.planning import (
    estimate_tokens,
    has_evidence,
    plan,
    read_question,
    review_tasks,
    take_stock,
    translate_wording,
    write_criteria,
)
from sounding.strategies.extractive.summary import state_limits, write_overview
from sounding.strategies.extractive.units import write_unit

IS_DIGEST = True

__all__ = [
    "BREADTH",
    "IS_DIGEST",
    "estimate_tokens",
    "has_evidence",
    "plan",
    "read_question",
    "review_tasks",
    "revise_outline",
    "state_limits",
    "take_stock",
    "translate_wording",
    "write_criteria",
    "write_outline",
    "write_overview",
    "write_unit",
]

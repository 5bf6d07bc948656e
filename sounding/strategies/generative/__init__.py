"""The strong profile: a model plans, selects, writes and judges."""

from sounding.researching.relevance import bears_on_question as has_evidence
from sounding.strategies.generative.limits import state_limits
from sounding.strategies.generative.outline import estimate_tokens, revise_outline, write_outline
from sounding.strategies.generative.planning import plan, review_tasks, take_stock, write_criteria
from sounding.strategies.generative.question import read_question, translate_wording
from sounding.strategies.generative.writing import write_overview, write_unit

IS_DIGEST = False
BREADTH = 1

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

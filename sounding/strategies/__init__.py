"""What the profile decides: a model writes the report, or code arranges quotations."""

from sounding.runtime.step import Step
from sounding.strategies import extractive, generative
from sounding.strategies.base import Strategy

__all__ = ["Strategy", "extractive", "generative", "strategy_of"]


def strategy_of(step: Step) -> Strategy:
    if step.session.settings.profile == "cautious":
        return extractive
    return generative

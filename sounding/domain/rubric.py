"""Rubrics: what the report must achieve, and what the research most lacks right now."""

from sounding.domain.base import Data


class Conflict(Data):
    """Evidence from different sources that disagrees on one fact."""

    fact: str
    sides: tuple[tuple[str, ...], tuple[str, ...]]


class Rubrics(Data):
    persistent: tuple[str, ...] = ()
    """Fixed once from the brief and the spec. The only kind that a prose prompt may hold."""
    ephemeral: tuple[str, ...] = ()
    """Rebuilt after every cycle, for the Planner and Search alone."""
    conflicts: tuple[Conflict, ...] = ()
    settled: bool = False
    """Whether the last stock-take found nothing left to search for."""

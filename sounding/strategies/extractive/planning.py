"""Planning for a digest. It calls no model."""

from collections.abc import Sequence

from sounding.domain.brief import Brief
from sounding.domain.events import RetrievedEvidence
from sounding.domain.roadmap import Roadmap, Task
from sounding.domain.rubric import Rubrics
from sounding.domain.spec import Spec
from sounding.researching.inheritance import inherited
from sounding.researching.queries import is_across_languages
from sounding.runtime.state import read_spec
from sounding.runtime.step import Step
from sounding.strategies.base import Expansion, Operations
from sounding.strategies.extractive.question import (
    split_question,
)
from sounding.tools.terms import content_terms

_OWN_SUBJECT = 3
"""A part with fewer terms, such as "what does it cost", is not worth a search of its own."""


async def read_question(step: Step) -> Brief:
    return step.brief


async def translate_wording(step: Step) -> dict[str, str]:
    return {}


async def plan(step: Step, roadmap: Roadmap, room: int, revision: int) -> Operations:
    tool = next(iter(step.brief.sources), "")
    queries = await _sub_queries(step, roadmap) if tool else []
    return Operations(expand=[Expansion(goal=q, tool=tool, queries=[q], after=[]) for q in queries])


async def review_tasks(step: Step, roadmap: Roadmap, tasks: Sequence[Task]) -> dict[str, str]:
    return {}


async def has_evidence(step: Step, pool: Sequence[RetrievedEvidence], roadmap: Roadmap) -> bool:
    """Whether the sources are on the subject is decided when they are ranked for the outline."""
    return bool(pool)


def estimate_tokens(step: Step, spec: Spec) -> tuple[int, int]:
    return 0, 0


async def write_criteria(step: Step, spec: Spec) -> tuple[str, ...]:
    return tuple(question for unit in spec.units.values() for question in unit.questions)


async def take_stock(step: Step, spec: Spec) -> Rubrics:
    return Rubrics()


async def _sub_queries(step: Step, roadmap: Roadmap) -> list[str]:
    """First the parts of the question; later, the units that have no source."""
    earlier = await inherited(step)
    spec = earlier.spec if earlier and not step.state["spec"] else read_spec(step.state)
    if spec.sections and roadmap.having("done"):
        return [unit.query for unit in spec.units.values() if not unit.leads]
    if roadmap.having("done", "failed") or is_across_languages(step):
        return []
    parts = split_question(step.brief.query, step.limits.max_units)
    return [part for part in parts if parts[1:] and len(content_terms(part)) >= _OWN_SUBJECT]

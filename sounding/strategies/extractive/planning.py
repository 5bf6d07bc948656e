"""Planning for a digest: a small model only translates the question and suggests queries."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from sounding.domain.brief import Brief
from sounding.domain.events import RetrievedEvidence
from sounding.domain.roadmap import Roadmap, Task
from sounding.domain.rubric import Rubrics
from sounding.domain.sanitize import sanitize
from sounding.domain.spec import Spec
from sounding.models.schema import Reply
from sounding.researching.inheritance import inherited
from sounding.runtime.state import read_spec
from sounding.runtime.step import Step
from sounding.strategies.base import Expansion, Operations
from sounding.strategies.extractive.question import in_source_language


class Subjects(Reply):
    titles: Annotated[list[str], Field(json_schema_extra={"minItems": 2, "maxItems": 2})]


class Translation(Reply):
    translation: str


async def read_question(step: Step) -> Brief:
    if step.brief.source_language in ("", step.brief.language):
        return step.brief
    reply = await step.ask("router", "cautious_translate", Translation, {})
    return step.brief.model_copy(update={"translation": sanitize(reply.translation)})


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
    return 600 * len(spec.units) + 1500, 0


async def write_criteria(step: Step, spec: Spec) -> tuple[str, ...]:
    return tuple(question for unit in spec.units.values() for question in unit.questions)


async def take_stock(step: Step, spec: Spec) -> Rubrics:
    return Rubrics()


async def _sub_queries(step: Step, roadmap: Roadmap) -> list[str]:
    """First the model's guesses at the sources' titles; later, the units that have no source."""
    earlier = await inherited(step)
    spec = earlier.spec if earlier and not step.state["spec"] else read_spec(step.state)
    if spec.sections and roadmap.having("done"):
        return [unit.query for unit in spec.units.values() if not unit.leads]
    if roadmap.having("done", "failed") or not step.brief.query:
        return []
    variables = {"question": in_source_language(step.brief)}
    reply = await step.ask("planner", "cautious_queries", Subjects, variables)
    return [title for title in reply.titles[:2] if title.strip()]

"""The queries that a small model is trusted to add to the user's own words."""

from typing import Annotated

from pydantic import Field

from sounding.domain.roadmap import Roadmap
from sounding.domain.spec import Spec
from sounding.models.schema import Reply
from sounding.runtime.step import Step
from sounding.strategies.extractive.question import in_source_language


class Subjects(Reply):
    titles: Annotated[list[str], Field(json_schema_extra={"minItems": 2, "maxItems": 2})]


async def sub_queries(step: Step, roadmap: Roadmap) -> list[str]:
    """First the model's guesses at the sources' titles; later, the units that have no source."""
    if specs := [event.data["spec"] for event in await step.history("spec") if event.data["spec"]]:
        units = (await step.load(Spec, specs[-1])).units.values()
        if roadmap.having("done"):
            return [unit.query for unit in units if not unit.leads]
    if roadmap.having("done", "failed") or not step.brief.query:
        return []
    variables = {"question": in_source_language(step.brief)}
    reply = await step.ask("planner", "cautious_queries", Subjects, variables)
    return [title for title in reply.titles[:2] if title.strip()]

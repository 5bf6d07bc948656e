"""Planning for a digest. Its only model call translates a question for foreign documents."""

from collections.abc import Sequence
from typing import Any

from pydantic import create_model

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
from sounding.strategies.extractive.question import (
    check_translation,
    in_source_language,
    split_question,
)
from sounding.tools.language import NAMES
from sounding.tools.terms import content_terms

_OWN_SUBJECT = 3
"""A part with fewer terms, such as "what does it cost", is not worth a search of its own."""


async def read_question(step: Step) -> Brief:
    brief, target = step.brief, step.brief.source_language
    if target in ("", brief.language) or brief.asks_for_summary or not brief.query:
        return brief
    question = " ".join(split_question(brief.query, step.limits.max_units))
    language = NAMES.get(target, target)
    # Under the bare name "translation", a small model answers the question or names the language.
    field = f"{language.lower()}_translation"
    fields: dict[str, Any] = {field: (str, ...)}
    reply = await step.ask(
        "router",
        "cautious_translate",
        create_model("Translation", __base__=Reply, **fields),
        {"question": question, "language": language},
        check=lambda reply: check_translation(question, getattr(reply, field), target),
    )
    return brief.model_copy(update={"translation": sanitize(getattr(reply, field), [question])})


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
    if roadmap.having("done", "failed"):
        return []
    parts = split_question(in_source_language(step.brief), step.limits.max_units)
    return [part for part in parts if parts[1:] and len(content_terms(part)) >= _OWN_SUBJECT]

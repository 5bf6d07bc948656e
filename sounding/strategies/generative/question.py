"""Reading the question into a brief."""

import re
from typing import Annotated, Any

from sounding.domain.brief import Brief, Constraint, ConstraintKind, genuine
from sounding.domain.labels import ENGLISH
from sounding.domain.sanitize import sanitize
from sounding.models.schema import Reply, one_of
from sounding.runtime.step import Step
from sounding.tools.language import by_script

_TAG = re.compile(r"[a-z]{2}(?:-[A-Za-z]{2,4})?")


class StatedConstraint(Reply):
    kind: ConstraintKind
    quote: str
    value: str


class Reading(Reply):
    topic: str
    language: str
    audience: str
    time_scope: str
    constraints: list[StatedConstraint]
    translation: str
    needs_clarification: bool
    clarification: str
    assumption: str


class Wording(Reply):
    wording: Annotated[dict[str, str], one_of("keys")]


async def read_question(step: Step) -> Brief:
    """A constraint counts only if it quotes the user, and a language only if it is plausible."""
    reading = await step.ask("router", "router", Reading, {})
    question, language = step.brief.question, step.brief.language
    constraints = genuine((Constraint(**c.model_dump()) for c in reading.constraints), question)
    is_demanded = any(constraint.kind == "language" for constraint in constraints)
    script = by_script(question)
    if _TAG.fullmatch(tag := reading.language.strip()):
        agrees = tag[:2] == script if script else tag != "en" and tag[:2] not in ("zh", "ja", "ko")
        is_all_kanji = (script, tag) == ("zh", "ja")
        language = tag if is_demanded or agrees or is_all_kanji else language
    differs = step.brief.source_language not in ("", script or step.brief.language)
    update: dict[str, Any] = {
        **reading.model_dump(include={"topic", "audience", "time_scope"}),
        "language": language,
        "constraints": constraints,
        "translation": reading.translation if differs else "",
    }
    if reading.needs_clarification:
        for name in ("clarification", "assumption"):
            update[name] = sanitize(getattr(reading, name), [question])
    return step.brief.model_copy(update=update)


async def translate_wording(step: Step) -> dict[str, str]:
    choices = {"keys": list(ENGLISH)}
    reply = await step.ask("router", "wording", Wording, {"english": ENGLISH}, choices=choices)
    return {key: step.printable(text) for key, text in reply.wording.items() if key in ENGLISH}

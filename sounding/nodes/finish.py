"""The last look at the report: what was asked for and not delivered, and its limits."""

from sounding.domain.events import Shortfall
from sounding.domain.length import words
from sounding.domain.report import Gap
from sounding.researching.assembly import finished
from sounding.runtime.state import State, read_spec
from sounding.runtime.step import Step, Update
from sounding.strategies import strategy_of

_TOLERANCE = 0.25
"""How far the length may be from the one asked for before the report says so."""


async def finish(state: State, step: Step) -> Update:
    """Hold the report against the request, and choose the limits that it prints."""
    step, strategy = step.at("finish", cause="writer"), strategy_of(step)
    sections = list(finished(step, read_spec(state)).values())
    if not sections:
        return {"summary": "No claim was found."}
    gaps = list(dict.fromkeys(map(Shortfall.model_validate, state["gaps"])))
    limits = await strategy.state_limits(step, sections, gaps)
    length, asked = sum(map(words, sections)), step.brief.asked_words
    if asked and abs(length - asked) > asked * _TOLERANCE and not step.brief.follow_up:
        why = step.translate("why_length", words=round(length, -1), asked=asked)
        limits.insert(0, Gap(what=why, why=""))
    if step.session.run.lowered:
        limits.append(Gap(what=step.translate("scaled_down"), why=""))
    printed = dict.fromkeys(Gap(what=gap.what, why=gap.why, lost=gap.lost) for gap in limits)
    return {"limits": list(printed), "summary": f"Stated {len(printed)} limits."}

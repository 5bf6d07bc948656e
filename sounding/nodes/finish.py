"""The last look at the report: what was asked for and not delivered, and its limits."""

import mimetypes
from collections.abc import Sequence
from pathlib import PurePath

from sounding.domain.events import Shortfall
from sounding.domain.length import words
from sounding.domain.report import Gap
from sounding.researching.assembly import finished
from sounding.runtime.state import State, read_spec
from sounding.runtime.step import Step, Update
from sounding.strategies import strategy_of
from sounding.tools.terms import content_terms

_MOST_NAMED = 3
_TOLERANCE = 0.25
"""How far the length may be from the one asked for before the report says so."""


async def finish(state: State, step: Step) -> Update:
    """Hold the report against the request, and choose the limits that it prints."""
    step, strategy = step.at("finish", cause="writer"), strategy_of(step)
    sections = list(finished(step, read_spec(state)).values())
    if not sections:
        return {"summary": "No claim was found."}
    gaps = list(dict.fromkeys(map(Shortfall.model_validate, state["gaps"])))
    if strategy.IS_DIGEST:
        gaps = [gap for gap in gaps if not _is_stray_picture(gap, step.brief.query)]
    limits = await strategy.state_limits(step, sections, _fold_files(gaps, step.brief.query))
    length, asked = sum(map(words, sections)), step.brief.asked_words
    if asked and abs(length - asked) > asked * _TOLERANCE and not step.brief.follow_up:
        why = step.translate("why_length", words=round(length, -1), asked=asked)
        limits.insert(0, Gap(what=why, why=""))
    if step.session.run.lowered:
        limits.append(Gap(what=step.translate("scaled_down"), why=""))
    printed = dict.fromkeys(Gap(what=gap.what, why=gap.why, lost=gap.lost) for gap in limits)
    return {"limits": list(printed), "summary": f"Stated {len(printed)} limits."}


def _is_unread_file(gap: Shortfall) -> bool:
    return gap.about == "search" and not gap.lost and PurePath(gap.what).is_absolute()


def _is_stray_picture(gap: Shortfall, question: str) -> bool:
    """No picture is ever read, so one in a folder is worth a line only if the question names it."""
    if not _is_unread_file(gap):
        return False
    path = PurePath(gap.what)
    kind = mimetypes.guess_type(path.name)[0] or ""
    return kind.startswith("image/") and path.name.lower() not in question.lower()


def _fold_files(gaps: Sequence[Shortfall], question: str) -> list[Shortfall]:
    """Many unread files take one line for each cause. Those that the question names lead it."""
    asked = set(content_terms(question))
    rest: list[Shortfall] = []
    by_cause: dict[str, list[Shortfall]] = {}
    for gap in gaps:
        if not _is_unread_file(gap):
            rest.append(gap)
        elif gap.model_copy(update={"about": "other"}) not in gaps:  # else a search returned it
            by_cause.setdefault(gap.why, []).append(gap)
    for same in by_cause.values():
        if len(same) > _MOST_NAMED:
            names = [PurePath(gap.what).name for gap in same]
            names.sort(key=lambda name: asked.isdisjoint(content_terms(name.replace("_", " "))))
            listed = f"{', '.join(names[:_MOST_NAMED])} (+{len(names) - _MOST_NAMED})"
            same[:] = [same[0].model_copy(update={"what": listed})]
        rest += same
    return rest

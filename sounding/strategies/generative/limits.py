"""A model holds the finished report against the request, and writes its limits."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated

from sounding.domain.errors import BudgetError, CallError
from sounding.domain.events import Shortfall
from sounding.domain.figures import check_figures
from sounding.domain.report import Gap, Section
from sounding.domain.sanitize import invented_addresses, sanitize
from sounding.models.budget import CHECKING
from sounding.models.schema import Reply, one_of
from sounding.researching import views
from sounding.runtime.step import Step
from sounding.tools.language import is_written_in

_MOST = 5
_OPEN_QUESTIONS = 30


class Limits(Reply):
    undelivered: list[str]
    limits: list[str]
    made_good: list[Annotated[str, one_of("failures")]]


async def state_limits(
    step: Step, sections: Sequence[Section], gaps: Sequence[Shortfall]
) -> list[Gap]:
    """Lost work is always listed, except a search or file that the report has done without."""
    pool = await step.pool()
    cited = [pool[id_] for section in sections for id_ in section.evidence]
    said = [claim.text for section in sections for claim in section.claims]
    grounds = [*step.grounds(cited), *said, step.session.run.date]
    questions = [gap for gap in gaps if gap.about == "question"]
    searches = [gap for gap in gaps if gap.about == "search" and not gap.over_budget]
    failures = {f"X{number}": gap for number, gap in enumerate(searches, 1)}
    variables = {
        "draft": views.draft(sections, least=1),
        "sources": views.sources(cited),
        "unanswered": views.lines(gap.what for gap in questions[:_OPEN_QUESTIONS]),
        "failures": views.lines(f"{key} {_name(gap)}: {gap.why}" for key, gap in failures.items()),
        "most": _MOST,
    }

    def is_printable(text: str) -> bool:
        is_invented = check_figures(text, grounds, items=_MOST).missing or invented_addresses(
            text, grounds
        )
        return not is_invented and is_written_in(text, step.brief.language)

    refused: list[str] = []
    try:
        for _ in range(2):
            reply = await step.ask(
                "writer",
                "limits",
                Limits,
                {**variables, "refused": refused},
                choices={"failures": list(failures)},
                share=CHECKING,
            )
            texts = [*reply.undelivered[:_MOST], *reply.limits[:_MOST]]
            if not (refused := [text for text in texts if not is_printable(text)]):
                break
    except CallError as error:
        if not isinstance(error, BudgetError):
            gaps = [*gaps, step.record_failure(step.translate("gaps"), error)]
        return [gap for gap in gaps if gap.about != "question" or is_printable(gap.what)]
    written = (sanitize(text, grounds) for text in texts if text not in refused)
    dropped = [*questions, *(failures[name] for name in reply.made_good if name in failures)]
    kept = [gap for gap in gaps if gap not in dropped]
    return [*(Gap(what=text, why="") for text in written if text), *kept]


def _name(gap: Gap) -> str:
    path = PurePath(gap.what)
    return path.name if path.is_absolute() else gap.what

"""Who gives the verdicts: the user's hosted model or, with no key, a small local one."""

import sys
from collections.abc import Sequence

from sounding.domain.figures import check_figures
from sounding.models.choice import choose, is_hosted
from sounding.tools import entailment


def judge_name(model: str | None) -> str:
    return choose(model) if is_hosted(model) else entailment.NAME


async def judge(pairs: Sequence[tuple[str, str]], model: str | None) -> list[str]:
    """A verdict for each (claim, evidence). No judge can pass a figure that the evidence lacks."""
    if pairs and is_hosted(model):
        from sounding.models.judge import judge_claims

        judged = zip(pairs, await judge_claims(pairs, model), strict=True)
        return [
            "partial"
            if verdict == "supported" and check_figures(claim, [evidence]).missing
            else verdict
            for (claim, evidence), verdict in judged
        ]
    verdicts = []
    for claim, evidence in pairs:
        verdicts.append(entailment.verdict(claim, evidence))
        if sys.stderr.isatty():
            end = "\n" if len(verdicts) == len(pairs) else "\r"
            print(f"Judged {len(verdicts)} of {len(pairs)}", end=end, file=sys.stderr)
    return verdicts

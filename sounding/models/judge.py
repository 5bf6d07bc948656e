"""A model's judgement of whether passages support claims."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from itertools import pairwise
from typing import Annotated, Literal

from sounding.domain.errors import CallError
from sounding.domain.figures import check_figures
from sounding.domain.settings import Settings
from sounding.models.gateway import Gateway, Request
from sounding.models.schema import Reply, one_of
from sounding.models.window import TruncatableList
from sounding.prompts.markup import tag

BATCH = 16


class Judgement(Reply):
    support: list[str]
    reason: str
    verdict: Literal["supported", "partial", "unsupported", "contradicted"]
    refers_back: bool


class Judgements(Reply):
    claims: Annotated[dict[str, Judgement], one_of("claims")]


def claim_labels(count: int) -> list[str]:
    return [f"C{number}" for number in range(1, count + 1)]


def numbered(text: str, starts: Sequence[int], label: str) -> str:
    """A passage with a label such as [P3.2] before each sentence, for the judge to name."""
    if len(starts) < 2:
        return text
    pieces = pairwise([*starts, len(text)])
    marked = (f"[{label}.{n}] {text[start:end]}" for n, (start, end) in enumerate(pieces, 1))
    return text[: starts[0]] + "".join(marked)


def _case(number: int, claim: str, evidence: str) -> str:
    doubt, label = ", ".join(check_figures(claim, [evidence]).doubtful), f"P{number}"
    shown = tag("claim", claim, label=f"C{number}", kind="fact", cites=label, doubt=doubt)
    return tag("passage", evidence, label=label) + shown


async def judge_claims(pairs: Sequence[tuple[str, str]], model: str | None = None) -> list[str]:
    """A verdict for each (claim, evidence), outside any run."""
    gateway = Gateway(Settings(model=model, max_tokens=10**12))

    async def judge(batch: Sequence[tuple[str, str]]) -> list[str]:
        names = claim_labels(len(batch))
        items = TruncatableList((_case(n, *pair) for n, pair in enumerate(batch, 1)), least=1)
        variables = {"claims": items, "brief": None}
        request = Request("verifier", "check", "verifier", variables, Judgements, {"claims": names})
        judged = (await gateway.ask(request)).claims
        verdicts: list[str] = []
        for name in names[: items.shown]:
            if name not in judged:
                break
            verdicts.append(judged[name].verdict)
        if not verdicts:
            raise CallError("The model gave no verdict on a claim.")
        rest = batch[len(verdicts) :]
        return verdicts + (await judge(rest) if rest else [])

    batches = (judge(pairs[at : at + BATCH]) for at in range(0, len(pairs), BATCH))
    async with aclosing(gateway):
        return [verdict for batch in await asyncio.gather(*batches) for verdict in batch]

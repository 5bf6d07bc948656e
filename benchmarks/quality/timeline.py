"""What the model server's log of calls says about a run."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any


@dataclass(frozen=True)
class Exchange:
    job: str
    body: dict[str, Any]
    started: float
    latency: float
    output_tokens: int = 0

    @property
    def ended(self) -> float:
        return self.started + self.latency

    @property
    def sent(self) -> str:
        """All that a provider would count as input: tools, the reply's schema and the messages."""
        if "input" in self.body:
            texts = self.body["input"]
            return texts if isinstance(texts, str) else "\n".join(texts)
        parts = [self.body.get("tools"), self.body.get("response_format")]
        for message in self.body["messages"]:
            parts += [message.get("content"), message.get("tool_calls")]
        return "\n".join(p if isinstance(p, str) else _compact(p) for p in parts if p)


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def seconds(chain: Sequence[Exchange]) -> float:
    return sum(exchange.latency for exchange in chain)


def critical_path(
    exchanges: Sequence[Exchange], length: Callable[[Sequence[Exchange]], float] = seconds
) -> list[Exchange]:
    """The longest chain of calls in which each was sent after the one before was answered."""
    chains: list[list[Exchange]] = []
    for exchange in sorted(exchanges, key=lambda each: each.started):
        before = (chain for chain in chains if chain[-1].ended <= exchange.started)
        chains.append([*max(before, key=length, default=[]), exchange])
    return max(chains, key=length, default=[])


def trace(exchanges: Sequence[Exchange], started: float, count: Callable[[str], int]) -> str:
    """The critical path call by call, then each job's tokens and the prefix that it repeats."""
    lines, clock = ["   at   idle  model  job"], started
    for each in critical_path(exchanges):
        idle, clock = each.started - clock, each.ended
        lines.append(f"{each.started - started:5.2f}  {idle:5.2f}  {each.latency:5.2f}  {each.job}")
    jobs = defaultdict(list)
    for each in exchanges:
        jobs[each.job].append(each)
    lines.append("calls    input   output  repeated prefix  job")
    for job, calls in jobs.items():
        texts = [each.sent for each in calls]
        prefixes = (
            max((commonprefix([text, earlier]) for earlier in texts[:at]), key=len, default="")  # noqa: RUF071
            for at, text in enumerate(texts)
        )
        sent, repeated = sum(map(count, texts)), sum(map(count, prefixes))
        received = sum(each.output_tokens for each in calls)
        lines.append(f"{len(calls):5}  {sent:7}  {received:7}  {repeated:15}  {job}")
    return "\n".join(lines)

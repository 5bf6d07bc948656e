"""What the model server's log of calls says about a run."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Exchange:
    job: str
    body: dict[str, Any]
    started: float
    latency: float

    @property
    def ended(self) -> float:
        return self.started + self.latency

    @property
    def sent(self) -> str:
        """All that a provider would count as input: tools, the reply's schema and the messages."""
        parts = [self.body.get("tools"), self.body.get("response_format")]
        for message in self.body["messages"]:
            parts += [message.get("content"), message.get("tool_calls")]
        return "\n".join(p if isinstance(p, str) else _compact(p) for p in parts if p)


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def critical_path(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """The longest chain of calls in which each was sent after the one before was answered."""
    chains: list[list[Exchange]] = []
    for exchange in sorted(exchanges, key=lambda each: each.started):
        before = (chain for chain in chains if chain[-1].ended <= exchange.started)
        chains.append([*max(before, key=len, default=[]), exchange])
    return max(chains, key=len, default=[])

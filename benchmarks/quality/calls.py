"""Calls, tokens and jobs, from the proxy's log."""

import json
import re
import textwrap
from pathlib import Path
from typing import Any

from benchmarks.quality.timeline import Exchange

_CHARACTERS_PER_TOKEN = 4


def read_calls(log: Path) -> list[Exchange]:
    with log.open(encoding="utf-8") as lines:
        return [
            Exchange(name_job(c["request"]), c["request"], c["started"], c["ended"] - c["started"])
            for c in map(json.loads, lines)
        ]


def count_tokens(call: Exchange) -> int:
    """An estimate from the text sent, which is the same on every server."""
    return len(call.sent) // _CHARACTERS_PER_TOKEN


def name_job(request: dict[str, Any]) -> str:
    """The start of the prompt's first sentence."""
    content = request["messages"][0]["content"]
    text = content if isinstance(content, str) else " ".join(p.get("text", "") for p in content)
    opening = re.split(r"[.:]\s|\n", text.strip(), maxsplit=1)[0]
    return textwrap.shorten(opening, 64, placeholder="…")

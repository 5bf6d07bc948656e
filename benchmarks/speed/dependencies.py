"""Sounding's critical path, from the places that its record gives to its calls."""

import asyncio
import os
import re
from pathlib import Path
from unittest.mock import patch

from benchmarks.speed.world import FIRST_TOKEN, TOKENS_PER_SECOND
from sounding.storage.database import open_storage
from sounding.storage.record import Call, Record

_FORK = re.compile(r"task|unit|edit\d+|rubrics|writer|verifier")
"""Places whose branches run side by side."""
_LAST_EDITS = re.compile(r"edit1/\S+ writer/")
"""At quick depth the only round of patches is the last, and the Writer works beside it."""
_BATCH = re.compile(r"(judge|repair|rejudge)\d+")


def recorded_path(home: Path, run_id: str) -> float:
    """Seconds of model time on the slowest chain of calls that wait for one another."""
    with patch.dict(os.environ, SOUNDING_HOME=str(home), SOUNDING_DATABASE_URL=""):
        storage = open_storage()
    try:
        calls = asyncio.run(Record(storage.store, run_id).open()).values()
    finally:
        storage.close()
    done: list[tuple[Call, float]] = []
    for call in sorted((each for each in calls if each.spent.calls), key=lambda c: c.elapsed):
        waited = (end for earlier, end in done if not _side_by_side(earlier.path, call.path))
        latency = call.spent.calls * FIRST_TOKEN + call.spent.output_tokens / TOKENS_PER_SECOND
        done.append((call, max(waited, default=0.0) + latency))
    return max(end for _, end in done)


def _side_by_side(first: str, second: str) -> bool:
    if _LAST_EDITS.match(" ".join(sorted((first, second)))):
        return True
    parent = ""
    for one, other in zip(first.split("/"), second.split("/"), strict=False):
        if one != other:
            kinds = [match and match[1] for match in map(_BATCH.fullmatch, (one, other))]
            return bool(_FORK.fullmatch(parent) or (kinds[0] and kinds[0] == kinds[1]))
        parent = one
    return False

"""Runs a model's SQL query over tables and cited figures, in a process that can be killed."""

import subprocess
import sys
from pathlib import Path

from sounding.domain.errors import CallError
from sounding.tools.calculation.query import MEGABYTES, SECONDS, Query, Result

__all__ = ["Query", "Result", "calculate"]

_START = (
    "import sys; sys.path += sys.argv[1:]; "
    "from sounding.tools.calculation.engine import main; main()"
)


def calculate(query: Query) -> Result:
    """Blocks. Raises CallError with a message that tells a model what to change."""
    paths = [str(Path(__file__).parents[3]), *map(str, filter(None, sys.path))]
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _START, *paths],
            input=query.model_dump_json().encode(),
            capture_output=True,
            timeout=SECONDS,
            check=True,
        )
    except (subprocess.TimeoutExpired, subprocess.CalledProcessError) as error:
        raise CallError(
            f"The query needs more than {SECONDS} seconds or {MEGABYTES} MB."
        ) from error
    result = Result.model_validate_json(done.stdout)
    if result.error:
        raise CallError(result.error)
    return result

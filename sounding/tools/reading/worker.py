"""The worker process: pickled jobs on standard input, a line of JSON for each on its output."""

import gc
import os
import pickle
import sys
from contextlib import suppress

from pydantic_core import to_json

from sounding.domain.errors import UnreadableError
from sounding.tools.reading import extraction
from sounding.tools.reading.job import InterruptedReadError, ReadJob
from sounding.tools.reading.limits import MAX_MEMORY

_GRACE_SECONDS = 5
_DEEPEST_CALL = 6000
"""Old pages leave thousands of tags open, and each is a level of the tree."""


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    limit_memory(MAX_MEMORY)
    sys.setrecursionlimit(_DEEPEST_CALL)
    gc.set_threshold(50_000)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        what, job, seconds = pickle.load(sys.stdin.buffer)
        end_in(int(seconds) + _GRACE_SECONDS)
        replies.write(to_json(_reply(what, job)) + b"\n")
        replies.flush()
        end_in(0)


def _reply(what: str, job: ReadJob) -> dict[str, object]:
    try:
        if what == "tables":
            return {"result": extraction.tables(job)}
        return {"result": extraction.document(job).model_dump(exclude_defaults=True)}
    except UnreadableError as error:
        return {"cause": error.cause, "may_pass": isinstance(error, InterruptedReadError)}
    except ImportError as error:
        return {"cause": f"its reader is not installed ({error})", "may_pass": True}


def limit_memory(size: int) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def end_in(seconds: int) -> None:
    """Ends a hung worker whose parent was killed and cannot; 0 calls that off."""
    if sys.platform != "win32":
        import signal

        signal.alarm(seconds)

"""Work that a run would do at first use, done instead while it waits for its first replies."""

import threading
from functools import cache
from importlib import import_module

from sounding import prompts
from sounding.domain.figures import ungrounded
from sounding.domain.plain import plain

_HEAD_START = 0.1
"""Seconds left to the step in hand, so that it gets its request out first."""
_SAMPLE = "On 3 May 2020, “two” of *them* rose by 4%."
"""Checking it compiles the patterns for figures, dates, quotations and markup."""


@cache
def warm_up() -> None:
    threading.Timer(_HEAD_START, _prepare).start()


def _prepare() -> None:
    ungrounded(plain(_SAMPLE), [_SAMPLE])
    prompts.prepare()
    import_module("sounding.publish.html").prepare()

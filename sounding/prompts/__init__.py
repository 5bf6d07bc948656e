"""One Jinja template per job. A line such as `=== user ===` starts each message."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from jinja2 import DictLoader, Environment, StrictUndefined, Template

Message = tuple[str, str]

_TURN = re.compile(r"^=== (system|user|assistant) ===\n", re.MULTILINE)


@cache
def load() -> dict[str, str]:
    """Read every template's text. Blocks, which rendering then does not."""
    return {
        file.name.removesuffix(".jinja"): file.read_text("utf-8")
        for file in files(__name__).iterdir()
        if file.name.endswith(".jinja")
    }


def render(name: str, variables: Mapping[str, object]) -> list[Message]:
    return [(speaker, body.render(variables).strip()) for speaker, body in _turns(name)]


@cache
def _turns(name: str) -> list[tuple[str, Template]]:
    """A template is split into messages before it is filled, so no value can forge a turn."""
    parts = _TURN.split(load()[name])[1:]
    return [
        (speaker, _environment().from_string(body))
        for speaker, body in zip(parts[::2], parts[1::2], strict=True)
    ]


@cache
def _environment() -> Environment:
    return Environment(
        loader=DictLoader(load()), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )

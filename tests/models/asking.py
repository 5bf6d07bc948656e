"""Calls through the gateway, with no run around them."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass, field

from sounding.cli.checkups import LastNumber
from sounding.domain.errors import SoundingError
from sounding.domain.settings import Settings
from sounding.models.gateway import Gateway, Request
from sounding.models.window import TruncatableList


@dataclass
class Asked:
    outcomes: list = field(default_factory=list)
    """For each call, how many lines its prompt showed, or its error."""
    warnings: list = field(default_factory=list)
    client: object = None
    usage: object = None


def ask(*roles, lines=("1",), own=None, together=False, **settings):
    asked = Asked()

    def progress(warning=None, **_):
        asked.warnings += filter(None, [warning])

    async def one(gateway, role):
        items = TruncatableList(lines, least=1)
        try:
            await gateway.ask(Request(role, "test", "doctor", {"lines": items}, LastNumber))
        except SoundingError as error:
            return error
        return items.shown

    async def every():
        async with aclosing(Gateway(Settings(**settings), model=own, progress=progress)) as gateway:
            asked.client = await gateway.client("router")
            calls = (one(gateway, role) for role in roles or ["router"])
            asked.outcomes = await asyncio.gather(*calls) if together else [await c for c in calls]
            asked.usage = gateway.budget.usage

    asyncio.run(every())
    return asked


def prose(count):
    return [
        f"Line {n} says that the bridge was opened to traffic in the spring." for n in range(count)
    ]

"""A run's record as chats: each model call by itself, and each agent's calls as one trajectory."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

from sounding.domain.settings import ROLES
from sounding.storage.record import Call, Record

Stage = Literal["planning", "research", "editing", "agents"]
Message = dict[str, Any]

_EDITING = re.compile(r"edit\d|assemble|writer|verifier")
_AGENTS = {
    "search": re.compile(r"(.+?)(?:/round(\d+))?"),
    "researcher": re.compile(r"(unit/[^/]+)(?:/look(\d+))?"),
}
"""The place of an agent, and of a turn in its work."""
_TOOLS = {
    "queries": ("search", "Send the opening queries, and get the passages that they find."),
    "next_queries": ("search_on", "Keep some passages, and get those of further queries."),
    "actions": ("browse", "Keep some passages, and search, read, find or follow for more."),
}
"""By the field of a reply that asks for something to be done."""
_BAN = re.compile(r"^Never search for: (.*)\n", re.MULTILINE)


@dataclass(frozen=True)
class Turn:
    """A model call: its prompt as it was sent, and the reply that was accepted."""

    call: Call
    prompt: Sequence[Sequence[str]]
    schema: dict[str, Any]
    value: Any = None
    model: str = ""

    @property
    def stage(self) -> Stage:
        if _EDITING.match(self.call.path):
            return "editing"
        is_research = self.call.actor in ("search", "researcher", "verifier")
        return "research" if is_research and not self.call.path.startswith("spec") else "planning"

    @property
    def tool(self) -> tuple[str, str] | None:
        """The name and description of the tool that the reply amounts to calling."""
        return next((_TOOLS[field] for field in _TOOLS if (self.value or {}).get(field)), None)


@dataclass(frozen=True)
class Chat:
    stage: Stage
    path: str
    turns: Sequence[Turn]
    lost: Sequence[Call] = ()
    """The searches and reads within a trajectory that failed."""

    def row(self) -> dict[str, Any]:
        """In OpenAI's chat format, and with nothing else, which a trainer might refuse."""
        if self.stage == "agents":
            return _trajectory(self.turns)
        (turn,) = self.turns
        messages = [_message(role, text, weight=0) for role, text in turn.prompt]
        return {
            "messages": messages + [_message("assistant", _json(turn.value))] * bool(turn.value)
        }


async def chats_of(record: Record, unsaid: Sequence[str] = ()) -> list[Chat]:
    """Calls in the order in which they ended, then the agents that called a tool.

    The `unsaid` sources are taken off the list of those that a prompt says not to search for.
    """
    calls = sorted((await record.open()).values(), key=lambda call: call.elapsed)
    turns = [await _turn(call, record, unsaid) for call in calls if call.actor in ROLES]
    failed = [call for call in calls if call.actor not in ROLES and not call.reply]
    chats = [Chat(turn.stage, turn.call.path, [turn]) for turn in turns]
    for path, work in _agents(turns):
        if any(turn.tool for turn in work[:-1]):
            lost = [call for call in failed if call.path.startswith(f"{path}/")]
            chats.append(Chat("agents", path, work, lost))
    return chats


async def _turn(call: Call, record: Record, unsaid: Sequence[str]) -> Turn:
    def ban(line: re.Match[str]) -> str:
        rest = f"; {line[1]}; "
        for name in unsaid:
            rest = rest.replace(f"; {name}; ", "; ")
        return f"Never search for: {rest[2:-2]}\n" if rest[2:-2] else ""

    request = await record.get(call.request)
    fitted = call.attempts[-1].prompt if call.attempts else ""
    sent = await record.get(fitted) if fitted else request["messages"]
    prompt = [(role, _BAN.sub(ban, text)) for role, text in sent]
    reply = await record.get(call.reply) if call.reply else {}
    return Turn(call, prompt, request["schema"], reply.get("value"), reply.get("model", ""))


def _agents(turns: Sequence[Turn]) -> Iterator[tuple[str, list[Turn]]]:
    """Each agent's turns in order. Of a turn that a resume made again, the later one counts."""
    agents: dict[tuple[str, str], dict[float, Turn]] = {}
    for turn in turns:
        actor = turn.call.actor
        if actor in _AGENTS and (place := _AGENTS[actor].fullmatch(turn.call.path)):
            outer = 0 if actor == "search" else float("inf")  # one plans first, one writes last
            agents.setdefault((place[1], actor), {})[float(place[2] or outer)] = turn
    for (path, _), work in sorted(agents.items()):
        yield path, [work[at] for at in sorted(work)]


def _trajectory(turns: Sequence[Turn]) -> dict[str, Any]:
    """A reply that asks for something is a tool call, and the next prompt is its result."""
    orders = dict.fromkeys(turn.prompt[0][1] for turn in turns)
    opening = turns[0].prompt[-1][1]
    messages = [_message("system", "\n\n".join(orders)), _message("user", opening)]
    tools: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for number, turn in enumerate(turns[:-1], 1):
        news = _after(opening, turns[number].prompt[-1][1])
        if turn.tool:
            id_, function = (
                f"call{number:05}",
                {"name": turn.tool[0], "arguments": _json(turn.value)},
            )
            call = {"id": id_, "type": "function", "function": function}
            messages.append({"role": "assistant", "tool_calls": [call], "weight": 1})
            messages.append({"role": "tool", "content": news, "tool_call_id": id_})
            tools.setdefault(turn.tool, []).append(turn.schema)
        else:
            messages += [_message("assistant", _json(turn.value)), _message("user", news)]
    messages += [_message("assistant", _json(turns[-1].value))] * bool(turns[-1].value)
    functions = [
        {"name": name, "description": about, "parameters": max(schemas, key=lambda s: len(str(s)))}
        for (name, about), schemas in tools.items()
    ]
    return {"messages": messages, "tools": [{"type": "function", "function": f} for f in functions]}


def _after(opening: str, prompt: str) -> str:
    """A later prompt without the paragraphs at its start that the first one had."""
    parts = prompt.split("\n\n")
    pairs = zip(opening.split("\n\n"), parts[:-1], strict=False)
    same = takewhile(lambda pair: pair[0] == pair[1] and "<passage" not in pair[0], pairs)
    return "\n\n".join(parts[len([*same]) :])


def _message(role: str, text: str, weight: int = 1) -> Message:
    return {"role": role, "content": text} | ({"weight": weight} if role == "assistant" else {})


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

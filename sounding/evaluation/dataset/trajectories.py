"""A run's record as chats: each model call, followed by the tool calls that its reply led to."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Literal

from jsonschema import Draft202012Validator

from sounding.domain.documents import Document
from sounding.domain.settings import ROLES
from sounding.domain.text import squeeze
from sounding.storage.record import Call, Record

Stage = Literal["planning", "research", "editing"]
Message = dict[str, Any]

_EDITING = re.compile(r"edit\d|assemble|writer|verifier")
_OTHER_IDENTITY = re.compile(
    r"(?i)\bas an ai\b|\bI(?: a|['’])m (?:an? (?:ai|(?:large )?language model)\b"
    r"|(?:chatgpt|claude|gemini|qwen|deepseek|llama|smollm)\b)|作为(?:一个)?(?:AI|人工智能|语言模型)[，,助]"
    r"|<\|\w{2,20}\|>|\[/?INST\]|=== (?:system|user|assistant) ==="
)


@dataclass
class Turn:
    """A model call with its request and reply, and the tool calls that followed from it."""

    call: Call
    request: dict[str, Any]
    reply: dict[str, Any] | None
    tools: list[tuple[Call, Any]] = field(default_factory=list)

    @property
    def stage(self) -> Stage:
        if _EDITING.match(self.call.path):
            return "editing"
        is_research = self.call.actor in ("search", "researcher", "verifier")
        return "research" if is_research and not self.call.path.startswith("spec") else "planning"

    @property
    def strings(self) -> list[str]:
        return list(_strings(self.reply["value"])) if self.reply else []


async def turns_of(record: Record) -> list[Turn]:
    """In the order in which they ended. A tool call that no model asked for is left out."""
    turns: list[Turn] = []
    askers: dict[str, list[Turn]] = {}
    for call in sorted((await record.open()).values(), key=lambda call: call.elapsed):
        request = await record.get(call.request)
        if not isinstance(request, dict):
            continue
        if call.actor in ROLES and "messages" in request:
            turn = Turn(call, request, await record.get(call.reply) if call.reply else None)
            turns.append(turn)
            for text in set(map(squeeze, turn.strings)):
                askers.setdefault(text, []).append(turn)
        elif "query" in request:
            _attach(call, request, askers.get(squeeze(request["query"]), []))
        elif call.actor == "calculation":
            _attach(call, request, [turn for turn in turns if turn.call.path == call.path])
    return turns


def _attach(call: Call, request: Any, turns: Sequence[Turn]) -> None:
    """Give a tool call to the nearest turn that asked for it, and of those to the latest."""

    def nearness(turn: Turn) -> int:
        steps = zip(turn.call.path.split("/"), call.path.split("/"), strict=False)
        return len([*takewhile(lambda pair: pair[0] == pair[1], steps)])

    if turns:
        max(reversed(turns), key=nearness).tools.append((call, request))


async def chat(turn: Turn, record: Record) -> list[Message]:
    """The messages in OpenAI's chat format. Worked examples in a prompt get no weight."""
    messages: list[Message] = [
        {"role": role, "content": text} | ({"weight": 0} if role == "assistant" else {})
        for role, text in turn.request["messages"]
    ]
    if not turn.reply:
        return messages
    answer: Message = {"role": "assistant", "content": _json(turn.reply["value"])}
    messages.append(answer)
    for number, (call, request) in enumerate(turn.tools, 1):
        id_ = f"call_{number}"
        function = {"name": call.actor, "arguments": _json(request)}
        answer.setdefault("tool_calls", []).append(
            {"id": id_, "type": "function", "function": function}
        )
        if call.reply:
            result = await _readable(await record.get(call.reply), record)
            messages.append({"role": "tool", "tool_call_id": id_, "content": _json(result)})
    return messages


def faults(turn: Turn) -> list[str]:
    """Why a turn is unfit to train on."""
    if not turn.reply:
        return [f"artefact: there is none ({turn.call.error})"]
    speakers = [role for role, _ in turn.request["messages"]]
    prompt = "\n".join(text for _, text in turn.request["messages"])
    found = []
    if speakers != ["system", *["user", "assistant"] * (len(speakers) // 2 - 1), "user"]:
        found.append("identity: the prompt is not one role's instructions and alternating turns")
    for text in turn.strings:
        if (claim := _OTHER_IDENTITY.search(text)) and claim[0] not in prompt:
            found.append(f"identity: the reply leaves its role ({claim[0]})")
        if re.fullmatch(r"P\d+", text) and not re.search(rf"\b{text}\b", prompt):
            found.append(f"artefact: it cites {text}, which was not shown")
    for error in Draft202012Validator(turn.request["schema"]).iter_errors(turn.reply["value"]):
        found.append(f"artefact: {error.json_path} breaks the schema's `{error.validator}`")
    for call, _ in turn.tools:
        if not call.reply:
            found.append(f"tool: the call to {call.actor} has no result ({call.error})")
    return list(dict.fromkeys(found))


async def _readable(result: Any, record: Record) -> Any:
    """A search's result with its passages' text in place of hashes and spans."""
    if not isinstance(result, dict) or "matches" not in result:
        return result
    sources = []
    for match in result["matches"]:
        document = await record.load(Document, match["document"])
        passages = [document.text[span["start"] : span["end"]] for span in match["spans"]]
        sources.append({"uri": document.uri, "title": document.title, "passages": passages})
    return sources


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

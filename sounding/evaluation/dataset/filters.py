"""Why a chat is unfit to train on."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from jsonschema import Draft202012Validator

from sounding.domain.policy import Policy, urls_in
from sounding.domain.text import squeeze
from sounding.evaluation.dataset.trajectories import Chat, Turn
from sounding.evaluation.tasks import Task

_OTHER_IDENTITY = re.compile(
    r"(?i)\bas an ai\b|\bI(?: a|['’])m (?:an? (?:ai|(?:large )?language model)\b"
    r"|(?:chatgpt|claude|gemini|qwen|deepseek|llama|smollm)\b)|作为(?:一个)?(?:AI|人工智能|语言模型)[，,助]"
    r"|<\|\w{2,20}\|>|\[/?INST\]|=== (?:system|user|assistant) ==="
)


def faults(chat: Chat, task: Task) -> list[str]:
    found = [fault for turn in chat.turns for fault in (*_of_turn(turn), *_leaks(turn, task))]
    found += [f"tool: the call to {c.actor} has no result ({c.error})" for c in chat.lost]
    return list(dict.fromkeys(found))


def _of_turn(turn: Turn) -> Iterator[str]:
    if turn.value is None:
        yield f"artefact: there is none ({turn.call.error})"
        return
    speakers = [role for role, _ in turn.prompt]
    prompt = "\n".join(text for _, text in turn.prompt)
    if speakers != ["system", *["user", "assistant"] * (len(speakers) // 2 - 1), "user"]:
        yield "identity: the prompt is not one role's instructions and alternating turns"
    for text in _strings(turn.value):
        if (claim := _OTHER_IDENTITY.search(text)) and claim[0] not in prompt:
            yield f"identity: the reply leaves its role ({claim[0]})"
        if re.fullmatch(r"P\d+", text) and not re.search(rf"\b{text}\b", prompt):
            yield f"artefact: it cites {text}, which was not shown"
    for error in Draft202012Validator(turn.schema).iter_errors(turn.value):
        yield f"artefact: {error.json_path} breaks the schema's `{error.validator}`"


def _leaks(turn: Turn, task: Task) -> Iterator[str]:
    """A title that the question itself holds is the name of the subject, and no leak."""
    text = squeeze(" ".join([*(text for _, text in turn.prompt), *_strings(turn.value)]))
    policy = Policy(exclude=task.exclude)
    names = [*task.exclude, *(PurePath(n).name for n in task.exclude if PurePath(n).is_absolute())]
    telling = [name for name in names if name.casefold() not in task.prompt.casefold()]
    if (
        any(re.search(rf"(?<![A-Za-z0-9]){re.escape(n)}(?![A-Za-z0-9])", text) for n in telling)
        or any(policy.refusal(url) for url in urls_in(text))
        or Policy(exclude=(*telling,)).names_excluded(text)
    ):
        yield "leak: it names the excluded source"


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)

"""Reply types, their JSON schemas in the form the strictest provider takes, and parsing."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from sounding.domain.settings import explain

MAX_LABELS = 128
_LONGEST_ENUM = 250
"""Providers refuse schemas with more. Code drops an unknown value in any case."""
_MOST_TRIED = 50
_WORTH_A_NAME = 80

Choices = Mapping[str, Sequence[str]]


class Reply(BaseModel):
    """The base of every reply type."""


R = TypeVar("R", bound=Reply)


def one_of(choices: str) -> Any:
    """Marks a string as an enum, or a dict as having fixed keys, named when the call is made.

    Parsing does not enforce it. Code drops a value that it did not offer.
    """
    return Field(json_schema_extra={"choices": choices})


Label = Annotated[str, one_of("labels")]


def labels(count: int) -> list[str]:
    """P1…Pn in one of a few sizes, so that schemas repeat and providers can cache them."""
    size = 8
    while size < min(count, MAX_LABELS):
        size *= 2
    return [f"P{number}" for number in range(1, size + 1)]


def strict_schema(reply: type[Reply], choices: Choices) -> dict[str, Any]:
    """Every field required, no references, no free-form objects."""
    root = _json_schema(reply)

    def record(properties: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }

    def convert(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return convert(root["$defs"][node["$ref"].rpartition("/")[2]])
        if "properties" in node:
            return record({name: convert(field) for name, field in node["properties"].items()})
        if node["type"] == "object":
            value = convert(node["additionalProperties"])
            return record(dict.fromkeys(choices[node["choices"]], value))
        kept: dict[str, Any] = {
            key: node[key] for key in ("type", "enum", "minItems", "maxItems") if key in node
        }
        if "items" in node:
            kept["items"] = convert(node["items"])
        if "choices" in node and len(choices[node["choices"]]) <= _LONGEST_ENUM:
            kept["enum"] = list(dict.fromkeys(choices[node["choices"]])) or ["none"]
        return kept

    return convert(root)


def with_references(schema: dict[str, Any]) -> dict[str, Any]:
    """The same schema with each part that it repeats defined once. Providers bill its length."""
    seen: set[str] = set()
    names: dict[str, str] = {}

    def survey(node: dict[str, Any]) -> dict[str, Any]:
        if (text := json.dumps(node)) not in seen:
            seen.add(text)
            _with_parts(node, survey)
        elif len(text) > _WORTH_A_NAME:
            names.setdefault(text, f"d{len(names) + 1}")
        return node

    def refer(node: dict[str, Any]) -> dict[str, Any]:
        name = names.get(json.dumps(node))
        return {"$ref": f"#/$defs/{name}"} if name else _with_parts(node, refer)

    survey(schema)
    definitions = {name: _with_parts(json.loads(text), refer) for text, name in names.items()}
    return {"$defs": definitions, **refer(schema)} if definitions else schema


def _with_parts(
    node: dict[str, Any], change: Callable[[dict[str, Any]], dict[str, Any]]
) -> dict[str, Any]:
    if "properties" in node:
        return {**node, "properties": {k: change(v) for k, v in node["properties"].items()}}
    return {**node, "items": change(node["items"])} if "items" in node else node


@cache
def _json_schema(reply: type[Reply]) -> dict[str, Any]:
    return reply.model_json_schema()


def parse(reply: type[R], text: str) -> R:
    """Read the reply out of a text that may wrap it in thinking, a code fence or chatter."""
    if not text.lstrip().startswith("{"):
        thinking, ended, answer = text.partition("</think>")
        text = answer if ended else thinking.partition("<think>")[0]
    faults = {0: "it is not a JSON object"}
    for value in _objects(text):
        data = json.dumps(value, ensure_ascii=False).encode("utf-8", "replace")
        try:
            return reply.model_validate_json(data)
        except ValidationError as error:
            faults[len(data)] = explain(error)
    raise ValueError(faults[max(faults)])


def _objects(text: str) -> Iterator[object]:
    """The JSON objects that stand in a text among other words."""
    at = text.find("{")
    for _ in range(_MOST_TRIED):
        if at < 0:
            return
        try:
            value, at = json.JSONDecoder(strict=False).raw_decode(text, at)
        except json.JSONDecodeError as error:
            at = max(error.pos, at + 1)
        except (ValueError, RecursionError):
            return
        else:
            yield value
        at = text.find("{", at)

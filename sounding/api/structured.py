"""Structured output: a caller's Pydantic type, filled from a finished report's verified claims."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, PydanticUserError, ValidationError

from sounding.domain.errors import InputError
from sounding.domain.evidence import Evidence, Source
from sounding.domain.figures import occurs, ungrounded
from sounding.domain.report import Report, Sentence
from sounding.domain.run import Run
from sounding.domain.settings import explain
from sounding.models.budget import Budget
from sounding.models.gateway import Gateway
from sounding.models.request import Request
from sounding.models.schema import Reply
from sounding.models.window import TruncatableList
from sounding.prompts.markup import tag
from sounding.runtime.session import RunDeps
from sounding.storage.record import AFTER_REPORT, Record


@dataclass(frozen=True)
class Citation:
    """A published claim that a value was taken from."""

    claim: Sentence
    evidence: tuple[Evidence, ...]
    sources: tuple[Source, ...]


class Value(Reply):
    pointer: str
    value: str
    cites: list[str]


class Values(Reply):
    values: list[Value]


def check_schema(schema: object) -> None:
    if schema is None:
        return
    if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
        raise InputError("output_schema must be a Pydantic model class.")
    try:
        schema.model_json_schema()
    except PydanticUserError as error:
        raise InputError(f"output_schema has no JSON schema: {error.message}") from None


async def fill_schema(
    schema: type[BaseModel], report: Report, run: Run, record: Record, supplied: RunDeps
) -> tuple[BaseModel, dict[str, tuple[Citation, ...]]]:
    """The data, and each value's citations by its JSON Pointer. Raises SoundingError."""
    claims = {f"F{n}": claim for n, (_, claim) in enumerate(report.claims(), 1)}
    texts = _texts_in_context(report)
    findings = {label: texts[claim.id] for label, claim in claims.items()}

    def find_faults(reply: Values) -> list[str]:
        faults = [f"{v.pointer} {fault}" for v in reply.values if (fault := _fault(v, findings))]
        try:
            _build(schema, reply.values)
        except ValueError as error:
            faults.append(explain(error) if isinstance(error, ValidationError) else str(error))
        return faults

    variables = {
        "question": report.question,
        "schema": json.dumps(schema.model_json_schema(), ensure_ascii=False),
        "findings": TruncatableList(tag("finding", t, label=n) for n, t in findings.items()),
    }
    request = Request("writer", AFTER_REPORT, "output", variables, Values, check=find_faults)
    spent = [call.spent for call in (await record.open()).values()]
    budget = Budget(run.settings, spent, lambda: record.elapsed)
    gateway = Gateway(run.settings, budget, model=supplied.model, models=supplied.models)
    try:
        values = (await gateway.ask(request, record)).values
    finally:
        await gateway.aclose()
    cited = {v.pointer: tuple(_cite(report, claims[label]) for label in v.cites) for v in values}
    return _build(schema, values), cited


def _texts_in_context(report: Report) -> dict[str, str]:
    """Each sentence by id. A cell comes with its row's label and its column's header."""
    texts = {}
    for block in (block for section in report.sections for block in section.blocks):
        for row in block.rows:
            for at, sentence in enumerate(row):
                around = (block.caption, row[0].text, *block.header[at : at + 1])
                parts = (*(around if block.is_grid else ()), sentence.text)
                texts[sentence.id] = " | ".join(dict.fromkeys(filter(None, parts)))
    return texts


def _fault(value: Value, findings: Mapping[str, str]) -> str:
    if not value.cites or not findings.keys() >= {*value.cites}:
        return "must cite findings by their labels"
    grounds, parsed = [findings[label] for label in value.cites], _parse(value.value)
    if isinstance(parsed, str):
        missing = list(ungrounded(parsed, grounds))
    else:
        missing = [] if isinstance(parsed, bool) or occurs(parsed, grounds) else [value.value]
    return f"holds {missing[0]}, which its findings do not state" if missing else ""


def _parse(text: str) -> str | float | bool:
    """Anything but a JSON string, number or boolean stands as the text that it is."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text, parse_constant=str), str | int | float):
            return value
    return text


def _build(schema: type[BaseModel], values: Sequence[Value]) -> BaseModel:
    """Raises ValueError. What the schema needs and no finding gives may be null or empty."""
    root: dict[str, Any] = {}
    for value in values:
        *parents, name = ["", *map(_unescape, value.pointer.split("/")[1:])]
        holder = root
        for parent in parents:
            holder = holder.setdefault(parent, {})
            if not isinstance(holder, dict):
                raise ValueError(f"{value.pointer} lies inside another value")
        if name in holder or not value.pointer.startswith("/"):
            raise ValueError(f"{value.pointer} is given twice, or is not a JSON Pointer")
        holder[name] = _parse(value.value)
    described = schema.model_json_schema()
    shaped = _shape(root.get("", {}), described, described.get("$defs", {}))
    return schema.model_validate_json(json.dumps(shaped))


def _unescape(token: str) -> str:
    return token.replace("~1", "/").replace("~0", "~")


def _shape(value: Any, schema: Mapping[str, Any], definitions: Mapping[str, Any]) -> Any:
    """Nested dicts in the shape of a JSON schema, which says which of them are lists."""
    options = [
        definitions[each["$ref"].rpartition("/")[2]] if "$ref" in each else each
        for each in schema.get("anyOf") or schema.get("oneOf") or [schema]
    ]
    kinds = {each.get("type"): each for each in options}
    if value is None:
        return [] if "array" in kinds and "null" not in kinds else None
    if not isinstance(value, dict):
        is_text = kinds.keys() - {"null"} == {"string"} and not isinstance(value, str)
        return json.dumps(value) if is_text else value
    if "array" in kinds:
        if value.keys() != set(places := [str(n) for n in range(len(value))]):
            raise ValueError("the items of a list must be numbered from 0, with no gap")
        return [_shape(value[n], kinds["array"].get("items", {}), definitions) for n in places]
    objects = [each for each in options if each.get("type") == "object"] or [{}]
    best = max(objects, key=lambda each: len(value.keys() & each.get("properties", {})))
    known, other = best.get("properties", {}), best.get("additionalProperties")
    if known and not other and (unknown := value.keys() - known.keys()):
        raise ValueError(f"the structure has no field {min(unknown)}")
    other = other if isinstance(other, dict) else {}
    whole = dict.fromkeys(best.get("required", ())) | value
    return {key: _shape(each, known.get(key, other), definitions) for key, each in whole.items()}


def _cite(report: Report, claim: Sentence) -> Citation:
    evidence = tuple(each for each in report.evidence if each.id in claim.evidence)
    cited = {each.source for each in evidence}
    return Citation(claim, evidence, tuple(each for each in report.sources if each.id in cited))

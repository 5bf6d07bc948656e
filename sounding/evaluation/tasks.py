"""Task files: the three benchmarks' and Sounding's own, told apart by their fields."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, StrictInt, ValidationError

from sounding.domain.base import Data
from sounding.domain.errors import InputError
from sounding.domain.policy import parse_date
from sounding.domain.run import checked_question
from sounding.domain.settings import explain
from sounding.tools.jsonl import read_jsonl

Format = Literal["articles", "bench2", "researchrubrics"]

FILE_NAME = re.compile(r"\w[\w.-]{0,79}")


def _compiles(pattern: str) -> str:
    try:
        if re.search(pattern, ""):
            raise ValueError("it matches the empty text")
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"it is not a regular expression ({error})") from None
    return pattern


def _asks(prompt: str) -> str:
    checked_question(prompt)
    return prompt


def _names_a_file(id_: int | str) -> int | str:
    if not FILE_NAME.fullmatch(str(id_)):
        raise ValueError("use up to 80 letters, digits, '.', '_' and '-'")
    return id_


Date = Annotated[str, AfterValidator(lambda text: text and parse_date(text))]


class Fact(Data):
    fact: str
    pattern: Annotated[str, AfterValidator(_compiles)]


class Criterion(Data):
    """A binary rubric. One with a negative weight describes a fault."""

    criterion: str = Field(min_length=1)
    weight: float = Field(default=1.0, allow_inf_nan=False)
    axis: str = ""


class Task(Data):
    format: Format = "articles"
    id: Annotated[StrictInt | str, AfterValidator(_names_a_file)]
    prompt: Annotated[str, AfterValidator(_asks)]
    """Exactly as in the file: DeepResearch Bench joins on it."""
    exclude: tuple[str, ...] = ()
    since: Date = ""
    until: Date = ""
    released: str | None = None
    """If a model wrote the prompt: the user's own words, which alone release private ones."""
    facts: tuple[Fact, ...] = ()
    rubrics: tuple[Criterion, ...] = ()

    @property
    def name(self) -> str:
        return str(self.id)


class _Blocked(BaseModel):
    title: str = ""
    urls: list[str] = []


class _Content(BaseModel):
    task: str
    rubric: dict[str, list[str]] = {}
    blocked: _Blocked | None = None


class _BenchTwo(BaseModel):
    idx: int
    content: _Content

    def task(self) -> Task:
        """The task without the prompt's closing rule, which the run's policy enforces instead."""
        blocked = self.content.blocked or _Blocked()
        return Task(
            format="bench2",
            id=self.idx,
            prompt=self.content.task,
            exclude=tuple(filter(None, map(str.strip, [blocked.title, *blocked.urls]))),
            rubrics=tuple(
                Criterion(criterion=text, axis=axis)
                for axis, texts in self.content.rubric.items()
                for text in texts
            ),
        )


def read_tasks(path: Path) -> list[Task]:
    tasks: dict[str, Task] = {}
    for where, row in read_jsonl(path):
        if not isinstance(row, dict):
            raise InputError(f"{where} is not a task. Each line must be one JSON object.")
        try:
            task = _task({key.strip().lower(): value for key, value in row.items()})
        except ValidationError as error:
            raise InputError(f"{where} is not a task: {explain(error)}") from None
        if task.name.casefold() in tasks:
            raise InputError(f"{where}: the id {task.id} is used twice.")
        if task.format != next(iter(tasks.values()), task).format:
            raise InputError(f"{where} is in another format than the lines before it.")
        if task.rubrics and not any(each.weight > 0 for each in task.rubrics):
            raise InputError(f"{where}: no rubric has a positive weight.")
        tasks[task.name.casefold()] = task
    if not tasks:
        raise InputError(f"There is no task in {path}.")
    return list(tasks.values())


def chosen(tasks: Sequence[Task], only: Sequence[str], first: int | None) -> list[Task]:
    if unknown := sorted(set(only) - {task.name for task in tasks}):
        raise InputError(f"There is no task with the id {unknown[0]}.")
    return [task for task in tasks if not only or task.name in only][:first]


def _task(row: dict[str, Any]) -> Task:
    if "idx" in row and "content" in row:
        return _BenchTwo.model_validate(row).task()
    row = {key: value for key, value in row.items() if value is not None}
    if "sample_id" in row:
        return Task.model_validate({**row, "format": "researchrubrics", "id": row["sample_id"]})
    return Task.model_validate({**row, "format": "articles"})

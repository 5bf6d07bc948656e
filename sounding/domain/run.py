"""What is fixed when a run starts."""

import os
import re
import secrets
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field

from sounding.domain.base import FORMAT, Data
from sounding.domain.errors import InputError
from sounding.domain.settings import Limits, Settings

Kind = Literal["research", "revision", "answer", "chat"]
"""A run is a "chat" until the Router has told which of the others its message asks for."""

MAX_QUESTION = 20_000
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ufeff]")


class ExportOptions(Data):
    """How PDF and DOCX look."""

    model_config = ConfigDict(extra="forbid")

    template: Annotated[str, BeforeValidator(os.fspath)] = ""
    """A .docx or .dotx file whose styles, page, headers and footers report.docx takes."""
    citation_style: Annotated[str, BeforeValidator(os.fspath)] = ""
    """The name of a CSL style, such as "apa", or a .csl file."""
    appendix: bool = False
    """Whether to print each calculation's code and result."""

    def resolve_paths(self) -> Self:
        """With absolute paths, so that a run can be resumed from another folder."""
        paths = {"template": self.template}
        if self.citation_style.lower().endswith(".csl"):
            paths["citation_style"] = self.citation_style
        absolute = {key: str(Path(p).expanduser().absolute()) for key, p in paths.items() if p}
        return self.model_copy(update=absolute)


class Run(Data):
    format: int = FORMAT
    id: str
    thread: str
    question: str
    started: str
    """An ISO timestamp. Its date is "today" for every prompt of the run."""
    settings: Settings
    lowered: dict[str, int] = Field(default_factory=dict)
    """The ceilings that were lowered at the start, for the run to fit its budget."""
    supplied: tuple[str, ...] = ()
    """Options given as Python objects, which cannot be stored and must be given to resume."""
    out: str = ""
    """The folder that the report's files go to."""
    formats: tuple[str, ...] = ()
    export: ExportOptions = ExportOptions()
    kind: Kind = "research"
    parent: str = ""
    """The run whose report this one follows up, revises or answers from."""
    follow_up: str = ""
    """What was asked of that run. A follow-up's `question` holds both questions."""
    inheritance: str = ""
    """The hash of what was taken over from it."""
    edited: tuple[str, ...] = ()
    """The source files that were edited before it resumed."""
    final_state: str = ""
    """The hash of a copy of the last state, for a run whose checkpoints its caller keeps."""

    @property
    def date(self) -> str:
        return self.started[:10]

    def ceilings(self) -> Limits:
        return self.settings.ceilings(self.lowered)


def new_run_id() -> str:
    return secrets.token_hex(5)


def checked_run_id(run_id: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", run_id):
        raise InputError(
            f"Invalid run id {run_id[:100]!r}: use up to 100 letters, digits, '.', '_' and '-', "
            "starting with a letter or digit."
        )
    return run_id


def checked_question(question: object) -> str:
    if not isinstance(question, str) or not any(char.isalnum() for char in question):
        raise InputError("The question is empty. Say what you want researched.")
    if len(question) > MAX_QUESTION:
        raise InputError(
            f"The question is longer than {MAX_QUESTION:,} characters. "
            "Put long material in a file and pass it as a document."
        )
    return _CONTROLS.sub("", question).strip().encode("utf-8", "replace").decode("utf-8")

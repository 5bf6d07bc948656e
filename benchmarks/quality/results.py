"""The questions, and the output folder: OUT/QUESTION/SYSTEM holds a run and all its scores."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sounding.atomic import write_atomically

PEER = "peer"
SYSTEMS = (PEER, "deep", "standard", "quick")
_SYSTEM_NAMES = re.compile(r"\bSounding\b|(?<=`)sounding\b|(?i:open[ _-]deep[ _-]research)")


class StepError(Exception):
    """One run or judgement failed. The others go on."""


@dataclass(frozen=True)
class Question:
    id: str
    prompt: str


def read_questions(files: Sequence[Path]) -> Iterator[Question]:
    """Rows of {id, prompt} from .jsonl files. Any other file is one question, named after it."""
    for file in files:
        text = file.read_text("utf-8-sig")
        if file.suffix == ".jsonl":
            rows = map(json.loads, filter(str.strip, text.split("\n")))
            yield from (Question(str(row["id"]), row["prompt"]) for row in rows)
        else:
            yield Question(file.stem, text.strip())


@dataclass(frozen=True)
class Run:
    """One system's answer to one question."""

    out: Path
    question: Question
    system: str

    @property
    def folder(self) -> Path:
        return self.out / self.question.id / self.system

    @property
    def peer(self) -> "Run":
        return Run(self.out, self.question, PEER)

    @property
    def is_finished(self) -> bool:
        return (self.folder / "report.md").exists()

    def read_report(self) -> str:
        """The report as a judge may see it: naming no system, unless the question does."""
        text = (self.folder / "report.md").read_text("utf-8")
        if _SYSTEM_NAMES.search(self.question.prompt):
            return text
        return _SYSTEM_NAMES.sub("agent", text)

    def load(self, name: str) -> Any:
        """A step's result, or None if the step has not been done."""
        file = self.folder / f"{name}.json"
        return json.loads(file.read_bytes()) if file.exists() else None

    def save(self, name: str, result: object) -> None:
        text = json.dumps(result, ensure_ascii=False, indent=1)
        write_atomically(self.folder / f"{name}.json", text.encode())

"""dataset.json: what a dataset was built from, and where runs on its tasks may search."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from sounding.domain.base import Data
from sounding.domain.errors import InputError
from sounding.domain.settings import Settings
from sounding.evaluation.dataset.items import Profile
from sounding.evaluation.dataset.material import frozen
from sounding.evaluation.folder import load
from sounding.evaluation.tasks import Task, read_tasks
from sounding.runtime.runs import resolved
from sounding.runtime.session import RunDeps

MANIFEST, TASKS = "dataset.json", "tasks.jsonl"
SOURCES = {"docs", "web", "allow", "exclude", "dense", "mcp_file"}


class Manifest(Data):
    profile: Profile
    article: str
    article_sha256: str = ""
    """The hash of the article's text."""
    sources: dict[str, Any]
    """The settings that say where runs on these tasks may search."""
    frozen: dict[str, str]
    """The hash of each document's text."""
    licences: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults
    """Of the article, or else of the documents that the tasks were drawn from."""
    labelled_by: str
    tasks_sha256: str = ""
    """The hash of the task file as it was built."""

    def require_same(self, folder: Path) -> None:
        """A folder holds one dataset."""
        if not (folder / MANIFEST).exists():
            return
        before = load(Manifest, folder / MANIFEST)
        if before.tasks_sha256 and hash_tasks(folder) not in ("", before.tasks_sha256):
            raise InputError(
                f"{folder / TASKS} has been edited, and will not be replaced. "
                "Move it, or choose another --out."
            )
        for name, value in self:
            is_fixed = name in before.model_fields_set and name not in ("licences", "tasks_sha256")
            if is_fixed and getattr(before, name) != value:
                raise InputError(
                    f"{folder} holds a dataset whose `{name}` differs. Choose another folder."
                )

    def settings(self, given: Mapping[str, Any]) -> Settings:
        """The dataset's sources, unless others are given. Blocks, and refuses a changed text."""
        values = {**self.sources, "released": self.profile.topic, **given}
        values["exclude"] = [*dict.fromkeys([*self.sources["exclude"], *values["exclude"]])]
        settings = resolved(values, RunDeps())
        if list(settings.docs) == self.sources["docs"]:
            now, _ = frozen(settings.docs)
            if changed := sorted(now.items() ^ self.frozen.items()):
                raise InputError(
                    f"The sources have changed since the tasks were set: {changed[0][0]}"
                )
        return settings


def hash_tasks(folder: Path) -> str:
    file = folder / TASKS
    return sha256(file.read_bytes()).hexdigest() if file.is_file() else ""


def manifest_beside(file: Path, tasks: Sequence[Task]) -> Manifest | None:
    """That of the dataset in the file's folder, if the file holds any of its tasks."""
    folder = file.expanduser().absolute().parent
    built = (folder / MANIFEST, folder / TASKS, folder / "rejected.jsonl")
    if not all(each.is_file() for each in built) or not (folder / TASKS).stat().st_size:
        return None
    prompts = {task.prompt for task in read_tasks(folder / TASKS)}
    return load(Manifest, folder / MANIFEST) if prompts & {t.prompt for t in tasks} else None

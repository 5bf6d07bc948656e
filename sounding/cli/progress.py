"""Live progress on stderr: one line that updates in a terminal, and plain lines elsewhere."""

import re
from typing import Any

from rich.console import Console
from rich.status import Status
from rich.text import Text

_STAGES = {
    "router": "Reading the question",
    "planner": "Planning",
    "search": "Searching",
    "spec_writer": "Outlining",
    "spec_critic": "Criticising the outline",
    "spec_reviser": "Revising the outline",
    "rubrics": "Setting criteria",
    "researcher": "Writing and verifying",
    "writer": "Summarising",
    "verifier": "Verifying",
    "global_editor": "Editing",
    "finish": "Finishing",
    "take_over": "Reading the earlier report",
    "answerer": "Answering",
    "recheck": "Looking for changed sources",
    "revision_planner": "Planning the revision",
    "section_editor": "Revising and verifying",
}
_DIGEST = (
    "With no strong model, the report will be a cited digest of quotations. "
    "A stronger model writes analysis: set a provider's key, such as OPENAI_API_KEY, or --model."
)


def printable(text: object) -> str:
    """On one line, and without the control characters by which a source could drive a terminal."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text)).split())


class Display:
    def __init__(self) -> None:
        self.run_id = ""
        self._console = Console(stderr=True, highlight=False, soft_wrap=True)
        self._status: Status | None = None
        self._stage = "Starting"
        self._tasks: dict[str, str] = {}
        self._sources: set[str] = set()
        self._tokens = 0

    def show(self, news: dict[str, Any]) -> None:
        if "profile" in news and not self.run_id:
            self.run_id = news["run_id"]
            self._say(f"Run {self.run_id}")
            if news["profile"] == "cautious":
                self._say(_DIGEST)
        if "model" in news:
            self._say(f"Model: {printable(news['model'])}")
        self._tokens = news.get("tokens", self._tokens)
        self._sources.update(news.get("sources", ()))
        if (stage := _STAGES.get(news.get("stage", ""), self._stage)) != self._stage:
            self._stage = stage
            if not self._console.is_terminal:
                self._say(self._line())
        if "task" in news:
            self._tasks[news["task"]] = news["state"]
            if news["state"] != "running":
                self._say(f"  {news['task']} {news['state']}: {printable(news['goal'])[:90]}")
        if "warning" in news:
            self._say(f"  Warning: {printable(news['warning'])[:300]}")
        if "loading" in news:
            self.close()  # the download draws its own bar
        elif self._console.is_terminal:
            indexing = (
                f"Indexing {news['indexed']}/{news['files']} files" if "files" in news else ""
            )
            self._status = self._status or self._console.status("")
            self._status.update(Text(indexing or self._line()))
            self._status.start()
        elif "files" in news and news["indexed"] == news["files"]:
            self._say(f"  Indexed {news['files']} files")

    def close(self) -> None:
        if self._status:
            self._status.stop()
            self._status = None

    def _line(self) -> str:
        done = sum(state != "running" for state in self._tasks.values())
        return (
            f"{self._stage} ({done}/{len(self._tasks)} tasks, {len(self._sources)} sources, "
            f"{self._tokens:,} tokens)"
        )

    def _say(self, text: str) -> None:
        self._console.print(Text(text))

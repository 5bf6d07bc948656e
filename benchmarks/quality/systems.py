"""Running Sounding or the peer on one question, into one folder."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.quality import peers
from benchmarks.quality.proxy import Endpoint, record_calls
from benchmarks.quality.results import StepError

PEER_PACKAGE = "open-deep-research"
PEER_SETTINGS = {
    "ALLOW_CLARIFICATION": "false",
    "MAX_CONCURRENT_RESEARCH_UNITS": "3",
    "MAX_RESEARCHER_ITERATIONS": "2",
    "MAX_REACT_TOOL_CALLS": "4",
    "MCP_PROMPT": "Your budget is three search queries in total, across all of your tool calls.",
}
"""One round of three researchers, with three queries of five pages each: about 45 pages.

It has no setting for the number of queries, but adds MCP_PROMPT to each researcher's prompt.
The environment overrides each of these.
"""
_PEER_ROLES = ("SUMMARIZATION", "RESEARCH", "COMPRESSION", "FINAL_REPORT")
RUN_ID = "quality"
_SOUNDING_OPTIONS = ("--yes", "--run-id", RUN_ID, "--call-timeout", "86400", "--concurrency", "32")
_ROOT = Path(__file__).parents[2]


def run_peer(question: str, folder: Path, endpoint: Endpoint, web: str, venvs: Path) -> None:
    env = {name: os.environ.get(name, value) for name, value in PEER_SETTINGS.items()}
    env |= {f"{role}_MODEL": f"openai:{endpoint.model}" for role in _PEER_ROLES}
    env |= {"SEARCH_URL": web, "TAVILY_API_KEY": "tvly-none"}
    report = _run(peers.build_command(venvs, PEER_PACKAGE, question), env, folder, endpoint)
    if not report.strip() or report.startswith("Error generating final report"):
        raise StepError(f"{folder}: {report.strip() or 'the report is empty'}")
    (folder / "report.md").write_text(report, "utf-8")


def run_sounding(
    question: str, folder: Path, endpoint: Endpoint, web: str, options: Sequence[str]
) -> None:
    """The folder gets the report in each format, and the stored run under `home`."""
    env = {
        "PYTHONPATH": str(_ROOT),
        "SOUNDING_HOME": str(folder / "home"),
        "SOUNDING_MODEL": endpoint.model,
        "SOUNDING_SEARCH": "searxng",
        "SEARXNG_URL": web,
        "SOUNDING_ALLOW_HOSTS": urlsplit(web).hostname or "",
    }
    command = [sys.executable, "-m", "sounding", "research", *_SOUNDING_OPTIONS, *options]
    _run([*command, "--out", folder, "--", question], env, folder, endpoint)


def _run(
    command: Sequence[str | Path], env: Mapping[str, str], folder: Path, endpoint: Endpoint
) -> str:
    """Run in a bare environment, behind the recording proxy, and return standard output."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    bare = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
    log = folder / "log.txt"
    with record_calls(endpoint, folder / "calls.jsonl") as proxy, log.open("wb") as errors:
        finished = subprocess.run(
            command,
            cwd=folder,
            env={**bare, "OPENAI_BASE_URL": proxy, "OPENAI_API_KEY": "none", **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
            check=False,
        )
    if finished.returncode and not (folder / "report.md").exists():  # a partial report counts
        raise StepError(f"The run ended with status {finished.returncode}. See {log}.")
    return finished.stdout

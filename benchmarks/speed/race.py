"""One agent's run through the workload, measured."""

import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.speed import peers, process, timeline
from benchmarks.speed.dependencies import recorded_path
from benchmarks.speed.own_script import Sounding
from benchmarks.speed.peer_scripts import GptResearcher, OpenDeepResearch
from benchmarks.speed.workload import PAGES, QUESTION, SUBTOPICS
from benchmarks.speed.world import Script, World, document, world

OURS, EXHAUSTIVE = "sounding", "sounding-exhaustive"
AGENTS = (OURS, EXHAUSTIVE, *peers.VERSIONS)
_RUN = "speed"
SOUNDING = (sys.executable, "-m", "sounding")


@dataclass(frozen=True)
class Lap:
    process: process.Finished
    pages: int
    words: int
    calls: int
    input_tokens: int
    output_tokens: int
    embedded_tokens: int
    start_up: float
    """Seconds from the start of the process to its first model call."""
    path: float
    trace: str
    spread: tuple[float, float] = (0.0, 0.0)
    """The least and the greatest wall time of the laps that this one stands for."""


def typical(laps: Sequence[Lap]) -> Lap:
    """The lap with the median wall time."""
    laps = sorted(laps, key=lambda each: each.process.seconds)
    spread = (laps[0].process.seconds, laps[-1].process.seconds)
    return replace(laps[len(laps) // 2], spread=spread)


def model_env(served: World) -> dict[str, str]:
    return {"OPENAI_BASE_URL": f"{served.site.url}/v1", "OPENAI_API_KEY": "sk-scripted"}


def sounding_env(folder: Path) -> dict[str, str]:
    return {
        "SOUNDING_HOME": str(folder / "home"),
        "SOUNDING_MODEL": "gpt-4.1",
        "PYTHONPATH": str(process.ROOT),
    }


def lap(agent: str, manual: Path, environments: Path, count: Callable[[str], int]) -> Lap:
    for name in PAGES:
        document(manual, name)  # so that the search engine does not parse on the agent's clock
    with tempfile.TemporaryDirectory() as name, world(manual, _script(agent, manual), count) as w:
        if agent in peers.VERSIONS:
            finished, words = _peer(agent, w, Path(name), environments)
            path = timeline.seconds(timeline.critical_path(w.exchanges))
        else:
            finished, words = _ours(w, Path(name))
            path = recorded_path(Path(name, "home"), _RUN)
    if w.pages_read != len(PAGES):
        raise SystemExit(f"{agent} read {w.pages_read} of the {len(PAGES)} pages.")
    chats = [each for each in w.exchanges if each.job != "embedding"]
    return Lap(
        process=finished,
        pages=w.pages_read,
        words=words,
        calls=len(chats),
        input_tokens=sum(count(each.sent) for each in chats),
        output_tokens=sum(each.output_tokens for each in chats),
        embedded_tokens=sum(count(each.sent) for each in w.exchanges if each.job == "embedding"),
        start_up=min(each.started for each in w.exchanges) - finished.started,
        path=path,
        trace=timeline.trace(w.exchanges, finished.started, count),
    )


def _script(agent: str, manual: Path) -> Script:
    if agent == "open-deep-research":
        return OpenDeepResearch(manual)
    if agent == "gpt-researcher":
        return GptResearcher(manual)
    return Sounding(exhaustive=agent == EXHAUSTIVE)


def _ours(served: World, folder: Path) -> tuple[process.Finished, int]:
    options = ["--depth", "quick", "--profile", "strong", "--yes", "--out", "out", "--run-id", _RUN]
    env = model_env(served) | served.site.env | sounding_env(folder)
    finished = process.run([*SOUNDING, "research", QUESTION, *options], env, folder)
    report = json.loads((folder / "out" / "report.json").read_bytes())
    jobs = {each.job for each in served.exchanges}
    if skipped := {"verifier", "repair", "global_editor", "local_editor", "writer"} - jobs:
        raise SystemExit(f"Sounding's run never reached: {', '.join(sorted(skipped))}.")
    return finished, sum(len(claim["text"].split()) for claim in report["claims"])


def _peer(
    agent: str, served: World, folder: Path, environments: Path
) -> tuple[process.Finished, int]:
    env = model_env(served)
    if agent == "open-deep-research":
        env |= {"SEARCH_URL": served.site.url, "TAVILY_API_KEY": "tvly-scripted"}
    else:
        env |= {
            "RETRIEVER": "searx",
            "SEARX_URL": served.site.url,
            "DEEP_RESEARCH_BREADTH": str(len(SUBTOPICS)),
            "EMBEDDING": "custom:text-embedding-3-small",
            "TIKTOKEN_CACHE_DIR": str(peers.tokenizer_files(environments)),
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
    finished = process.run(peers.build_command(environments, agent, QUESTION), env, folder)
    return finished, len(finished.output.split())

"""Running one command in a bare environment, and watching its time and memory."""

import os
import re
import resource
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 0.25
_LONGEST = 3600
ROOT = Path(__file__).parents[1]


@dataclass
class Finished:
    started: float
    ended: float = 0.0
    output: str = ""
    cpu_seconds: float = 0.0
    total_bytes: int = 0
    """The highest sum over all its processes, with pages that they share counted once."""

    @property
    def seconds(self) -> float:
        return self.ended - self.started


def run(command: Sequence[str | Path], env: Mapping[str, str], folder: Path) -> Finished:
    """None of the caller's keys, proxies or tracing settings reach the command."""
    bare = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
    finished, done = Finished(time.monotonic()), threading.Event()
    spent = _children_cpu()
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**bare, "LANGSMITH_TRACING": "false", **env},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as child:
        watcher = threading.Thread(target=_watch, args=(psutil.Process(child.pid), finished, done))
        watcher.start()
        try:
            finished.output, errors = child.communicate(timeout=_LONGEST)
            finished.ended = time.monotonic()
        finally:
            child.kill()
            done.set()
            watcher.join()
    if child.returncode:
        raise SystemExit(f"{command[:4]} ended with {child.returncode}:\n{errors[-3000:]}")
    finished.cpu_seconds = _children_cpu() - spent
    return finished


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _watch(main: psutil.Process, peaks: Finished, done: threading.Event) -> None:
    while not done.wait(_SAMPLE_SECONDS):
        with suppress(psutil.Error, OSError):  # a process ended between two readings
            status = Path(f"/proc/{main.pid}/status").read_text("utf-8")
            if peak := re.search(r"VmHWM:\s*(\d+)", status):
                peaks.total_bytes = max(peaks.total_bytes, int(peak[1]) * 1024)
            workers = [child.memory_full_info() for child in main.children(recursive=True)]
            total = main.memory_info().rss + sum(each.uss for each in workers)
            peaks.total_bytes = max(peaks.total_bytes, total)

"""Worker processes, so that a parser that hangs or crashes costs one file and not the run.

They are plain subprocesses. Unlike multiprocessing's, they neither import the caller's main
module nor inherit its threads, and the current folder is not on their import path.
"""

import atexit
import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from sounding.domain.documents import Document, Table
from sounding.domain.errors import UnreadableError
from sounding.tools.reading import limits
from sounding.tools.reading.job import InterruptedReadError, ReadJob

_WORKERS = 2
_LARGE_BYTES = 5_000_000
"""A worker ends after a larger file, since it would keep the memory that the file took."""
_PATIENCE = 1.5
"""Seconds that a web page waits for the busy worker before a second one is worth its memory."""
_BUFFER = 1 << 18
"""A reply is read in few pieces, since each has to wait for the interpreter's lock."""
_START = (
    "import sys; sys.path += sys.argv[1:]; from sounding.tools.reading.worker import serve; serve()"
)


def document(job: ReadJob) -> Document:
    fields = _pool(os.getpid()).run("document", job)
    for segment in fields.get("segments", ()):  # thousands of segments have a few headings
        segment.update({k: sys.intern(v) for k, v in segment.items() if isinstance(v, str)})
    return Document.model_validate(fields)


def tables(job: ReadJob) -> list[Table]:
    return [Table.model_validate(table) for table in _pool(os.getpid()).run("tables", job)]


class _Worker:
    def __init__(self) -> None:
        own_folder = str(Path(__file__).parents[3])
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, own_folder, *map(str, filter(None, sys.path))],
            bufsize=_BUFFER,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"},
        )

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, what: str, job: ReadJob) -> dict[str, Any]:
        assert self._process.stdin and self._process.stdout
        seconds = limits.MAX_OCR_SECONDS if job.ocr else limits.MAX_SECONDS
        late = threading.Event()

        def expire() -> None:
            late.set()
            self._process.kill()

        timer = threading.Timer(seconds, expire)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump((what, job, seconds), self._process.stdin)
            self._process.stdin.flush()
            reply: dict[str, Any] = json.loads(self._process.stdout.readline())
        except (OSError, ValueError) as error:
            cause = f"it took over {seconds:g} s to read" if late.is_set() else "its reader crashed"
            raise InterruptedReadError(job.uri, cause) from error
        finally:
            timer.cancel()
        return reply

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:
            self._process.wait()


class _Pool:
    def __init__(self) -> None:
        self._owner = os.getpid()
        self._places = threading.Semaphore(_WORKERS)
        self._lock = threading.Lock()
        self._pages = threading.Lock()
        self._idle: list[_Worker] = []
        atexit.register(self._close)

    def run(self, what: str, job: ReadJob) -> Any:
        with self._turn(job), self._places:
            worker = self._take(job.uri)
            try:
                reply = worker.ask(what, job)
            except BaseException:
                worker.stop()
                raise
            if len(job.data) > _LARGE_BYTES:
                worker.stop()
            else:
                self._idle.append(worker)
        if "cause" in reply:
            fault = InterruptedReadError if reply["may_pass"] else UnreadableError
            raise fault(job.uri, reply["cause"])
        return reply["result"]

    @contextmanager
    def _turn(self, job: ReadJob) -> Iterator[None]:
        """Web pages come a few at a time and are quick to read, so they share one worker."""
        is_page = job.format == "html" and job.uri.startswith(("http://", "https://"))
        has_turn = is_page and self._pages.acquire(timeout=_PATIENCE)
        try:
            yield
        finally:
            if has_turn:
                self._pages.release()

    def _take(self, uri: str) -> _Worker:
        with self._lock:
            while self._idle:
                worker = self._idle.pop()
                if worker.is_alive():
                    return worker
                worker.stop()
        try:
            return _Worker()
        except OSError as error:
            raise InterruptedReadError(uri, f"its reader could not start ({error})") from error

    def _close(self) -> None:
        while self._idle and self._owner == os.getpid():
            self._idle.pop().stop()


@cache
def _pool(_process_id: int) -> _Pool:
    """One pool per process: a forked child must not talk to its parent's workers."""
    return _Pool()

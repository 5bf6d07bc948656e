"""The typed rows of the user's tables, in a private temporary folder for the length of a run."""

import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from sounding.domain.documents import Table
from sounding.tools.reading import read_tables


class TableFiles:
    """Reads each file once. Thread-safe, and blocks."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._folder: TemporaryDirectory[str] | None = None
        self._tables: dict[str, list[Table]] = {}

    def read(self, uri: str) -> list[Table]:
        with self._lock:
            if uri not in self._tables:
                self._folder = self._folder or TemporaryDirectory(prefix="sounding-")
                self._tables[uri] = read_tables(Path(uri), Path(self._folder.name))
            return self._tables[uri]

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

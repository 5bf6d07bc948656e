"""A persistent passage index over the user's files and folders."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from sounding.domain.base import Data
from sounding.domain.documents import Document, Hit, Problem
from sounding.domain.errors import InputError, SoundingError, UnreadableError
from sounding.home import create_folder
from sounding.tools.index.files import roots_of, survey
from sounding.tools.index.folders import index_folder, remove_orphans
from sounding.tools.index.store import Store
from sounding.tools.reading import read_file
from sounding.tools.reading.formats import SUPPORTED, format_of_name
from sounding.tools.reading.job import InterruptedReadError
from sounding.tools.terms import terms

if TYPE_CHECKING:
    from sounding.tools.index.dense import Vectors

__all__ = ["Index", "Inventory", "index_folder"]

_SHEETS = ("csv", "xlsx", "xls", "ods")
_MENTIONS = 40
_SAMPLED_DOCUMENTS = 8
_SAMPLE_LENGTH = 2400


class Inventory(Data):
    """What the paths hold."""

    documents: int
    problems: tuple[Problem, ...] = ()
    tables: tuple[str, ...] = ()
    """The uris of CSV and XLSX files."""
    sample: str = ""
    """Prose from across the documents, to tell their language by."""
    titles: tuple[tuple[str, str], ...] = ()
    """The uri and title of the same documents."""


@dataclass(frozen=True)
class _Snapshot:
    store: Store
    stamps: dict[str, str]
    vectors: "Vectors | None"

    @cached_property
    def file_names(self) -> dict[str, set[str]]:
        return {(name := Path(uri).stem): set(terms(name)) for uri in self.stamps}


class Index:
    """The documents under some paths, as they were at the last `update`. Thread-safe.

    Each set of paths has an index of its own, so no other folder affects its hits or scores.
    With `dense`, an English model also ranks passages by meaning, and the rankings are fused.
    """

    def __init__(self, paths: Sequence[Path], dense: bool = False) -> None:
        self._dense = dense
        self._paths = tuple(paths)
        self._lock = threading.RLock()
        self._snapshot: _Snapshot | None = None

    def update(self, progress: Callable[[int, int], None] | None = None) -> Inventory:
        """Read new and changed files and forget deleted ones. `progress` gets (read, to read)."""
        roots = roots_of(self._paths)
        folder = index_folder(roots)
        try:
            create_folder(folder)
            with self._lock, FileLock(folder / "lock"):
                remove_orphans(folder, roots)
                snapshot, problems = self._refresh(roots, folder, progress)
                self._snapshot = snapshot if snapshot.stamps else None
        except OSError as error:
            raise SoundingError(f"Cannot keep the index in {folder}: {error}") from error
        if not snapshot.stamps:
            raise InputError(_nothing_readable(self._paths, problems))
        sampled = _sampled(snapshot)
        return Inventory(
            documents=len(snapshot.stamps),
            problems=tuple(problems),
            tables=tuple(u for u in snapshot.stamps if format_of_name(u) in _SHEETS),
            sample=_prose_of(sampled),
            titles=tuple((document.uri, document.title) for document in sampled),
        )

    def search(self, query: str, limit: int) -> list[Hit]:
        """The best passages for the query's words, best first. The query has no syntax."""
        snapshot = self._current()
        if snapshot.vectors:
            return snapshot.vectors.search(query, limit)
        return snapshot.store.search(query, limit)

    def search_across_languages(self, query: str, limit: int) -> list[Hit]:
        """One passage for each of the likeliest documents. The first search embeds them."""
        from sounding.tools.index.openings import Openings

        snapshot, folder = self._current(), index_folder(roots_of(self._paths))
        try:
            with self._lock, FileLock(folder / "lock"):
                openings = Openings(
                    folder / "openings", snapshot.store, [*snapshot.stamps.values()]
                )
        except OSError as error:
            raise SoundingError(f"Cannot keep the index in {folder}: {error}") from error
        return openings.search(query, limit)

    def document(self, uri: str) -> Document:
        """A document as it was indexed."""
        snapshot = self._current()
        if uri not in snapshot.stamps:
            raise UnreadableError(uri, "it is not among the given documents")
        return snapshot.store.document(snapshot.stamps[uri])

    def mentions(self, words: str) -> list[str]:
        """The best passages by keywords, their titles and headings, and matching file names."""
        snapshot, wanted = self._current(), set(terms(words))
        hits = snapshot.store.search(words, _MENTIONS)
        texts = [text for hit in hits for text in (hit.quote, hit.title, hit.passage.heading)]
        names = [name for name, held in snapshot.file_names.items() if wanted & held]
        return list(dict.fromkeys([*texts, *names[:_MENTIONS]]))

    def _refresh(
        self, roots: Sequence[Path], folder: Path, progress: Callable[[int, int], None] | None
    ) -> tuple[_Snapshot, list[Problem]]:
        stamps, problems = survey(roots)
        store = Store(folder / "passages")
        known = store.stamps() | store.problems().keys()
        stale = known - set(stamps.values())
        unread = {uri: stamp for uri, stamp in stamps.items() if stamp not in known}
        if stale or unread:
            store.write(stale, _read(unread, problems, progress))
        known = store.stamps()
        stamps = {uri: stamp for uri, stamp in stamps.items() if stamp in known}
        vectors = None
        for stamp in stale:
            for kind in ("vectors", "openings"):
                (folder / kind / f"{stamp}.npy").unlink(missing_ok=True)
        if self._dense and stamps:
            from sounding.tools.index.dense import Vectors

            vectors = Vectors(folder / "vectors", store, list(stamps.values()), progress)
        problems = sorted({*problems, *store.problems().values()}, key=lambda each: each.subject)
        return _Snapshot(store, stamps, vectors), problems

    def _current(self) -> _Snapshot:
        with self._lock:
            while self._snapshot is None:
                self.update()
            return self._snapshot


def _read(
    unread: dict[str, str], problems: list[Problem], progress: Callable[[int, int], None] | None
) -> Iterator[tuple[str, Document | Problem]]:
    """A lasting fault is stored, to be told again unread. A passing one joins `problems`."""
    for done, (uri, stamp) in enumerate(unread.items(), 1):
        try:
            yield stamp, read_file(Path(uri))
        except InterruptedReadError as error:
            problems.append(Problem(subject=uri, cause=error.cause))
        except UnreadableError as error:
            yield stamp, Problem(subject=uri, cause=error.cause)
        if progress:
            progress(done, len(unread))


def _nothing_readable(paths: Sequence[Path], problems: Sequence[Problem]) -> str:
    causes = [f"{Path(problem.subject).name}: {problem.cause}" for problem in problems[:3]]
    if len(problems) > 3:
        causes.append(f"and {len(problems) - 3} more")
    why = "; ".join(causes) or f"found no {SUPPORTED} file"
    return f"No readable document in {', '.join(map(str, paths))} ({why})."


def _sampled(snapshot: _Snapshot) -> list[Document]:
    stamps = list(snapshot.stamps.values())
    count = min(len(stamps), _SAMPLED_DOCUMENTS)
    return [snapshot.store.document(stamps[n * len(stamps) // count]) for n in range(count)]


def _prose_of(documents: Sequence[Document]) -> str:
    parts = []
    for document in documents:
        prose = [each for each in document.segments if each.kind == "prose"] or document.segments
        text = " ".join(document.text[each.start : each.end] for each in prose[:40])
        parts.append(text[: _SAMPLE_LENGTH // len(documents)])
    return "\n".join(parts)

"""Finding the documents under the paths a user gave."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from sounding.domain.base import digest
from sounding.domain.documents import Problem
from sounding.domain.errors import InputError
from sounding.exports import read_manifest
from sounding.home import home
from sounding.tools.reading import ocr_languages
from sounding.tools.reading.draft import clean
from sounding.tools.reading.formats import format_of_name

_MOST_NAMED = 5
_NO_DOCUMENTS = {".css", ".ico", ".pyc", ".ttf", ".woff", ".woff2"}
_PARTS_OF_PAGES = {".js", ".map", ".gif", ".jpeg", ".jpg", ".png", ".svg", ".webp"}
_TOOL_FOLDERS = {"node_modules", "__pycache__", "__MACOSX", "site-packages", "CVS"}


def roots_of(paths: Sequence[Path]) -> list[Path]:
    """The distinct paths, with links resolved."""
    if not paths:
        raise InputError("No file or folder of documents was given.")
    given = set()
    for path in paths:
        try:
            given.add(Path(path).expanduser().resolve(strict=True))
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"No such file or folder: {path}") from None
        except (OSError, RuntimeError, ValueError) as error:
            raise InputError(f"Cannot open {path}: {error}") from error
    return sorted(given)


def survey(roots: Sequence[Path]) -> tuple[dict[str, str], list[Problem]]:
    """Each document's uri with a stamp that changes when it does, and what could not be listed."""
    stamps = {}
    problems: list[Problem] = []
    for root in roots:
        for path in _walk(root, roots, problems) if root.is_dir() else [root]:
            uri = str(path)
            try:
                status = path.stat()
                uri.encode()
            except OSError as error:
                problems.append(_problem(path, error.strerror))
            except UnicodeEncodeError:
                problems.append(_problem(path, "its name is not valid Unicode; rename it"))
            else:
                if stat.S_ISREG(status.st_mode):
                    ocr = ocr_languages() if format_of_name(uri) == "pdf" else ""
                    state = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
                    stamps[uri] = digest([uri, *state, ocr])
                else:
                    problems.append(_problem(path, "it is not a regular file"))
    return dict(sorted(stamps.items())), problems


def _walk(root: Path, roots: Sequence[Path], problems: list[Problem]) -> Iterator[Path]:
    """Links are never followed: what they lead to is either found anyway or out of bounds."""
    own = (home().resolve(), home().resolve() / "index")
    folders = [root]
    unknown: list[Path] = []
    has_pages = False
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            problems.append(_problem(folder, error.strerror))
            continue
        written = read_manifest(folder).files  # an earlier report is no evidence
        for entry in entries:
            path = Path(entry.path)
            if entry.name in written:
                continue
            if entry.name.startswith((".", "~$")) or entry.name in _TOOL_FOLDERS or path in own:
                continue
            if entry.is_symlink():
                target = Path(os.path.realpath(path))
                outside = not any(target.is_relative_to(each) for each in roots)
                if outside and (format_of_name(entry.name) or os.access(f"{target}/.", os.F_OK)):
                    problems.append(
                        _problem(path, "it is a link that leads out of the given folders")
                    )
            elif entry.is_dir():
                folders.append(path)
            elif kind := format_of_name(entry.name):
                has_pages |= kind == "html"
                yield path
            else:
                unknown.append(path)
    ignored = _NO_DOCUMENTS | (_PARTS_OF_PAGES if has_pages else set())
    problems += _name_unknown([path for path in unknown if path.suffix.lower() not in ignored])


def _name_unknown(paths: Sequence[Path]) -> Iterator[Problem]:
    """The first few files of each type by name, and the rest by their number."""
    by_type: dict[str, list[Path]] = {}
    for path in sorted(paths):
        by_type.setdefault(path.suffix.lower(), []).append(path)
    for same in by_type.values():
        for number, path in enumerate(same[:_MOST_NAMED], 1):
            more = len(same) - number if number == _MOST_NAMED else 0
            others = f" (like that of {more:,} more files)" if more else ""
            yield _problem(path, f"its type is unknown{others}, so it was skipped")


def _problem(path: Path, cause: str | None) -> Problem:
    return Problem(subject=clean(str(path)), cause=cause or "it cannot be opened")

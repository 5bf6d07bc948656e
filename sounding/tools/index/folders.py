"""Where indexes are kept, and the removal of those that would only keep old text."""

import json
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from sounding.domain.base import digest
from sounding.home import home

FORMAT = 7
"""Raise it when a reader, the passages, the terms or the schema change what is stored."""

_NAME = re.compile(r"v(\d+)-[0-9a-f]{24}")
_ROOTS = "roots.json"


def index_folder(roots: Sequence[Path]) -> Path:
    """Where the index of some resolved paths is kept."""
    return home() / "index" / f"v{FORMAT}-{digest([str(r) for r in sorted(set(roots))])[:24]}"


def remove_orphans(own: Path, roots: Sequence[Path]) -> None:
    """Note the roots of this index. Remove those of an earlier format, or with a root gone."""
    (own / _ROOTS).write_text(json.dumps([str(root) for root in roots]), encoding="ascii")
    for folder in own.parent.iterdir():
        with suppress(OSError, ValueError):  # it is in use, or has only just been made
            name = _NAME.fullmatch(folder.name)
            if folder != own and name and (int(name[1]) < FORMAT or not _has_roots(folder)):
                with FileLock(folder / "lock", timeout=0):
                    shutil.rmtree(folder, ignore_errors=True)


def _has_roots(folder: Path) -> bool:
    return all(Path(root).exists() for root in json.loads((folder / _ROOTS).read_bytes()))

"""The manifest of an output folder: which files Sounding wrote there, by checksum."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from sounding.atomic import write_atomically
from sounding.domain.base import Data

MANIFEST = ".sounding-files.json"
_WRITTEN_TOGETHER = 60
"""Seconds."""


class Manifest(Data):
    run_id: str = ""
    report: str = ""
    """The hash of the report that the files show."""
    files: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 - pydantic copies defaults
    """Each file's SHA-256. One that is being replaced has two, so that a crash disowns neither."""


def read_manifest(folder: Path) -> Manifest:
    """The manifest, cut down to the files that are still as Sounding wrote them."""
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except FileNotFoundError:
        return _infer_manifest(folder)
    except (OSError, ValueError):
        return Manifest()
    unchanged = {
        name: (checksum,)
        for name, checksums in manifest.files.items()
        if name == Path(name).name and (checksum := _hash_file(folder / name)) in checksums
    }
    return manifest.model_copy(update={"files": unchanged})


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST, manifest.model_dump_json().encode())


def _infer_manifest(folder: Path) -> Manifest:
    """Without a manifest, a report's three files are known by having been written together.

    report.json is written last, so a file that is newer than it has been changed.
    """
    paths = [folder / f"report.{suffix}" for suffix in ("md", "html", "json")]
    with suppress(OSError, ValueError, LookupError, TypeError):
        times = [path.stat().st_mtime for path in paths]
        together = [
            p for p, t in zip(paths, times, strict=True) if 0 <= times[-1] - t < _WRITTEN_TOGETHER
        ]
        record = json.loads(paths[-1].read_bytes())
        if len(together) > 1 and {"format", "claims", "sections", "evidence"} <= set(record):
            files = {path.name: [_hash_file(path)] for path in together}
            return Manifest.model_validate({"run_id": record["run_id"], "files": files})
    return Manifest()


def _hash_file(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None

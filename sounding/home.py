"""Where Sounding keeps things."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from sounding.domain.base import digest

_ENTRIES = {
    *(".uploads", "index", "locks", "pages", "reports"),
    *("runs.lock", "runs.sqlite", "runs.sqlite-shm", "runs.sqlite-wal"),
}


def home() -> Path:
    """The folder of runs, indexes and the page cache."""
    folder = os.environ.get("SOUNDING_HOME") or platformdirs.user_data_dir("sounding", False)
    return Path(folder).expanduser().absolute()


def create_home() -> Path:
    """The home, which only its owner can enter. Blocks.

    A folder that also holds other things keeps its mode, and Sounding's parts are closed instead.
    """
    folder = home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        entries = list(folder.iterdir())
        own = [entry for entry in entries if entry.name in _ENTRIES]
        for path in [folder] if len(own) == len(entries) else own:
            with suppress(PermissionError, FileNotFoundError):  # another user's, or a passing log
                path.chmod(path.stat().st_mode & 0o700)
    return folder


def create_folder(path: Path) -> Path:
    """Make a folder in the home, at most two levels down, that only its owner can enter. Blocks."""
    create_home()
    for level in (path.parent, path):
        level.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def model_cache() -> Path:
    """The folder of model files, shared by all of a user's homes."""
    return platformdirs.user_cache_path("sounding", False) / "models"


def reports_folder(run_id: str) -> Path:
    """Where the command line puts a run's files when it is not told."""
    return home() / "reports" / run_id


def uploads_root() -> Path:
    """Hidden, so that a served folder which holds Sounding's home does not take it in."""
    return home().resolve() / ".uploads"


def uploads_prefix(run_id: str) -> str:
    """How the name of a run's uploads begins. They can outlive it, and its id can be reused."""
    return digest(run_id)[:24]

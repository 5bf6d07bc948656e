"""Pages kept on disk between runs. A cache that cannot be used costs only a fetch."""

import hashlib
import math
import secrets
import time
from contextlib import suppress
from pathlib import Path

from sounding.domain.errors import InputError
from sounding.home import create_folder

_MOST_BYTES = 1_000_000_000


class Cache:
    """An entry is one file: the body's hash, its media type and the body. Every method blocks."""

    def __init__(self, folder: Path, hours: str = "") -> None:
        try:
            self._seconds = float(hours or 24) * 3600
        except ValueError:
            self._seconds = math.nan
        if not self._seconds >= 0:
            raise InputError(f"SOUNDING_CACHE_HOURS must be a number of hours, not {hours!r}.")
        self._folder = folder
        self._prune()

    def get(self, url: str) -> tuple[bytes, str] | None:
        path = self._path(url)
        with suppress(OSError, ValueError):
            if time.time() - path.stat().st_mtime < self._seconds:
                checksum, media_type, body = path.read_bytes().split(b"\n", 2)
                if checksum.decode() == _sha256(body):
                    return body, media_type.decode()
        return None

    def put(self, url: str, body: bytes, media_type: str) -> None:
        if not self._seconds:
            return
        partial = self._folder / f"{secrets.token_hex(8)}.partial"
        with suppress(OSError):
            create_folder(self._folder)
            partial.write_bytes(f"{_sha256(body)}\n{media_type}\n".encode() + body)
            partial.replace(self._path(url))

    def _path(self, url: str) -> Path:
        return self._folder / _sha256(url.encode())

    def _prune(self) -> None:
        with suppress(OSError):
            entries = [(path.stat(), path) for path in self._folder.iterdir()]
            kept = 0
            for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                kept += stat.st_size
                if kept > _MOST_BYTES or time.time() - stat.st_mtime > self._seconds:
                    path.unlink(missing_ok=True)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()

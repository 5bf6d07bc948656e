"""Finding damage in a tantivy index by its checksums, before a search runs into it."""

import json
import zlib
from pathlib import Path

_TRAILER = 8
"""A file ends with a footer in JSON, the footer's length, and a magic number."""
_CHUNK = 1 << 20


def is_intact(folder: Path) -> bool:
    """Whether the files of the committed segments hold what was written. An empty folder does."""
    listing = folder / "meta.json"
    if not listing.exists():
        return not any(folder.glob("*.store"))
    try:
        for segment in json.loads(listing.read_bytes())["segments"]:
            files = list(folder.glob(f"{segment['segment_id'].replace('-', '')}.*"))
            if not files or not all(map(_matches_checksum, files)):
                return False
    except (OSError, ValueError, LookupError, TypeError):
        return False
    return True


def _matches_checksum(path: Path) -> bool:
    with path.open("rb") as file:
        end = file.seek(-_TRAILER, 2)
        size = int.from_bytes(file.read(4), "little")
        remaining = file.seek(end - size)
        stated = json.loads(file.read(size))["crc"]
        file.seek(0)
        checksum = 0
        while chunk := file.read(min(remaining, _CHUNK)):
            checksum, remaining = zlib.crc32(chunk, checksum), remaining - len(chunk)
    return bool(checksum == stated)

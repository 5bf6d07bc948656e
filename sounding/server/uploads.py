"""Uploaded documents. Each run has a folder of its own."""

import re
import secrets
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, Field

from sounding.domain.errors import InputError, UnreadableError
from sounding.home import create_folder, uploads_prefix, uploads_root
from sounding.tools.reading import read_bytes
from sounding.tools.reading.draft import unread_parts
from sounding.tools.reading.formats import UNSUPPORTED, format_of_name

MAX_FILES = 200
_MAX_STEM_BYTES = 180

Upload = tuple[str, BinaryIO]


class Check(BaseModel):
    name: str
    is_readable: bool
    cause: str = Field(description="Why it cannot be read, or which part of it cannot.")


def save(run_id: str, uploads: Sequence[Upload]) -> Path:
    """Keep all of the files, or none."""
    if len(uploads) > MAX_FILES:
        raise InputError(f"A run takes at most {MAX_FILES} uploaded files.")
    names = [_file_name(name) for name, _ in uploads]
    folder = create_folder(uploads_root() / f"{uploads_prefix(run_id)}-{secrets.token_hex(4)}")
    try:
        for name, (_, content) in zip(names, uploads, strict=True):
            with _unused(folder / name).open("xb") as file:
                shutil.copyfileobj(content, file)
    except OSError:
        shutil.rmtree(folder)
        raise
    return folder


def check(upload: Upload) -> Check:
    """Read a file as a run would, and keep nothing. Blocks."""
    name, content = upload
    try:
        document = read_bytes(content.read(), _file_name(name))
    except UnreadableError as error:
        return Check(name=name, is_readable=False, cause=error.cause)
    cause = "; ".join(part.cause for part in unread_parts(document))
    return Check(name=name, is_readable=True, cause=cause)


def _file_name(given: str) -> str:
    last = re.split(r"[\\/]", given.encode(errors="replace").decode())[-1]
    name = Path(re.sub(r'[\x00-\x1f<>:"|?*]', "_", last).lstrip(".~ ").rstrip())
    if format_of_name(name.name) in ("", "unsupported"):
        raise UnreadableError(repr(given[:200]), UNSUPPORTED)
    return name.stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore") + name.suffix


def _unused(path: Path) -> Path:
    others = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
    return next(other for other in others if not other.exists()) if path.exists() else path

"""Reading files and pages into documents. Every function raises only UnreadableError."""

import os
import stat
from dataclasses import replace
from pathlib import Path

from sounding.domain.documents import Document, Table
from sounding.domain.errors import UnreadableError
from sounding.tools.reading import extraction, limits, pool
from sounding.tools.reading.draft import clean
from sounding.tools.reading.formats import format_of
from sounding.tools.reading.job import InterruptedReadError, ReadJob

__all__ = ["ocr_languages", "read_bytes", "read_file", "read_tables", "read_text"]

_QUICK_BYTES = {"plain": 2_000_000, "rst": 300_000, "csv": 100_000, "markdown": 20_000}
"""Text up to this size is read in the caller's process; all else in a worker that can be killed."""


def read_file(path: Path) -> Document:
    return read_bytes(_contents(path), _uri(path))


def read_bytes(data: bytes, uri: str, media_type: str = "") -> Document:
    """Read a file's or a response's bytes. `media_type` is a Content-Type header."""
    return _document(_job(data, uri, media_type))


def read_text(text: str, uri: str, title: str = "") -> Document:
    """Read plain text or Markdown, such as a search provider or a tool returns."""
    data = clean(text).encode()
    _check_size(len(data), uri)
    return _document(ReadJob(data, uri, "markdown", "text/markdown; charset=utf-8", title))


def read_tables(path: Path, folder: Path) -> list[Table]:
    """The sheets of a CSV or XLSX file. Their typed rows are written to files in `folder`."""
    job = replace(_job(_contents(path), _uri(path), ""), folder=str(folder))
    return extraction.tables(job) if _is_quick(job) else pool.tables(job)


def ocr_languages() -> str:
    """Tesseract's names for the languages of scans, such as "eng+deu"; "" when OCR is off."""
    return os.environ.get("SOUNDING_OCR", "").strip()


def _job(data: bytes, uri: str, media_type: str) -> ReadJob:
    _check_size(len(data), uri)
    if not data:
        raise UnreadableError(uri, "it is empty")
    kind = format_of(data, uri, media_type)
    return ReadJob(data, uri, kind, media_type, ocr=ocr_languages() if kind == "pdf" else "")


def _document(job: ReadJob) -> Document:
    return extraction.document(job) if _is_quick(job) else pool.document(job)


def _is_quick(job: ReadJob) -> bool:
    return len(job.data) <= _QUICK_BYTES.get(job.format, -1)


def _uri(path: Path) -> str:
    return str(path.absolute()).encode(errors="replace").decode()


def _contents(path: Path) -> bytes:
    try:
        status = path.stat()
        is_file = stat.S_ISREG(status.st_mode)
        data = path.read_bytes() if is_file and status.st_size <= limits.MAX_BYTES else b""
    except OSError as error:
        raise InterruptedReadError(_uri(path), error.strerror or str(error)) from error
    except ValueError as error:
        raise UnreadableError(_uri(path), str(error)) from error
    if not is_file:
        raise UnreadableError(_uri(path), "it is not a regular file")
    _check_size(status.st_size, _uri(path))
    return data


def _check_size(size: int, uri: str) -> None:
    if size > limits.MAX_BYTES:
        raise UnreadableError(uri, f"it is too large (over {limits.MAX_BYTES // 10**6} MB)")

"""What the caller, the worker pool and the readers share."""

from dataclasses import dataclass

from sounding.domain.errors import UnreadableError


@dataclass(frozen=True)
class ReadJob:
    data: bytes
    uri: str
    format: str
    media_type: str = ""
    title: str = ""
    ocr: str = ""
    folder: str = ""
    """Where the rows of tables are written."""


class InterruptedReadError(UnreadableError):
    """The read was cut short by something that may be gone next time."""

"""Exports, each a pure function of a report."""

from sounding.domain.run import ExportOptions
from sounding.publish.files import (
    FILE_NAMES,
    FORMATS,
    check_folder,
    render,
    render_for_owner,
    require,
    write,
)
from sounding.publish.markdown import to_markdown

__all__ = [
    "FILE_NAMES",
    "FORMATS",
    "ExportOptions",
    "check_folder",
    "render",
    "render_for_owner",
    "require",
    "to_markdown",
    "write",
]

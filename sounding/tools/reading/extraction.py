"""Handing a job to its format's reader, which is imported only then."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sounding.domain.documents import Document, Table
from sounding.domain.errors import UnreadableError
from sounding.tools.reading.draft import clean
from sounding.tools.reading.status import find_status


@dataclass(frozen=True)
class Job:
    data: bytes
    uri: str
    format: str
    media_type: str = ""
    title: str = ""
    ocr: str = ""
    folder: str = ""
    """Where the rows of tables are written."""


def document(job: Job) -> Document:
    read = _read(job)
    return read.model_copy(update={"status": find_status(read)})


def _read(job: Job) -> Document:
    with _named_faults(job.uri):
        match _format(job):
            case "pdf":
                from sounding.tools.reading import pdf

                return pdf.read(job.data, job.uri, job.ocr)
            case "docx":
                from sounding.tools.reading import word

                return word.read(job.data, job.uri)
            case "pptx":
                from sounding.tools.reading import slides

                return slides.read(job.data, job.uri)
            case "epub":
                from sounding.tools.reading import epub

                return epub.read(job.data, job.uri)
            case "xlsx":
                from sounding.tools.reading.sheets import workbook

                return workbook.read(job.data, job.uri)
            case _:
                return _text_document(job)


def tables(job: Job) -> list[Table]:
    from sounding.tools.reading.sheets import columns, separated

    with _named_faults(job.uri):
        match _format(job):
            case "csv":
                sheets = [separated.sheet(_text(job), job.uri)]
            case "xlsx":
                from sounding.tools.reading.sheets import workbook

                sheets = workbook.sheets(job.data, job.uri)
            case _:
                raise UnreadableError(job.uri, "it is not a CSV or XLSX file")
        return columns.tables(sheets, job.uri, job.folder)


def _text_document(job: Job) -> Document:
    text = _text(job)
    match job.format:
        case "html":
            from sounding.tools.reading.html import page

            return page.read(text, job.uri)
        case "markdown":
            from sounding.tools.reading import markdown

            return markdown.read(text, job.uri, job.title)
        case "rst":
            from sounding.tools.reading import rst

            return rst.read(text, job.uri)
        case "csv":
            from sounding.tools.reading.sheets import separated

            return separated.read(text, job.uri)
        case _:
            from sounding.tools.reading import plain

            return plain.read(text, job.uri)


def _format(job: Job) -> str:
    if job.format != "package":
        return job.format
    from sounding.tools.reading import package

    return package.format_of(job.data, job.uri)


def _text(job: Job) -> str:
    from sounding.tools.reading.decoding import decode

    text = decode(job.data, job.uri, job.media_type)
    return clean(text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n"))


@contextmanager
def _named_faults(uri: str) -> Iterator[None]:
    """Parsers fail on damaged files in ways they do not list; each such fault becomes a cause."""
    try:
        yield
    except (UnreadableError, ImportError):
        raise
    except MemoryError as error:
        raise UnreadableError(uri, "it is too large to read within the memory limit") from error
    except RecursionError as error:
        raise UnreadableError(uri, "it is nested too deeply") from error
    except Exception as error:
        detail = clean(f"{type(error).__name__}: {error}")[:160]
        raise UnreadableError(uri, f"it is corrupt ({detail})") from error

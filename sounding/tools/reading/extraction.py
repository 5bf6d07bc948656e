"""Handing a job to its format's reader, which is imported only then."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sounding.domain.documents import Document, Table
from sounding.domain.errors import UnreadableError
from sounding.tools.reading.draft import clean
from sounding.tools.reading.job import ReadJob
from sounding.tools.reading.secrets import redact_document
from sounding.tools.reading.standing import find_date, find_status, read_opening

_COLOUR_CODE = re.compile(rb"\x1b\[[\d;?]{0,20}[A-Za-z]")


def document(job: ReadJob) -> Document:
    read = _read(job) if "://" in job.uri else redact_document(_read(job))
    opening = read_opening(read)
    published = read.published or find_date(opening)
    return read.model_copy(
        update={"status": find_status(read.title, opening), "published": published}
    )


def _read(job: ReadJob) -> Document:
    with _named_faults(job.uri):
        match kind := _format(job):
            case "pdf":
                from sounding.tools.reading import pdf

                return pdf.read(job.data, job.uri, job.ocr)
            case "docx" | "doc" | "odt" | "rtf" | "pptx" | "ppt" | "odp":
                from sounding.tools.reading import office

                return office.read(job.data, job.uri, kind)
            case "mail":
                from sounding.tools.reading import mail

                return mail.read(job.data, job.uri)
            case "epub":
                from sounding.tools.reading import epub

                return epub.read(job.data, job.uri)
            case "xls":
                from sounding.tools.reading.sheets import display, xls

                return display.read(xls.convert(job.data), job.uri, "xlsx")
            case "xlsx" | "ods":
                from sounding.tools.reading.sheets import display

                return display.read(job.data, job.uri, kind)
            case _:
                return _text_document(job)


def tables(job: ReadJob) -> list[Table]:
    from sounding.tools.reading.sheets import separated, table

    with _named_faults(job.uri):
        match _format(job):
            case "csv":
                sheets = separated.sheets(_text(job), job.uri)
            case "xlsx":
                from sounding.tools.reading.sheets import workbook

                sheets = workbook.sheets(job.data)
            case "xls":
                from sounding.tools.reading.sheets import workbook, xls

                sheets = workbook.sheets(xls.convert(job.data))
            case _:
                raise UnreadableError(job.uri, "calculations need it saved as CSV or XLSX")
        return table.tables(sheets, job.uri, job.folder)


def _text_document(job: ReadJob) -> Document:
    if job.format == "plain":
        job = replace(job, data=_COLOUR_CODE.sub(b"", job.data))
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
        case "notebook":
            from sounding.tools.reading import notebook

            return notebook.read(text, job.uri)
        case _:
            from sounding.tools.reading import plain

            return plain.read(text, job.uri)


def _format(job: ReadJob) -> str:
    if job.format != "package":
        return job.format
    from sounding.tools.reading import package

    return package.format_of(job.data, job.uri)


def _text(job: ReadJob) -> str:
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

"""Which reader a file or a response needs."""

import re
from pathlib import PurePath

from sounding.domain.errors import UnreadableError

_SUFFIXES = {
    "plain": ".txt .text .log .tex .adoc .asciidoc .org .srt .vtt .bib .ris .json .jsonl .xml",
    "markdown": ".md .markdown .mdx .qmd .rmd",
    "rst": ".rst .rest",
    "html": ".html .htm .xhtml",
    "csv": ".csv .tsv",
    "pdf": ".pdf",
    "docx": ".docx .docm .dotx",
    "pptx": ".pptx .pptm .ppsx",
    "xlsx": ".xlsx .xlsm",
    "epub": ".epub",
    "doc": ".doc",
    "ppt": ".ppt .pps",
    "xls": ".xls",
    "odt": ".odt",
    "odp": ".odp",
    "ods": ".ods",
    "rtf": ".rtf",
    "mail": ".eml .mht .mhtml",
    "notebook": ".ipynb",
    "unsupported": ".xlsb .pages .numbers .wpd .msg .one .mobi .azw3 .djvu .ps .xps"
    " .zip .7z .rar .tar .gz .tgz",
}
_FORMATS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_BARE_NAMES = {"readme", "changelog", "changes", "news", "notes", "faq"}
_MEDIA_TYPES = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/markdown": "markdown",
    "text/x-rst": "rst",
    "message/rfc822": "mail",
    "text/csv": "csv",
    "text/tab-separated-values": "csv",
}
_PDF = re.compile(rb"(?:\A|[\r\n]|\xef\xbb\xbf)\s*%PDF-\d")
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.I)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_OFFICE = "EncryptedPackage".encode("utf-16-le")
_STREAMS = {"WordDocument": "doc", "PowerPoint Document": "ppt", "Workbook": "xls"}
_OLD_OFFICE = ("doc", "ppt", "xls")
_PACKAGES = ("docx", "pptx", "xlsx", "epub", "odt", "odp", "ods")

_TEXT_FORMATS = ("plain", "markdown", "rst", "csv")
SUPPORTED = "text, Markdown, HTML, PDF, Office, OpenDocument, CSV, EPUB, e-mail or notebook"
UNSUPPORTED = "its format is not supported; save it as PDF, DOCX, XLSX or text"
ENCRYPTED = "it is encrypted; save a copy without the password"


def format_of_name(name: str) -> str:
    """The format a file's name promises, or "" if it is no kind of document."""
    path = PurePath(name.lower())
    if path.name.endswith(".rst.txt"):
        return "rst"
    return "plain" if path.name in _BARE_NAMES else _FORMATS.get(path.suffix, "")


def format_of(data: bytes, uri: str, media_type: str) -> str:
    """The format by the first bytes, else by media type, else by name. A ZIP file is "package"."""
    named = format_of_name(re.split("[?#]", uri)[0] if "://" in uri else uri)
    declared = _MEDIA_TYPES.get(media_type.partition(";")[0].strip().lower())
    if data.startswith(b"%PDF-") or (named not in _TEXT_FORMATS and _PDF.search(data[:1024])):
        return "pdf"
    if data.startswith(b"PK\x03\x04"):
        return "package"
    if data.startswith(_COMPOUND_FILE) and _ENCRYPTED_OFFICE in data:
        raise UnreadableError(uri, ENCRYPTED)
    if data.startswith(b"{\\rtf"):
        return "rtf"
    if data.startswith(_COMPOUND_FILE):
        held = [kind for stream, kind in _STREAMS.items() if stream.encode("utf-16-le") in data]
        if not held or named == "unsupported":
            raise UnreadableError(uri, UNSUPPORTED)
        return named if named in held else held[0]
    if declared:
        return declared
    if named == "unsupported":
        raise UnreadableError(uri, UNSUPPORTED)
    if named in _OLD_OFFICE and b"<table" in data[:100_000].lower():
        return "html"  # many web applications export a page under such a name
    if named in ("pdf", "rtf", *_OLD_OFFICE, *_PACKAGES):
        raise UnreadableError(uri, f"it is corrupt, or not the {named.upper()} file its name says")
    return named or ("html" if _HTML.match(data[:1024]) else "plain")

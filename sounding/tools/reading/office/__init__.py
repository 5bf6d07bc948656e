"""Word processor files and slides, converted by anydoc on this machine.

Anydoc takes no notice of some formatting that changes the meaning, such as hidden text and raised
figures. So each format's module first rewrites the file into what its reader would see.
"""

import re

from sounding.domain.documents import Document
from sounding.tools.reading.draft import Draft
from sounding.tools.reading.office import opendocument, rtf, slides, word
from sounding.tools.reading.office.blocks import convert, write_document

_DOC_FORMATTING = re.compile(rb"\x3c\x08[\x01\x81]|[\x48\x53]\x2a\x01")
"""The property codes of hidden, raised and doubly struck characters in a binary Word file."""
_OLD_FORMAT = "{} cannot be told from other text in this format; save the file as {}"


def read(data: bytes, uri: str, kind: str) -> Document:
    draft = Draft(uri)
    match kind:
        case "docx":
            data = word.prepare(data, draft)
        case "pptx":
            data = slides.prepare(data, draft)
        case "odt" | "odp":
            data = opendocument.prepare(data, draft)
        case "rtf":
            data = rtf.prepare(data)
        case "doc" if _DOC_FORMATTING.search(data):
            draft.unread(_OLD_FORMAT.format("its hidden or raised text", "DOCX"))
        case "ppt":
            draft.unread(_OLD_FORMAT.format("hidden slides and struck or raised text", "PPTX"))
    write_document(draft, convert(data, uri, kind))
    return draft.finish()

"""Word processor files and slides, converted by anydoc on this machine.

Anydoc takes no notice of some formatting that changes the meaning, such as hidden text and raised
figures. So each format's module first rewrites the file into what its reader would see.
"""

from sounding.domain.documents import Document
from sounding.tools.reading.draft import Draft
from sounding.tools.reading.office import binary, opendocument, rtf, slides, word
from sounding.tools.reading.office.blocks import convert, write_document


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
        case "doc":
            data = binary.prepare_doc(data, draft)
        case "ppt":
            data = binary.prepare_ppt(data, draft)
    write_document(draft, convert(data, uri, kind))
    return draft.finish()

"""EPUB: the chapters in the order of the book's spine."""

import posixpath
from io import BytesIO
from urllib.parse import unquote
from zipfile import ZipFile

from defusedxml.ElementTree import fromstring

from sounding.domain.documents import Document
from sounding.domain.errors import UnreadableError
from sounding.tools.reading.decoding import decode
from sounding.tools.reading.draft import Draft
from sounding.tools.reading.fields import iso_date
from sounding.tools.reading.html.blocks import blocks, write
from sounding.tools.reading.html.tree import parse

_LOCKS = "META-INF/encryption.xml"


def read(data: bytes, uri: str) -> Document:
    book = ZipFile(BytesIO(data))
    container = fromstring(book.read("META-INF/container.xml"))
    start = container.findall(".//{*}rootfile")[0].attrib["full-path"]
    package = fromstring(book.read(start))
    draft = Draft(uri, package.findtext(".//{*}title", ""))
    draft.published = iso_date(package.findtext(".//{*}date", ""))
    draft.authors = tuple(each.text for each in package.iterfind(".//{*}creator") if each.text)
    files = {
        item.get("id"): posixpath.join(posixpath.dirname(start), unquote(item.attrib["href"]))
        for item in package.iterfind(".//{*}item")
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    }
    locked = _locked(book)
    for entry in package.iterfind(".//{*}itemref"):
        if name := files.get(entry.get("idref")):
            name = posixpath.normpath(name)
            if name in locked:
                raise UnreadableError(uri, "it is encrypted (DRM)")
            write(draft, blocks(parse(decode(book.read(name), uri))))
    return draft.finish()


def _locked(book: ZipFile) -> set[str]:
    if _LOCKS not in book.namelist():
        return set()
    references = fromstring(book.read(_LOCKS)).iterfind(".//{*}CipherReference")
    return {unquote(each.get("URI", "")) for each in references}

"""The ZIP container of Office, OpenDocument and EPUB files."""

import posixpath
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from sounding.domain.errors import UnreadableError
from sounding.tools.reading.formats import ENCRYPTED, UNSUPPORTED
from sounding.tools.reading.limits import MAX_PARTS, MAX_UNPACKED_BYTES

_MAIN_PARTS = {
    "word/document": "docx",
    "ppt/presentation.xml": "pptx",
    "xl/workbook.xml": "xlsx",
    "META-INF/container.xml": "epub",
}
_OPENDOCUMENT = {b"text": "odt", b"presentation": "odp", b"spreadsheet": "ods"}
_MANIFEST = "META-INF/manifest.xml"
_MEDIA = ("word/media/", "ppt/media/", "xl/media/", "Pictures/")


def format_of(data: bytes, uri: str) -> str:
    """Which kind it is, once it is known to be safe: no part unpacks past its stated size."""
    try:
        archive = ZipFile(BytesIO(data))
    except BadZipFile as error:
        raise UnreadableError(uri, "it is corrupt or was cut short") from error
    parts = archive.infolist()
    if len(parts) > MAX_PARTS:
        raise UnreadableError(uri, f"it is too large (over {MAX_PARTS:,} parts)")
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        size = MAX_UNPACKED_BYTES // 10**6
        raise UnreadableError(uri, f"it is too large (over {size} MB when unpacked)")
    if any(part.flag_bits & 1 for part in parts):
        raise UnreadableError(uri, ENCRYPTED)
    if "mimetype" in archive.namelist():
        if b"encryption-data" in (
            archive.read(_MANIFEST) if _MANIFEST in archive.namelist() else b""
        ):
            raise UnreadableError(uri, ENCRYPTED)
        if kind := _OPENDOCUMENT.get(archive.read("mimetype").strip().rpartition(b".")[2]):
            return kind
    for prefix, name in _MAIN_PARTS.items():
        if any(part.filename.startswith(prefix) for part in parts):
            return name
    raise UnreadableError(uri, UNSUPPORTED)


class Package:
    """A package whose XML parts can be changed before a converter reads it."""

    def __init__(self, data: bytes) -> None:
        self._archive = ZipFile(BytesIO(data))
        self._edited: dict[str, Element] = {}
        self.names = self._archive.namelist()

    def read(self, name: str) -> bytes:
        return self._archive.read(name)

    def parse(self, name: str, source: bytes = b"") -> Element:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.fromstring(source or self.read(name), parser)

    def edit(self, name: str, source: bytes = b"") -> Element:
        """The tree of the part, or of `source` in its place. Changes to it are saved."""
        self._edited[name] = self.parse(name, source)
        return self._edited[name]

    def read_relationships(self, name: str) -> dict[str, str]:
        """The names of the parts that a part refers to, by their ids."""
        folder, file = posixpath.split(name)
        return {
            each.get("Id", ""): posixpath.normpath(
                posixpath.join(folder, each.get("Target", ""))
            ).lstrip("/")
            for each in self.parse(f"{folder}/_rels/{file}.rels")
        }

    def save(self) -> bytes:
        """The changed package, without its pictures."""
        saved = BytesIO()
        with ZipFile(saved, "w") as archive:
            for name in dict.fromkeys(self.names):
                if name in self._edited:
                    archive.writestr(name, etree.tostring(self._edited[name], encoding="utf-8"))
                else:
                    archive.writestr(name, b"" if name.startswith(_MEDIA) else self.read(name))
        return saved.getvalue()


def find_relationship(element: Element) -> str:
    """The id by which an element refers to another part."""
    return next(value for name, value in element.items() if name.endswith("relationships}id"))

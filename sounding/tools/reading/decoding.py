"""Bytes to text."""

from email.message import Message

import chardet
import webencodings
from chardet import EncodingEra

from sounding.domain.errors import UnreadableError

_ERAS = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO | EncodingEra.LEGACY_MAC
"""With DOS and mainframe code pages as candidates, short Windows files are often mistaken."""


def decode(data: bytes, uri: str, media_type: str = "") -> str:
    """The text, in the charset a server declared or else the one chardet finds."""
    header = Message()
    header["Content-Type"] = media_type
    if declared := webencodings.lookup(header.get_content_charset("")):
        return str(webencodings.decode(data, declared)[0])
    encoding = chardet.detect(
        data,
        encoding_era=_ERAS,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise UnreadableError(uri, "it is binary data, not text")
    return data.decode(encoding, errors="replace")

"""Bytes to text."""

from email.message import Message

import chardet
import webencodings

from sounding.domain.errors import UnreadableError


def decode(data: bytes, uri: str, media_type: str = "") -> str:
    """The text, in the charset a server declared or else the one chardet finds."""
    header = Message()
    header["Content-Type"] = media_type
    if declared := webencodings.lookup(header.get_content_charset("")):
        return str(webencodings.decode(data, declared)[0])
    encoding = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise UnreadableError(uri, "it is binary data, not text")
    return data.decode(encoding, errors="replace")

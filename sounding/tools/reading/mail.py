"""E-mail messages, and web pages saved in the same format (MHTML)."""

from email import message_from_bytes, policy

from sounding.domain.documents import Document
from sounding.tools.reading.draft import Draft
from sounding.tools.reading.html import page
from sounding.tools.reading.html.blocks import blocks, write
from sounding.tools.reading.html.tree import parse


def read(data: bytes, uri: str) -> Document:
    message = message_from_bytes(data, policy=policy.default)
    body = message.get_body(("html", "plain"))
    text = body.get_content() if body else ""
    is_html = body is not None and body.get_content_subtype() == "html"
    if is_html and uri.lower().endswith((".mht", ".mhtml")):
        return page.read(text, uri)
    draft = Draft(uri, str(message.get("Subject", "")))
    draft.take_field("Author", str(message.get("From", "")).replace('"', ""))
    for name in ("Subject", "From", "To", "Cc", "Date"):
        draft.field(name, str(message.get(name, "")))
    if is_html:
        write(draft, blocks(parse(text)))
    else:
        for paragraph in text.replace("\r\n", "\n").split("\n\n"):
            draft.add(paragraph)
    attached = [part for part in message.walk() if part.is_attachment()]
    if names := [part.get_filename() or part.get_content_type() for part in attached]:
        draft.unread(f"attachments are left out: {', '.join(names)}")
    return draft.finish()

"""Fencing off text that comes from sources and models inside a prompt."""

import re

_OWN_TAG = re.compile(
    r"<(?=/?(?:passage|finding|claim|row|below|block|section|sources|table|outline|question|task)\b)",
    re.IGNORECASE,
)


def fenced(text: str) -> str:
    """The text with no tag of a prompt's own left in it."""
    return _OWN_TAG.sub("‹", text)


def tag(name: str, text: str, **attributes: str) -> str:
    """An element that its own text cannot close. Empty attributes are left out."""
    return container(name, fenced(text), **attributes)


def container(name: str, elements: str, **attributes: str) -> str:
    """An element around others."""
    pairs = "".join(f' {key}="{_attribute(value)}"' for key, value in attributes.items() if value)
    return f"<{name}{pairs}>\n{elements.strip()}\n</{name}>\n"


def _attribute(value: str) -> str:
    return " ".join(value.translate(str.maketrans('<>"', "‹›'")).split())[:300]

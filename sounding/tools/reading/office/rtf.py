"""Rewriting an RTF file: hidden text is struck out, and raised figures and symbols are spelled."""

import re

from sounding.tools.reading.runs import decode_symbols

_CONTROL = re.compile(rb"\\\\|\\v(0?)(?![a-z\d])|(\\super(?:\s|\\[a-z]+-?\d*+)*+)(?=-?\d|-\})")
_SYMBOL_FONT = re.compile(rb"\{\\f(\d+)\\[^{};]{0,99}?(?:\{[^{}]{0,99}\})?\s*Symbol\s*[;{]")
_RUN = rb"(\\f(?:%s)(?!\d)(?:\s|\\(?!f\d|par|plain)[a-z]+-?\d*+)*+)([a-zA-Z]{1,4})(?=\}|\\f\d)"


def prepare(data: bytes) -> bytes:
    if fonts := _SYMBOL_FONT.findall(data)[:20]:
        data = re.sub(_RUN % b"|".join(fonts), _spell_symbols, data)
    return _CONTROL.sub(_rewrite, data)


def _spell_symbols(run: re.Match[bytes]) -> bytes:
    signs = decode_symbols(run[2].decode(), "Symbol")
    return run[1] + rb"{\uc1" + b"".join(rb"\u%d?" % ord(sign) for sign in signs) + b"}"


def _rewrite(control: re.Match[bytes]) -> bytes:
    if control[1] is not None:
        return rb"\strike" + control[1]
    return control[2] + b"^" if control[2] else control[0]

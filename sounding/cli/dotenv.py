"""Reads `.env` in the working folder. The real environment wins."""

import io
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from sounding.models.providers import BEDROCK, SUPPORTED

_READ = re.compile(
    r"SOUNDING_\w+|\w+_(?:KEY|TOKEN|SECRET|PASSWORD)|SEARXNG_URL|OPENAI_API_VERSION"
    r"|OLLAMA_NUM_PARALLEL|AWS_(?:ACCESS_KEY_ID|(?:DEFAULT_)?REGION|PROFILE)"
    r"|LANGSMITH_(?:TRACING|PROJECT)"
)
"""Nothing else is taken, so a folder's file cannot set a proxy, a certificate or a path."""


def load_dotenv() -> None:
    file = Path(".env")
    if not file.is_file() or os.environ.get("PYTHON_DOTENV_DISABLED"):
        return
    from dotenv import dotenv_values

    from sounding.tools.reading.decoding import decode

    # With interpolation, an address in the file could quote a key from the real environment.
    stream = io.StringIO(decode(file.read_bytes(), ".env"), newline=None)
    values = dotenv_values(stream=stream, interpolate=False)
    given = {name: value for name, value in values.items() if value and "\0" not in value}
    keys_by_address = _keys_by_address()
    for address in (given.keys() & keys_by_address.keys()) - os.environ.keys():
        _withhold(keys_by_address[address], address, given)
    for name, value in given.items():
        if name in keys_by_address or _READ.fullmatch(name):
            os.environ.setdefault(name, value)


def _withhold(keys: tuple[str, ...], address: str, given: Mapping[str, str]) -> None:
    """An address that only the file gives gets the file's key, or none."""
    for key in keys:
        if (real := os.environ.pop(key, None)) and real != given.get(key):
            print(
                f"sounding: .env sets {address}, so the {key} of your environment is not used. "
                "Set both in the same place.",
                file=sys.stderr,
            )


def _keys_by_address() -> dict[str, tuple[str, ...]]:
    """Each address that the file may give, with the keys that would be sent there."""
    from sounding.tools.providers import NAMES, import_provider

    # boto3 also finds credentials in the user's home folder, which cannot be withheld.
    models = {a: each.keys for each in SUPPORTED if each is not BEDROCK for a in each.addresses}
    models["ANTHROPIC_BASE_URL"] += ("ANTHROPIC_AUTH_TOKEN",)
    searches = {name: import_provider(name).key for name in NAMES}
    return {
        **models,
        **{f"SOUNDING_{name.upper()}_URL": (key,) for name, key in searches.items() if key},
        "SOUNDING_DATABASE_URL": ("PGPASSWORD",),
        "LANGSMITH_ENDPOINT": ("LANGSMITH_API_KEY", "LANGCHAIN_API_KEY"),
    }

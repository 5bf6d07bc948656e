"""The base of every stored type, and the hash that names stored things."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict

FORMAT = 2
"""Version of stored runs and of report.json."""


class Data(BaseModel):
    """An immutable value that is stored as plain JSON, never under its class path."""

    model_config = ConfigDict(frozen=True)


def digest(value: object) -> str:
    """The SHA-256 of a JSON-shaped value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode("ascii")).hexdigest()

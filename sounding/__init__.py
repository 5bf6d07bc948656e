"""Sounding: a deep-research agent that traces every sentence to a passage."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sounding.api.following import afollow_up, arevise, follow_up, revise
    from sounding.api.running import (
        Result,
        aresearch,
        aresume,
        build_graph,
        research,
        resume,
    )
    from sounding.domain.errors import InputError, SoundingError

__all__ = [
    "InputError",
    "Result",
    "SoundingError",
    "afollow_up",
    "aresearch",
    "aresume",
    "arevise",
    "build_graph",
    "follow_up",
    "research",
    "resume",
    "revise",
]


def __getattr__(name: str) -> object:
    """Import on first use: LangGraph takes a second to load, and `sounding --help` needs none."""
    if name not in __all__:
        raise AttributeError(f"module 'sounding' has no attribute {name!r}")
    from importlib import import_module

    running = "api.following" if name.endswith(("follow_up", "revise")) else "api.running"
    module = "domain.errors" if name.endswith("Error") else running
    return getattr(import_module(f"sounding.{module}"), name)

"""Which model a name means."""

import os
from pathlib import Path

from sounding.domain.errors import InputError
from sounding.models.providers import ANTHROPIC, GOOGLE, OPENAI, SUPPORTED, split_name

LOCAL = "local"
_FAMILIES = {"claude-": ANTHROPIC, "gemini-": GOOGLE}


def has_server() -> bool:
    return bool(OPENAI.key or OPENAI.address)


def is_gguf(name: str) -> bool:
    """Servers such as llama.cpp name their models after files, so a file wins only if it exists."""
    if not name.lower().endswith(".gguf") or split_name(name)[1] != name:
        return False
    return Path(name).expanduser().is_file() or not has_server()


def default_model() -> str:
    """The default of the first provider whose key is set, else the embedded model."""
    if has_server():
        return OPENAI.default
    keyed = (f"{each.prefix}:{each.default}" for each in SUPPORTED if each.key and each.default)
    return next(keyed, LOCAL)


def choose(name: str | None) -> str:
    """The model to use, given the user's choice if any, and the environment."""
    name = (name or os.environ.get("SOUNDING_MODEL", "")).strip() or default_model()
    if name == LOCAL:
        return name
    if is_gguf(name):
        if not (file := Path(name).expanduser()).is_file():
            raise InputError(f"There is no model file at {name}.")
        return str(file.absolute())
    for family, maker in _FAMILIES.items():
        if name.startswith(family) and not OPENAI.address:
            name = f"{maker.prefix}:{name}"
    provider, model = split_name(name)
    if not model:
        raise InputError(f"Name a model after the provider, as in {provider.prefix}:NAME.")
    if provider is OPENAI and not has_server():
        prefixes = ", ".join(each.prefix for each in SUPPORTED[1:])
        raise InputError(
            f"The model {name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for your own server. "
            f"For another provider write PROVIDER:NAME, with one of {prefixes}. "
            f"The embedded model is named {LOCAL}."
        )
    provider.check(name)
    return name


def is_hosted(name: str | None) -> bool:
    name = choose(name)
    return name != LOCAL and not is_gguf(name)

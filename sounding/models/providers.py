"""The model providers: each one's prefix, package, environment variables and default model."""

import os
from dataclasses import dataclass
from importlib.util import find_spec

from sounding.domain.errors import InputError


@dataclass(frozen=True)
class Provider:
    prefix: str
    """As LangChain's `init_chat_model` spells it."""
    module: str
    extra: str = ""
    keys: tuple[str, ...] = ()
    """The variables that may hold its key."""
    addresses: tuple[str, ...] = ()
    """The variables that may point it at another server."""
    default: str = ""
    price_list: str = ""
    """Its id in genai-prices."""
    needs_key: bool = True

    @property
    def key(self) -> str:
        return _first_set(self.keys)

    @property
    def address(self) -> str:
        return _first_set(self.addresses)

    def check(self, name: str) -> None:
        """Raise InputError if its package or key is missing."""
        if not find_spec(self.module):
            package = f'".[{self.extra}]"' if self.extra else self.module.replace("_", "-")
            raise InputError(
                f"The model {name} needs a package: pip install {package}. "
                "Or choose another with --model; the embedded model is named local."
            )
        if self is AZURE and not (self.key and self.address):
            raise InputError(f"The model {name} needs {self.keys[0]} and {self.addresses[0]}.")
        if self.keys and self.needs_key and not (self.key or self.address):
            raise InputError(f"The model {name} needs {self.keys[0]}.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"{self.keys[0]} holds characters that cannot be part of a key.")


def _first_set(variables: tuple[str, ...]) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), "")


OPENAI = Provider(
    "openai",
    "langchain_openai",
    keys=("OPENAI_API_KEY",),
    addresses=("OPENAI_BASE_URL",),
    default="gpt-5.5",
)
ANTHROPIC = Provider(
    "anthropic",
    "langchain_anthropic",
    "anthropic",
    keys=("ANTHROPIC_API_KEY",),
    addresses=("ANTHROPIC_BASE_URL",),
    default="claude-sonnet-5",
    price_list="anthropic",
)
GOOGLE = Provider(
    "google_genai",
    "langchain_google_genai",
    "google",
    keys=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    addresses=("GOOGLE_GEMINI_BASE_URL",),
    default="gemini-pro-latest",
    price_list="google",
)
OPENROUTER = Provider(
    "openrouter",
    "langchain_openrouter",
    "openrouter",
    keys=("OPENROUTER_API_KEY",),
    addresses=("OPENROUTER_API_BASE",),
    default="openai/gpt-5.5",
    price_list="openrouter",
)
AZURE = Provider(
    "azure_openai",
    "langchain_openai",
    keys=("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
    addresses=("AZURE_OPENAI_ENDPOINT",),
    default="gpt-5.5",
    price_list="azure",
)
BEDROCK = Provider(
    "bedrock_converse",
    "langchain_aws",
    "bedrock",
    keys=("AWS_BEARER_TOKEN_BEDROCK",),
    addresses=("AWS_ENDPOINT_URL_BEDROCK_RUNTIME",),
    default="global.anthropic.claude-sonnet-5",
    price_list="aws",
    needs_key=False,  # boto3 also finds profiles and roles
)
OLLAMA = Provider(
    "ollama",
    "langchain_ollama",
    "ollama",
    keys=("OLLAMA_API_KEY",),
    addresses=("OLLAMA_HOST",),
    needs_key=False,
)

SUPPORTED = (OPENAI, ANTHROPIC, GOOGLE, OPENROUTER, AZURE, BEDROCK, OLLAMA)
"""In the order in which their keys choose the default model."""

_OTHERS = (
    *("azure_ai", "baseten", "cohere", "deepseek", "fireworks", "google_vertexai", "groq"),
    *("ibm", "litellm", "mistralai", "perplexity", "together", "upstage", "xai"),
)
_BY_PREFIX = {
    **{prefix: Provider(prefix, f"langchain_{prefix}") for prefix in _OTHERS},
    **{provider.prefix: provider for provider in SUPPORTED},
    "bedrock": BEDROCK,
}


def split_name(name: str) -> tuple[Provider, str]:
    """A model's provider, and its name there. Only a known provider counts as a prefix."""
    prefix, colon, rest = name.partition(":")
    provider = _BY_PREFIX.get(prefix.strip().lower().replace("-", "_")) if colon else None
    return (provider, rest.strip()) if provider else (OPENAI, name)

"""What a provider's error means for the call that met it."""

import os
import re
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import time
from typing import Literal

from langchain_core import exceptions

Kind = Literal[
    "key",
    "quota",
    "model",
    "throttled",
    "unreachable",
    "transient",
    "context",
    "parameter",
    "other",
]

_CONTEXT = re.compile(r"context[ _](length|size|window)|prompt is too long|too many tokens")
_WINDOW = re.compile(
    r"(?:context (?:length|size|window)(?: is| of)?(?: only)?|n_ctx\W?|tokens >|limit of)"
    r"\W{1,3}(\d[\d,]{3,})"
)
_GARBLED = (OSError, TypeError, ValueError, LookupError, AttributeError, RuntimeError)
"""What client libraries raise for a broken connection, or a body that is no completion."""
_SCHEMA = re.compile(r"response_format|json_schema|\$ref|\$defs")
_QUOTA = re.compile(r"insufficient[ _](quota|credit|balance|funds)|credit balance|billing_hard")


@dataclass(frozen=True)
class Fault:
    kind: Kind
    message: str
    wait: float = 0.0
    window: int = 0


def classify(error: Exception, secret: str = "") -> Fault:
    """Read an error from any LangChain chat model. The message is safe to store and show."""
    status = getattr(error, "status_code", None)
    body = getattr(error, "body", None)
    detail = body.get("message") if isinstance(body, dict) else None
    message = _redact(" ".join(str(detail or error).split()) or type(error).__name__, secret)[:300]
    if status:
        message = f"HTTP {status}: {message}"
    text = f"{error} {body or ''}".lower()  # only the body has the code
    if status == 402 or _QUOTA.search(text):
        return Fault("quota", message)
    if status in (401, 403) or isinstance(error, exceptions.ModelAuthenticationError):
        return Fault("key", message)
    if status == 429 or isinstance(error, exceptions.ModelRateLimitError):
        return Fault("throttled", message, wait=_retry_after(error))
    if status == 413 or isinstance(error, exceptions.ContextOverflowError) or _CONTEXT.search(text):
        window = _WINDOW.search(text)
        return Fault("context", message, window=int(window[1].replace(",", "")) if window else 0)
    if status == 404 or isinstance(error, exceptions.ModelNotFoundError):
        return Fault("model", message)
    if status in (400, 422, 501) or (status and _SCHEMA.search(text)):
        return Fault("parameter", message)
    if type(_root(error)).__name__ == "ConnectError":
        return Fault("unreachable", message)
    if status or getattr(error, "is_retryable", False) or isinstance(error, _GARBLED):
        return Fault("transient", message, wait=_retry_after(error))
    return Fault("other", message)


def _root(error: BaseException) -> BaseException:
    """The transport's error under the wrappers of the SDK and LangChain."""
    while error.__cause__ and type(error).__name__ != "ConnectError":
        error = error.__cause__
    return error


def _retry_after(error: Exception) -> float:
    value = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    try:
        return (
            float(value)
            if value[:1].isdigit()
            else parsedate_to_datetime(value).timestamp() - time()
        )
    except ValueError:
        return 0.0


def _redact(text: str, secret: str) -> str:
    """Servers echo keys in their errors, whole or with the middle starred out."""
    named = (v for k, v in os.environ.items() if k.endswith(("_KEY", "_TOKEN")) and len(v) > 7)
    for key in filter(None, (secret if len(secret) > 3 else "", *named)):
        text = text.replace(key, "[key]")
    return re.sub(r"\bsk-[\w*.-]+|(?<=://)[^/\s@]+(?=@)", "[key]", text)

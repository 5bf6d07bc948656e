"""What a provider's error means for the call that met it."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import time
from typing import Any, Literal

from langchain_core import exceptions

Kind = Literal[
    "key",
    "quota",
    "model",
    "throttled",
    "unreachable",
    "transient",
    "queued",
    "context",
    "parameter",
    "refused",
    "other",
]

_QUOTA = re.compile(
    r"insufficient[ _](quota|credit|balance|funds)|credit balance|billing_hard|spend[ _]limit"
    r"|api usage limits|key limit exceeded|quotaid\W+\w*perday"
)
_REFUSED = re.compile(r"moderation|was flagged|content[ _](filter|management|policy)")
_KEY = re.compile(r"api[ _]key[ _](not valid|invalid|expired)|unable to locate credentials")
_THROTTLED = re.compile(r"throttlingexception|too many (tokens|requests),? (please wait|per)")
_OVER_RATE = re.compile(r"request too large.*?limit:? (\d[\d,]*)")
"""One request that exceeds a limit per minute, which no waiting will let through."""
_CONTEXT = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) is too long|too many (input )?tokens"
    r"|exceeds the maximum number of tokens"
)
_WINDOW = re.compile(
    r"(?:context (?:length|size|window)(?: is| of)?(?: only)?|n_ctx\W?|tokens >|limit of|allowed)"
    r"\W{1,3}(\d[\d,]{3,})"
)
_MODEL = re.compile(r"not a valid model|model identifier is invalid")
_PARAMETER = re.compile(
    r"response_format|json_schema|\$ref|\$defs|/responses\b|not a chat model|requested parameters"
)
_UNREACHABLE = re.compile(r"ConnectError|EndpointConnectionError|ClientConnector\w*Error")
_GARBLED = (OSError, TypeError, ValueError, LookupError, AttributeError, RuntimeError)
"""What client libraries raise for a broken connection, or a body that is no completion."""
_TRANSPORT = {"TransportError", "HTTPClientError", "ClientConnectionError", "ClientPayloadError"}


@dataclass(frozen=True)
class Fault:
    kind: Kind
    message: str
    wait: float = 0.0
    window: int = 0


def classify(error: Exception, secrets: Iterable[str] = ()) -> Fault:
    """Read an error from any LangChain chat model. The message is safe to store and show."""
    chain = list(_causes(error))
    body = next(filter(None, map(_body, chain)), None)
    status = next(filter(None, map(_status, chain)), 0)
    said = " ".join((_detail(body) or str(error)).split()) or type(error).__name__
    message = (f"HTTP {status}: " if status else "") + redact(said, secrets)[:300]
    text = f"{said} {error} {body or ''}".lower()  # only the body has the code
    classes = {base.__name__ for each in chain for base in type(each).__mro__}
    if status != 429 and status < 500 and _REFUSED.search(said.lower()):
        return Fault("refused", message)
    if status == 402 or _QUOTA.search(text):
        return Fault("quota", message)
    if status in (401, 403) or "ModelAuthenticationError" in classes or _KEY.search(text):
        return Fault("key", message)
    if limit := _OVER_RATE.search(text):
        return Fault("context", message, window=int(limit[1].replace(",", "")))
    if status == 429 or "ModelRateLimitError" in classes or _THROTTLED.search(text):
        return Fault("throttled", message, wait=_retry_after(chain, text))
    if status == 413 or "ContextOverflowError" in classes or _CONTEXT.search(text):
        window = _WINDOW.search(text)
        return Fault("context", message, window=int(window[1].replace(",", "")) if window else 0)
    if status and _PARAMETER.search(said.lower()):
        return Fault("parameter", message)
    if status == 404 or "ModelNotFoundError" in classes or _MODEL.search(text):
        return Fault("model", message)
    if status in (400, 422, 501):
        return Fault("parameter", message)
    if any(map(_UNREACHABLE.fullmatch, classes)) or "failed to connect to ollama" in text:
        return Fault("unreachable", message)
    if isinstance(error, exceptions.ModelRefusalError):
        return Fault("refused", message)
    is_passing = getattr(error, "is_retryable", False) or classes & _TRANSPORT
    if status or is_passing or isinstance(error, _GARBLED):
        return Fault("transient", message, wait=_retry_after(chain, text))
    return Fault("other", message)


def _causes(error: BaseException | None) -> Iterator[Any]:
    """An error, then those of the SDK and the transport that it wraps."""
    while error:
        yield error
        error = error.__cause__


def _body(error: Any) -> object:
    response = getattr(error, "response", None)
    if isinstance(response, dict):  # boto3
        return response.get("Error")
    in_200 = [arg for arg in error.args[:1] if isinstance(arg, dict)]
    held = [getattr(error, name, None) for name in ("body", "details", "error")]
    return next((each for each in (*held, *in_200) if isinstance(each, str | list | dict)), None)


def _status(error: Any) -> int:
    response, body = getattr(error, "response", None), _body(error)
    found = [getattr(error, "status_code", None), getattr(error, "code", None)]
    if isinstance(response, dict):
        found.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    if isinstance(body, dict):  # an error in a reply of status 200
        found.append(body.get("code"))
    found += map(int, re.findall(r"\(code: (\d{3})\)$", str(error)))
    return next((code for code in found if isinstance(code, int) and 400 <= code < 600), 0)


def _detail(body: object) -> str:
    """The words in an error's body, however the server nests them."""
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            return _detail(json.loads(body)) or body
        return body
    if isinstance(body, list):
        return "; ".join(filter(None, map(_detail, body)))
    if not isinstance(body, dict):
        return ""
    parts = [body.get(name) for name in ("message", "Message", "msg", "error", "detail")]
    if isinstance(metadata := body.get("metadata"), dict):
        parts.append(metadata.get("raw"))  # OpenRouter keeps the provider's own error here
    return ": ".join(dict.fromkeys(filter(None, map(_detail, parts))))


def _retry_after(chain: list[Any], text: str) -> float:
    if delay := re.search(r"retrydelay\W+(\d+(?:\.\d+)?)s", text):  # Gemini says it in the body
        return float(delay[1])
    holders = [holder for each in chain for holder in (each, getattr(each, "response", None))]
    headers = (getattr(holder, "headers", None) or {} for holder in holders)
    value = next(filter(None, (each.get("retry-after") for each in headers)), "")
    try:
        if value[:1].isdigit():
            return float(value)
        return parsedate_to_datetime(value).timestamp() - time()
    except ValueError:
        return 0.0


def redact(text: str, secrets: Iterable[str]) -> str:
    """Servers echo keys in their errors, whole or with the middle starred out."""
    named = (v for k, v in os.environ.items() if k.endswith(("_KEY", "_TOKEN")) and len(v) > 7)
    for key in (*(secret for secret in secrets if len(secret) > 4), *named):
        text = text.replace(key, "[key]")
    return re.sub(r"\bsk-[\w*.-]+|(?<=://)[^/\s@]+(?=@)", "[key]", text)

"""A chat model's reply, read the same way whichever provider gave it."""

from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage

from sounding.models.window import tokens

_REASONS = ("normalized_finish_reason", "finish_reason", "stop_reason", "stopReason", "done_reason")
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
_REFUSED = {"refusal", "content_filter", "content_filtered", "guardrail_intervened", "safety"}
_CACHE_WRITES = ("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    refusal: str
    """Why the model or the provider's filter declined to answer."""
    has_reasoned: bool
    input_tokens: int
    """0, like the other counts, when the server does not say."""
    output_tokens: int
    cache_read: int
    cache_write: int


def read_completion(reply: AIMessage) -> Completion:
    metadata = reply.response_metadata
    usage: dict[str, Any] = dict(reply.usage_metadata or {})
    read, written = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
    # Some servers count thinking in the total alone.
    hidden = max(usage.get("total_tokens", 0) - read - written, 0) if read else 0
    cache = usage.get("input_token_details") or {}
    text = str(reply.text).encode("utf-8", "replace").decode("utf-8")
    reasons = {str(metadata.get(name)).lower() for name in _REASONS}
    reasons.add(str((metadata.get("incomplete_details") or {}).get("reason")))
    cut_off = bool(reasons & _CUT_OFF)
    is_mostly_unseen = written + hidden > 2 * tokens(text) + 100
    return Completion(
        text=text,
        cut_off=cut_off,
        refusal=_read_refusal(reply) or min(reasons & _REFUSED, default=""),
        has_reasoned=is_mostly_unseen or "<think>" in text or (cut_off and not text.strip()),
        input_tokens=read,
        output_tokens=written + hidden,
        cache_read=cache.get("cache_read") or 0,
        cache_write=sum(cache.get(name) or 0 for name in _CACHE_WRITES),
    )


def _read_refusal(reply: AIMessage) -> str:
    blocks = [block for block in reply.content if isinstance(block, dict)]
    said = [reply.additional_kwargs.get("refusal"), *(block.get("refusal") for block in blocks)]
    said.append((reply.response_metadata.get("prompt_feedback") or {}).get("block_reason"))
    words = next(filter(None, said), "")
    return " ".join(str(getattr(words, "value", words)).split())[:200]

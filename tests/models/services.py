"""Each provider's wire format in front of the scripted model, on loopback.

The formats follow the providers' API references and the types in their Python packages.
"""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.scripted import KEY, Model

RECIPES = {
    "openai": ("openai:gpt-5.5", {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "{}/v1"}),
    "azure": ("azure_openai:gpt-5.5", {"AZURE_OPENAI_API_KEY": KEY, "AZURE_OPENAI_ENDPOINT": "{}"}),
    "anthropic": (
        "anthropic:claude-sonnet-5",
        {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": "{}"},
    ),
    "google": (
        "google_genai:gemini-3.1-pro-preview",
        {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": "{}"},
    ),
    "openrouter": (
        "openrouter:anthropic/claude-sonnet-5",
        {"OPENROUTER_API_KEY": KEY, "OPENROUTER_API_BASE": "{}/v1"},
    ),
    "bedrock": (
        "bedrock:global.anthropic.claude-sonnet-5",
        {
            "AWS_ACCESS_KEY_ID": "scripted",
            "AWS_SECRET_ACCESS_KEY": KEY,
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": "{}",
            "AWS_EC2_METADATA_DISABLED": "true",
        },
    ),
    "ollama": ("ollama:qwen3:32b", {"OLLAMA_HOST": "{}"}),
}
"""A model's name and the environment for it, where {} is the mock's address."""


def _text(content):
    if isinstance(content, dict):
        return _text(content.get("content") or content["parts"])
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _chat(wire):
    def write(text, ending, read, written):
        message = {"role": "assistant", "content": text}
        if ending == "refusal":
            message, ending = {"role": "assistant", "content": None, "refusal": text}, "stop"
        return {
            **{"id": "1", "object": "chat.completion", "created": 0, "model": wire["model"]},
            "system_fingerprint": None,
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {
                "prompt_tokens": read,
                "completion_tokens": written,
                "total_tokens": read + written,
            },
        }

    schema = wire.get("response_format", {}).get("json_schema", {}).get("schema")
    return wire["messages"], schema, wire.get("max_tokens") or wire["max_completion_tokens"], write


def _responses(wire):
    def write(text, ending, read, written):
        part = {"type": "output_text", "text": text, "annotations": []}
        part = {"type": "refusal", "refusal": text} if ending == "refusal" else part
        message = {"type": "message", "id": "m", "role": "assistant", "content": [part]}
        return {
            **{"id": "1", "object": "response", "created_at": 0, "model": wire["model"]},
            "status": "incomplete" if ending == "length" else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if ending == "length" else None,
            "output": [message],
            "usage": {
                "input_tokens": read,
                "output_tokens": written,
                "total_tokens": read + written,
            },
        }

    schema = wire.get("text", {}).get("format", {}).get("schema")
    return wire["input"], schema, wire["max_output_tokens"], write


def _anthropic(wire):
    def write(text, ending, read, written):
        return {
            **{"id": "1", "type": "message", "role": "assistant", "model": wire["model"]},
            "content": [{"type": "text", "text": text}],
            "stop_reason": {"stop": "end_turn", "length": "max_tokens"}.get(ending, ending),
            "usage": {"input_tokens": read, "output_tokens": written},
        }

    schema = wire.get("output_config", {}).get("format", {}).get("schema")
    return [wire["system"], *wire["messages"]], schema, wire["max_tokens"], write


def _google(wire):
    def write(text, ending, read, written):
        reason = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[ending]
        content = {"role": "model", "parts": [{"text": text}]}
        counts = {"promptTokenCount": read, "candidatesTokenCount": written}
        return {
            "candidates": [{"content": content, "finishReason": reason}],
            "usageMetadata": {**counts, "totalTokenCount": read + written},
        }

    config = wire["generationConfig"]
    messages = [wire["systemInstruction"], *wire["contents"]]
    return messages, config.get("responseJsonSchema"), config["maxOutputTokens"], write


def _bedrock(wire):
    def write(text, ending, read, written):
        reasons = {"stop": "end_turn", "length": "max_tokens", "refusal": "content_filtered"}
        return {
            "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
            "stopReason": reasons[ending],
            "usage": {"inputTokens": read, "outputTokens": written, "totalTokens": read + written},
            "metrics": {"latencyMs": 1},
        }

    format_ = wire.get("outputConfig", {}).get("textFormat")
    schema = format_ and json.loads(format_["structure"]["jsonSchema"]["schema"])
    return [wire["system"], *wire["messages"]], schema, wire["inferenceConfig"]["maxTokens"], write


def _ollama(wire):
    def write(text, ending, read, written):
        return {
            **{"model": wire["model"], "message": {"role": "assistant", "content": text}},
            **{"done": True, "done_reason": ending},
            **{"prompt_eval_count": read, "eval_count": written},
        }

    return wire["messages"], wire.get("format"), wire["options"]["num_predict"], write


_APIS = {
    "/chat/completions": _chat,
    "/responses": _responses,
    "/v1/messages": _anthropic,
    ":generateContent": _google,
    "/converse": _bedrock,
    "/api/chat": _ollama,
}


class Service(Model):
    """A call's body also holds its `path`, its `headers` and the request as it came, `wire`."""

    def __init__(self, url):
        super().__init__(url)
        self.edit = lambda call, reply: None
        """May change a successful reply, in the provider's own format."""
        self.parameters = ""
        """What Ollama's /api/show says of the model."""

    def serve(self, path, headers, wire):
        if path == "/api/show":
            return 200, {}, json.dumps({"parameters": self.parameters}).encode()
        read = next(api for ending, api in _APIS.items() if path.endswith(ending))
        messages, schema, limit, write = read(wire)
        body = {"messages": [{"content": _text(each)} for each in messages], "max_tokens": limit}
        if schema:
            body["response_format"] = {"json_schema": {"schema": schema}}
        call, reply = self.answer({**body, "path": path, "headers": headers, "wire": wire})
        if reply.body is not None:
            return reply.status, reply.headers, reply.body
        written = write(reply.text, reply.finish_reason, call.input_tokens, call.output_tokens)
        self.edit(call, written)
        return 200, {}, json.dumps(written).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        wire = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        status, headers, data = self.server.service.serve(path, self.headers, wire)
        with suppress(ConnectionError):  # a client that has timed out
            self.send_response(status)
            usual = {"Content-Type": "application/json", "Content-Length": len(data)}
            for name, value in (usual | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def service_of(provider, monkeypatch):
    """A mock of the provider, with the environment set as its recipe says."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.service = Service(f"http://127.0.0.1:{server.server_port}")
    name, environment = RECIPES[provider]
    for variable, value in {**environment, "SOUNDING_MODEL": name}.items():
        monkeypatch.setenv(variable, value.format(server.service.url))
    monkeypatch.setattr("sounding.models.retries.FIRST_WAIT", 0.001)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server.service
    finally:
        server.shutdown()
        server.server_close()

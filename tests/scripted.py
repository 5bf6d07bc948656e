"""A scripted model behind an OpenAI-compatible server on loopback. It tests safeguards only.

    with scripted_model() as model:
        os.environ.update(model.env)
        model.script["gate"] = lambda call: ...  # a dict, raw text, a Response or None

Each job is named after its prompt template.
"""

import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

from sounding.domain.text import sentence_spans
from sounding.tools.ranking import bm25

KEY = "sk-scripted-0123456789"


@dataclass
class Response:
    """An HTTP reply other than a plain completion. Status 0 drops the connection."""

    status: int = 200
    text: str | None = ""
    """The completion's content, or the error's message."""
    finish_reason: str = "stop"
    headers: dict = field(default_factory=dict)
    code: str = ""
    body: bytes | None = None
    """Sent as it is, in place of the JSON."""


@dataclass
class Call:
    job: str
    body: dict
    started: float = field(default_factory=time.monotonic)
    ended: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def schema(self):
        if "response_format" in self.body:
            return resolved(self.body["response_format"]["json_schema"]["schema"])
        return json.loads(self.user.rpartition("JSON schema:\n")[2])

    def elements(self, name):
        """(attributes, text) of each such element in the prompt."""
        found = re.findall(rf"<{name}( [^>\n]*)?>\n(.*?)\n</{name}>", self.user, re.DOTALL)
        return [(dict(re.findall(r'(\w+)="([^"]*)"', pairs)), text) for pairs, text in found]

    @property
    def passages(self):
        return {a["label"]: text for a, text in self.elements("passage") if "label" in a}

    @property
    def findings(self):
        """The verified claims that the Writer may cite, by label."""
        found = re.findall(r"\[(F\d+)\] (.*?)(?= \[F\d+\] | \| |$)", self.user, re.MULTILINE)
        return dict(found)

    @property
    def claims(self):
        """The sentences that the Verifier is to judge or repair, by label."""
        return {a["label"]: text for a, text in self.elements("claim")}

    @property
    def question(self):
        return self.elements("question")[0][1]

    @property
    def assignment(self):
        """The unit's id and title."""
        return re.findall(r"(?m)^(\S+) (.*)\n(?:  Scope: |<block )", self.user)[-1]

    @property
    def sources(self):
        """The names of what can be searched."""
        listed = re.search(r"(?m)(?:^- [\w-]+: .*\n)+", self.user.rpartition("</question>")[2])
        return re.findall(r"(?m)^- ([\w-]+):", listed[0] if listed else "")

    def keys(self, name):
        return list(self.schema["properties"][name]["properties"])

    def default(self):
        return DEFAULTS.get(self.job, lambda call: filled(call.schema))(self)


def resolved(schema):
    """The schema with its definitions written out where they are used."""

    def write_out(node):
        if "$ref" in node:
            return write_out(schema["$defs"][node["$ref"].removeprefix("#/$defs/")])
        parts = {name: write_out(v) if isinstance(v, dict) else v for name, v in node.items()}
        return {name: part for name, part in parts.items() if name != "$defs"}

    return write_out(schema)


def filled(schema):
    """The emptiest value that a schema allows."""
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: filled(each) for name, each in schema["properties"].items()}
    return {"array": [], "string": "", "boolean": False}.get(schema["type"], 0)


def line(text, *cites, kind="fact"):
    return {"cites": list(cites), "kind": kind, "text": text}


def block(kind, *rows, caption="", header=()):
    return {"kind": kind, "caption": caption, "header": list(header), "rows": list(map(list, rows))}


def paragraph(*lines):
    return block("paragraph", lines)


def action(do, target, words=""):
    return {"do": do, "target": target, "words": words}


def judgement(verdict="supported", *support, refers_back=False):
    reason = "" if verdict == "supported" else "It goes too far."
    return {"support": support, "reason": reason, "verdict": verdict, "refers_back": refers_back}


def task(goal, *queries, tool="docs", after=()):
    return {"goal": goal, "tool": tool, "queries": list(queries), "after": list(after)}


def plan(*expand, prune=(), rewire=(), stop=False):
    operations = {"prune": list(prune), "expand": list(expand), "rewire": list(rewire)}
    return {"assessment": "", **operations, "stop": stop}


def unit(title, entities=(), role="research"):
    questions = [f"What is known about {title}?"]
    fields = {"scope": title, "questions": questions, "entities": list(entities), "leads": []}
    return {"title": title, "role": role, **fields}


def outline(*titles, syntheses=()):
    units = [*map(unit, titles), *(unit(title, role="synthesis") for title in syntheses)]
    return {"design": "", "sections": [{"title": u["title"], "units": [u]} for u in units]}


def sentences(text):
    spans = (part[a:b] for part in text.split("\n") for a, b in sentence_spans(part))
    return [sentence for sentence in spans if sentence[-1] in ".。" and len(sentence) > 12]


def _planner(call):
    words = [word for word in re.findall(r"\w+", call.question) if len(word) > 3]
    turn = len(call.elements("task"))
    if not call.sources or turn > len(words):
        return plan(stop=True)
    query = " ".join((words * 2)[turn : turn + 2])
    return plan(task(f"Look into {query}", query, tool=call.sources[0]))


def _outline(call):
    names = [a.get("source", "") for a, _ in call.elements("passage")]
    names += re.findall(r"^S\d+ (.+)", call.user, re.MULTILINE)
    return outline(*list(dict.fromkeys(filter(None, names)))[:3] or ["Findings"])


def _researcher(call):
    labelled = [(a, text) for a, text in call.elements("passage")]
    scores = bm25(call.assignment[1], [f"{a.get('source')} {text}" for a, text in labelled])
    best = [each for _, each in sorted(zip(scores, labelled, strict=True), key=lambda p: -p[0])][:1]
    lines = [line(sentence, a["label"]) for a, text in best for sentence in sentences(text)[:4]]
    return {"blocks": [paragraph(*lines)] if lines else [], "unanswered": [], "conflicts": []}


def _writer(call):
    label, text = next(iter(call.findings.items()))
    summary = [paragraph(line(text, label))]
    units = dict.fromkeys(call.keys("units"), summary)
    return {**filled(call.schema), "units": units, "title": "A scripted report", "summary": summary}


DEFAULTS = {
    "router": lambda call: {**filled(call.schema), "topic": call.question[:80]},
    "planner": _planner,
    "search_plan": lambda call: {"queries": [{"source": call.sources[0], "text": call.question}]},
    "search_select": lambda call: {
        "keep": list(call.passages),
        "summary": f"{len(call.passages)} passages bear on it.",
        "covered": True,
        "next_queries": [],
    },
    "spec_writer": _outline,
    "spec_judge": _outline,
    "spec_reviser": lambda call: {**filled(call.schema), "outline": _outline(call)},
    "rubrics": lambda call: {"criteria": ["It gives figures with their dates."]},
    "researcher_plan": lambda call: {**filled(call.schema), "keep": list(call.passages)},
    "researcher": _researcher,
    "writer": _writer,
}


@cache
def _openings():
    """The start of each template's first message, by which a request is recognised."""
    texts = {f.name[:-6]: f.read_text("utf-8") for f in _templates()}
    return {name: re.split(r"[{\n]", t.split("\n", 1)[1])[0] for name, t in texts.items()}


def _templates():
    every = files("sounding.prompts").iterdir()
    return [f for f in every if f.name.endswith(".jinja") and not f.name.startswith("_")]


class Model:
    def __init__(self, url):
        self.url = url
        self.script = {}
        """Job, or "*" for every job, to a function of the call."""
        self.calls = []
        self.env = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": KEY, "SOUNDING_MODEL": "scripted"}

    def of(self, job):
        return [call for call in self.calls if call.job == job]

    def answer(self, body):
        opening = body["messages"][0]["content"]
        job = next((name for name, text in _openings().items() if opening.startswith(text)), "")
        call = Call(job, body)
        self.calls.append(call)
        replies = (self.script[name](call) for name in ("*", job) if name in self.script)
        reply = next((each for each in replies if each is not None), None)
        reply = call.default() if reply is None else reply
        if not isinstance(reply, Response):
            text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
            reply = Response(text=text)
        if reply.status == 200:
            call.input_tokens = len(call.prompt) // 4
            call.output_tokens = len(reply.text or "") // 4
        call.ended = time.monotonic()
        return call, reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call, reply = self.server.model.answer(body)
        if not reply.status:
            self.close_connection = True
            return
        message = {"role": "assistant", "content": reply.text}
        completion = {
            "id": "scripted",
            "object": "chat.completion",
            "created": 0,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
            "usage": {
                "prompt_tokens": call.input_tokens,
                "completion_tokens": call.output_tokens,
                "total_tokens": call.input_tokens + call.output_tokens,
            },
        }
        error = {"error": {"message": reply.text, "code": reply.code}}
        data = json.dumps(completion if reply.status == 200 else error).encode()
        data = data if reply.body is None else reply.body
        self.send_response(reply.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data), **reply.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with suppress(ConnectionError):  # a killed client
            super().handle()

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    daemon_threads = True


@contextmanager
def scripted_model():
    server = _Server(("127.0.0.1", 0), _Handler)
    server.model = Model(f"http://127.0.0.1:{server.server_port}/v1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server.model
    finally:
        server.shutdown()
        server.server_close()

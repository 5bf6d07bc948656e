"""What a run sent out of the machine."""

from collections import Counter
from typing import Any

from sounding.api.audit.record import RunRecord
from sounding.domain.documents import Document
from sounding.domain.policy import urls_in
from sounding.models.choice import LOCAL
from sounding.researching.outgoing import PRIVACY
from sounding.tools.library import DOCS, LINKS


def list_sent(record: RunRecord) -> list[dict[str, Any]]:
    """Every query and address, failed ones too, and then the prompts to each model's server."""
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    prompts = Counter[str]()
    for call in sorted(record.calls.values(), key=lambda call: (call.path, call.elapsed)):
        request, reply = record.payloads.get(call.request), record.reply_to(call)
        if not isinstance(request, dict):
            continue
        row = {"path": call.path, "to": call.actor, "pages": [], "error": call.error}
        if "messages" in request:
            settings = record.run.settings
            chosen = settings.model_dump()["models"].get(call.actor, settings.model or "")
            prompts[reply.get("model", chosen)] += call.spent.calls * _is_remote(chosen)
        elif call.actor == PRIVACY and reply.get("sent"):  # stands if the run was killed
            cleared = {"to": request["to"], "text": reply["sent"], "error": "no reply is recorded"}
            rows.setdefault((call.path, reply["sent"]), row | cleared)
        elif call.actor == "titles":
            rows |= {(call.path, url): row | {"to": LINKS, "text": url} for url in request["links"]}
        elif "query" in request and call.actor not in (DOCS, "calculation"):
            to, text = reply.get("provider") or call.actor, request["query"]
            pages = [page for page in _pages(record, reply) if page != text]
            rows[call.path, text] = row | {"to": to, "text": text, "pages": pages}
            if call.error_kind == "budget" and not call.spent.searches:
                del rows[call.path, text]
    models = (
        {"path": "", "to": model, "text": "", "prompts": count, "pages": [], "error": ""}
        for model, count in prompts.items()
        if count
    )
    return [*rows.values(), *models]


def _is_remote(model: str) -> bool:
    return model != LOCAL and not model.lower().endswith(".gguf")


def _pages(record: RunRecord, reply: dict[str, Any]) -> list[str]:
    """The results that were read, or could not be."""
    keys = [match["document"] for match in reply.get("matches", ())]
    uris = [record.load(Document, key).uri for key in keys if key in record.payloads]
    uris += [problem["subject"] for problem in reply.get("problems", ())]
    return [uri for uri in dict.fromkeys(uris) if urls_in(uri)]

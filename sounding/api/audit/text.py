"""An audit as an outline for the terminal: pairs of a depth and a line."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Row = Mapping[str, Any]
Lines = Iterator[tuple[int, str]]


def account_lines(account: Row) -> Lines:
    yield 0, f"Run {account['run_id']}: {account['status']}, started {account['started'][:19]}"
    yield 1, f"Question: {account['question']}"
    if account["parent"]:
        verb = {"revision": "Revises", "answer": "Answers from"}.get(account["kind"], "Follows up")
        yield 1, f"{verb} run {account['parent']}: {account['asked_of_parent']}"
    if account["imported"]:
        yield 1, "Imported from a file"
    yield from ((1, f"Damaged: {fault}") for fault in account["damage"])
    account = {
        **account,
        "roadmaps": list(_changes(account["roadmaps"])),
        "calls": [c for c in account["calls"] if c["failed_attempts"] and not c["error"]],
    }
    for key, (title, show) in _TOPICS.items():
        if account[key]:
            yield from ((0, ""), (0, title))
            for row in account[key]:
                yield from show(row)
    yield from ((0, ""), (0, "Tokens per role"))
    for role, used in {**account["roles"], "total": account["usage"]}.items():
        tokens = f"{used['input_tokens']:,} in, {used['output_tokens']:,} out"
        parts = [
            f"{_count(used['calls'], 'call')}, {tokens}"
            if used["calls"] or role == "total"
            else "",
            _count(used["searches"], "search", "es") if used["searches"] else "",
            f"${used['cost']:.4f}" if used["cost"] else "",
            *used.get("models", ()),
        ]
        yield 1, f"{role}: {_joined(*parts)}"


def trail_lines(trail: Row) -> Lines:
    claim = trail["claim"]
    fate = f"removed: {claim['why']}" if claim["fate"] == "removed" else claim["fate"]
    yield 0, f"Claim {claim['id']}: {claim['text']}"
    yield 1, _joined(fate, claim["section"] and f"in section {claim['section']}")
    yield from ((1, f"Damaged: {fault}") for fault in trail["damage"])
    if not trail["verdicts"]:
        yield 1, f"Verdict: {claim['verdict']}, taken from the source word for word"
    for row in trail["verdicts"]:
        yield 1, _joined(f"Verdict: {row['verdict']}", row["judge"] and f"judge {row['judge']}")
        if row["fault"]:
            yield 2, f"first written as “{row['first_text']}”, which failed: {row['fault']}"
    yield from ((1, f"Arithmetic: {expression}") for expression in claim["arithmetic"])
    yield from ((1, f"Rests on {each['id']}: {each['text']}") for each in trail["premises"])
    for passage in trail["evidence"]:
        yield from _passage(passage)


def transcript_lines(transcripts: Row) -> Lines:
    yield from ((0, f"Damaged: {fault}") for fault in transcripts["damage"])
    for call in transcripts["calls"]:
        yield 0, _joined(f"Call {call['key']}: {call['actor']} at {call['path']}", call["error"])
        for number, attempt in enumerate(call["attempts"], 1):
            yield 1, _joined(f"Attempt {number}", attempt["error"])
            for role, text in (*attempt["messages"], ("reply", attempt["reply"] or "")):
                yield 2, f"{role}:"
                yield from ((3, line) for line in text.splitlines())
        if not call["attempts"]:
            for part in ("request", "reply"):
                yield 1, f"{part}: {json.dumps(call[part], ensure_ascii=False)}"


def _passage(row: Row) -> Lines:
    source, query, task, decision = row["source"], row["query"], row["task"], row["decision"]
    span = f"Passage {row['id']}, characters {row['start']}-{row['end']}"
    yield 0, ""
    yield 0, _joined(span, row["locator"], row["input_of"] and f"an input of {row['input_of']}")
    yield from ((2, f"> {line}") for line in row["quote"].splitlines() if line.strip())
    yield 1, f"Source: {_joined(source['title'], source['uri'], source['published'])}"
    if row["beside"]:
        yield 1, f"Reached by reading on from {', from '.join(row['beside'])}"
    if row["inherited_from"]:
        yield 1, f"Inherited from run {row['inherited_from']}"
    if query:
        sent = f" to {query['tool']} at {query['path']}" if "path" in query else ""
        yield 1, f"Query: “{query['query']}”{sent}"
    if task:
        yield 1, f"Task {task['id']}: {task['goal']}"
        yield 1, _joined(f"Decision at {decision['path']}: {decision['what']}", decision["reason"])
        for verdict in decision["gate"]:
            yield from ((2, f"Gate: {line}") for _, line in _gate(verdict))
    elif not row["inherited_from"]:
        yield 1, f"Kept at {row['kept_at']}"


def _joined(*parts: object) -> str:
    return "; ".join(str(part) for part in parts if part)


def _count(number: int, noun: str, plural: str = "s") -> str:
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def _changes(versions: list[Row]) -> Iterator[Row]:
    """Each version of the roadmap with only the tasks that differ from the one before."""
    before: list[Row] = []
    for version in versions:
        yield {**version, "roadmap": [task for task in version["roadmap"] if task not in before]}
        before = version["roadmap"]


def _roadmap(row: Row) -> Lines:
    operations = row["operations"]
    yield 1, _joined(row["path"], operations["assessment"], operations["stop"] and "stop")
    for task in row["roadmap"]:
        after = task["after"] and f"after {', '.join(task['after'])}"
        yield 2, _joined(f"{task['id']} {task['state']}: {task['goal']}", task["tool"], after)
    yield from ((2, f"pruned {each['task']}: {each['why']}") for each in operations["prune"])
    yield from ((2, f"refused: {why}") for why in row["refused"])


def _gate(row: Row) -> Lines:
    yield 1, _joined(f"{row['task']} {row['verdict']} by {row['by']}", row["feedback"])


def _task(row: Row) -> Lines:
    head = f"{row['id']} {row['state']}: {row['goal']}"
    yield 1, _joined(head, _count(row["evidence"], "passage"), row["outcome"])


def _query(row: Row) -> Lines:
    asked = f"{row['path']}: “{row['query']}” to {row['provider'] or row['tool']}"
    yield 1, f"{asked}; {_count(len(row['results']), 'source')}"
    yield from ((2, f"refused {each['subject']}: {each['cause']}") for each in row["refused"])


def _sent(row: Row) -> Lines:
    if row.get("prompts"):
        yield 1, f"{_count(row['prompts'], 'prompt')} to the server of the model {row['to']}"
        return
    yield 1, _joined(f"{row['path']}: “{row['text']}” to {row['to']}", row["error"])
    yield from ((2, f"then {page}") for page in row["pages"])


def _held(row: Row) -> Lines:
    why = f"{row['why']}: {', '.join(row['held'])}" if row["held"] else row["why"]
    sent = f"sent as “{row['sent']}”" if row["sent"] else "not sent"
    yield 1, _joined(f"{row['path']}: “{row['query']}” to {row['tool']}", why, sent)


def _source(row: Row) -> Lines:
    use = _count(row["evidence"], "passage"), row["cited"] and "cited"
    yield 1, _joined(f"{row['id']} {row['title']}", row["uri"], row["published"], *use)


def _spec(row: Row) -> Lines:
    yield 1, _joined(row["path"], row.get("perspective"), row.get("error"))
    for section in row["spec"]["sections"] if row["spec"] else ():
        yield 2, f"{section['id']} {section['title']}"
        yield from ((3, f"{unit['id']} {unit['title']}") for unit in section["units"])


def _findings(row: Row) -> Lines:
    yield 1, row["path"] + ("" if row.get("findings") or row.get("rulings") else ": none")
    yield from ((2, f"F{n}: {text}") for n, text in enumerate(row.get("findings", ()), 1))
    for name, ruling in row.get("rulings", {}).items():
        yield 2, f"{name} {ruling['decision']}: {ruling['reason']}"


def _review(row: Row) -> Lines:
    yield 1, f"{row['path']}: {row['answer'] or 'accepted'}"


def _rubrics(row: Row) -> Lines:
    yield 1, row["path"]
    for kind in ("persistent", "ephemeral") if row["rubrics"] else ():
        yield from ((2, f"{kind}: {text}") for text in row["rubrics"][kind])


def _amendment(row: Row) -> Lines:
    refused = row["refused"] and f"refused: {_joined(*row['refused'])}"
    yield 1, _joined(f"{row['unit']['id']}: {row['reason']}", refused)


def _conflict(row: Row) -> Lines:
    yield 1, f"{row['fact']}: {' against '.join(', '.join(side) for side in row['sides'])}"


def _directive(row: Row) -> Lines:
    target = f" to {row['target']}" if row["target"] else ""
    yield 1, f"{row['path']}: {row['kind']} {row['section']}{target}: {row['instruction']}"


def _edit(row: Row) -> Lines:
    outcome = f"refused: {row['refused']}" if row.get("refused") else "edited"
    if row.get("repeats"):
        outcome = f"dropped as repeats: {', '.join(row['repeats'])}"
    yield 1, f"{row['path']}: {row['id']} {outcome}"


def _verdict(row: Row) -> Lines:
    yield 1, f"{row['claim']} {row['verdict']}: {row['text']}"
    if row["fault"]:
        yield 2, f"at first “{row['first_text']}”: {row['fault']}"


def _claim(row: Row) -> Lines:
    yield 1, f"{row['id']} {row['verdict']}: {row['text']}"


def _gap(row: Row) -> Lines:
    yield (
        1,
        _joined(
            f"{row['what']}: {row['why']}",
            row["lost"] and "lost work",
            row["printed"] and "printed",
        ),
    )


def _file(row: Row) -> Lines:
    yield 1, f"{row['uri']}: {', '.join(row['shown'])}"


def _failure(row: Row) -> Lines:
    yield 1, _joined(f"{row['actor']} at {row['path']}: {row['error'] or 'made good'}", row["key"])
    for attempt in row["failed_attempts"]:
        reply = attempt["reply"] and f"it replied “{attempt['reply'][:200]}”"
        yield 2, _joined(attempt["error"], reply)


_TOPICS: dict[str, tuple[str, Callable[[Row], Lines]]] = {
    "roadmaps": ("Roadmap versions (what changed in each)", _roadmap),
    "gate": ("Gate verdicts", _gate),
    "tasks": ("Tasks", _task),
    "queries": ("Queries", _query),
    "sent": ("What left the machine", _sent),
    "held": ("What was held back", _held),
    "sources": ("Sources", _source),
    "files": ("Files offered to a model", _file),
    "specs": ("Spec candidates and versions", _spec),
    "findings": ("Critic findings and rulings", _findings),
    "reviews": ("Plan reviews", _review),
    "rubrics": ("Rubrics", _rubrics),
    "amendments": ("Amendments", _amendment),
    "conflicts": ("Conflicts", _conflict),
    "directives": ("Directives", _directive),
    "edits": ("Edits", _edit),
    "verdicts": ("Verdicts", _verdict),
    "claims": ("Published claims", _claim),
    "gaps": ("Gaps", _gap),
    "calls": ("Calls that took several attempts (--call KEY shows each)", _failure),
    "failed_calls": ("Failed calls", _failure),
}

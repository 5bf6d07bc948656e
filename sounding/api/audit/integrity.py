"""Rechecking a record: every hash, every span, and each part against the others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from sounding.api import stored
from sounding.api.audit.record import MALFORMED, RunRecord
from sounding.api.audit.references import references
from sounding.domain.base import Data, digest
from sounding.domain.brief import Brief
from sounding.domain.documents import Document
from sounding.domain.events import BriefWritten, CallMade, ClaimJudged, EvidenceFound
from sounding.domain.evidence import Evidence, Source
from sounding.models.budget import usage_of
from sounding.runtime.state import read_sections
from sounding.storage.record import AFTER_REPORT
from sounding.storage.upgrade import is_same_sentence


class Verification(Data):
    run_id: str
    faults: tuple[str, ...] = ()
    """Each names something that was altered or is missing."""
    payloads: int = 0
    calls: int = 0
    evidence: int = 0

    @property
    def intact(self) -> bool:
        return not self.faults


def verification_of(record: RunRecord) -> Verification:
    faults: list[str] = []
    checks = {
        "the payloads": _payloads,
        "the references": _presence,
        "the journal": _journal,
        "the calls": _calls,
        "the evidence": _evidence,
        "the header": _header,
        "the final state": _ending,
        "the report": _report,
    }
    for subject, check in checks.items():
        try:
            faults.extend(check(record))
        except MALFORMED:
            faults.append(f"{subject} cannot be checked, because part of the record is damaged")
    faults += record.damage
    return Verification(
        run_id=record.run.id,
        faults=tuple(dict.fromkeys(faults)),
        payloads=len(record.payloads),
        calls=len(record.calls),
        evidence=0 if faults else len(record.pool),
    )


def _payloads(record: RunRecord) -> Iterator[str]:
    altered = {key for key, value in record.payloads.items() if digest(value) != key}
    names: dict[str, str] = {}
    with suppress(*MALFORMED):  # `_presence` reports it
        for key, name in references(record):
            names.setdefault(key, name)
    # Source texts come first: a long list is cut short, and they matter most.
    for key in sorted(altered, key=lambda key: (not _is_document(record.payloads[key]), key)):
        yield f"{names.get(key, 'stored data')} (payload {key[:12]}) was altered"


def _is_document(payload: object) -> bool:
    return isinstance(payload, dict) and "segments" in payload


def _presence(record: RunRecord) -> Iterator[str]:
    named: set[str] = set()
    for key, name in references(record):
        if key not in record.payloads and key not in named:
            named.add(key)
            yield f"{name} (payload {key[:12]}) is missing"


def _journal(record: RunRecord) -> Iterator[str]:
    if record.calls and not record.state:
        yield "the run's checkpoints are missing"
    for later, before in zip([record.state, *record.earlier], record.earlier, strict=False):
        if later["journal"][: len(before["journal"])] != before["journal"]:
            yield "a checkpoint's journal does not continue that of the checkpoint before it"
        if before["run_id"] != later["run_id"]:
            yield "an earlier checkpoint names another run"


def _calls(record: RunRecord) -> Iterator[str]:
    for key, call in record.calls.items():
        if digest([call.path, call.request]) != key:
            yield f"the {call.actor} call at {call.path} does not match its key {key[:12]}"
        if bool(call.reply) == bool(call.error_kind):
            yield f"the {call.actor} call at {call.path} must have either a reply or an error"
    # A call that failed may be made again, so the last event is the one that counts.
    for key, event in {event.key: event for event in record.of(CallMade)}.items():
        name = f"the {event.actor} call at {event.path}"
        if not (recorded := record.calls.get(key)):
            yield f"{name} is missing from the call records"
            continue
        noted = event.model_dump()
        is_retried = not noted["reply"] and not record.report
        fields = ("path", "actor", "request", *(() if is_retried else ("reply",)))
        if differing := [each for each in fields if noted[each] != getattr(recorded, each)]:
            yield f"the record of {name} differs from the journal in its {differing[0]}"


def _evidence(record: RunRecord) -> Iterator[str]:
    documents: dict[str, tuple[Document, Source]] = {}
    for event in record.of(EvidenceFound):
        found = event.found
        if found.document not in record.payloads:
            continue
        if found.document not in documents:
            document = record.load(Document, found.document)
            documents[found.document] = document, Source.of(document)
        (document, source), cited = documents[found.document], found.evidence
        # One calculation may be made twice under different titles, and is stored once.
        spare = {"title"} if source.kind == "calculation" else set()
        if field := _differing(source, found.source, spare):
            yield f"source {found.source.uri} differs from its stored text in its {field}"
        if not 0 <= cited.start <= cited.end <= len(document.text):
            yield f"evidence {cited.id} lies outside {source.uri}"
            continue
        span = Evidence.of(found.source, document, cited.start, cited.end)
        is_first_row = span.locator.startswith(f"{cited.locator}–")  # of a range of rows
        if field := _differing(span, cited, {"inputs", "locator"} if is_first_row else {"inputs"}):
            yield f"evidence {cited.id} differs from its span of {source.uri} in its {field}"
        for id_ in cited.inputs:
            if id_ not in record.pool:
                yield f"the input {id_} of calculation {cited.id} is missing"


def _differing(one: Data, other: Data, spare: set[str]) -> str:
    return ", ".join(n for n, value in one if n not in spare and value != getattr(other, n))


def _header(record: RunRecord) -> Iterator[str]:
    run, report = record.run, record.report
    if record.state and record.state["run_id"] != run.id:
        yield "the state belongs to another run"
    briefs = [record.payloads[event.brief] for event in record.of(BriefWritten)]
    for brief in filter(None, [*briefs, record.state.get("brief")]):
        if Brief.model_validate(brief).question != run.question:
            yield "the question in the run's header differs from that in the brief"
    if report:
        stated = {"id": report.run_id, "question": report.question, "date": report.date}
        for name, value in stated.items():
            if value != getattr(run, name):
                yield f"the {name} in the run's header differs from that in the report"


def _ending(record: RunRecord) -> Iterator[str]:
    state, report = record.state, record.report
    if not report:
        if state.get("status") in stored.FINAL or state.get("markdown"):
            yield "the state is that of a finished run, but names no report"
        return
    if digest(state["report"]) not in record.payloads:
        yield "the state's report differs from that which was published"
    if state["status"] != report.status:
        yield "the state's status differs from the report's"
    if digest(markdown := state["markdown"]) not in record.payloads:
        yield "the state's Markdown differs from that which was published"
    for message in state.get("messages", ()):
        if message.id == f"report-{report.run_id}" and message.content != markdown:
            yield "the chat message differs from the report"
    for name in ("brief", "roadmap", "spec", "rubrics", "sections", "gaps", "verdicts"):
        if record.earlier and _last_working(record).get(name) != state.get(name):
            yield f"the final state's {name} differs from that of the checkpoint before it"


def _last_working(record: RunRecord) -> Mapping[str, Any]:
    return next(state for state in record.earlier if not state.get("report"))


def _report(record: RunRecord) -> Iterator[str]:
    if not (report := record.report):
        return
    calls = [call for call in record.calls.values() if call.path != AFTER_REPORT]
    if report.usage != usage_of(call.spent for call in calls):
        yield "the report's usage differs from the sum of the call records"
    pool = record.pool
    for cited in report.evidence:
        if not (found := pool.get(cited.id)) or found.evidence != cited:
            yield f"the report's evidence {cited.id} is not what the journal holds"
            continue
        text, around = record.payloads[found.document]["text"], report.context[cited.id]
        is_before = text.endswith(around.before, 0, cited.start)
        if not is_before or not text.startswith(around.after, cited.end):
            yield f"the report's context of {cited.id} is not the source's text"
    known = {found.source for found in pool.values()}
    for source in report.sources:
        if source not in known:
            yield f"the report's source {source.uri} is not what the journal holds"
    sections = read_sections(record.state).values()
    verified = {claim for section in sections for claim in section.claims if claim.checked}
    verdicts: dict[str, list[ClaimJudged]] = defaultdict(list)
    for event in record.of(ClaimJudged):
        verdicts[event.claim].append(event)
    listed = {cited.id for cited in report.evidence}
    for _, claim in report.claims():
        if claim not in verified:
            yield f"the report's claim {claim.id} is not in any verified section"
        if not claim.evidence or not listed.issuperset(claim.evidence):
            yield f"the report lacks the evidence of claim {claim.id}"
        is_passed = any(
            (each.verdict, each.evidence) == (claim.verdict, claim.evidence)
            and is_same_sentence(report, each.text, claim.text)
            for each in verdicts[claim.id]
        )
        if not is_passed and (claim.kind != "quote" or verdicts[claim.id]):
            yield f"the report's claim {claim.id} is not what the Verifier passed"

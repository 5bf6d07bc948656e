"""report.json: the report itself, with its claims also as a flat list."""

import json

from sounding.domain.citations import Bibliography
from sounding.domain.report import Report
from sounding.publish.privacy import redact


def to_json(report: Report) -> str:
    report = redact(report)
    numbers = Bibliography(report).numbers
    record = report.model_dump()
    for source in record["sources"]:
        source["number"] = numbers.get(source["id"])
    record["claims"] = [
        {
            "id": claim.id,
            "section": section.id,
            "text": claim.text,
            "verdict": claim.verdict,
            "evidence": claim.evidence,
            "premises": claim.premises,
        }
        for section, claim in report.claims()
    ]
    return json.dumps(record, ensure_ascii=False, indent=2) + "\n"

import json

import pytest
from jsonschema import Draft202012Validator

from sounding.models.judge import Judgements, claim_labels
from sounding.models.schema import labels, strict_schema, with_references
from sounding.nodes.editors import Edit
from sounding.nodes.researcher import UnitDraft
from sounding.nodes.router import Reading
from sounding.nodes.writer import Framing
from sounding.researching.judging import Repairs
from tests.scripted import filled, resolved

CHOICES = {"labels": labels(30), "claims": claim_labels(16), "blocks": ["S1.1-b1"]}


@pytest.mark.parametrize("reply", [Judgements, Repairs, UnitDraft, Framing, Edit, Reading])
def test_references_change_nothing_but_the_length(reply):
    schema = strict_schema(reply, CHOICES)
    short = with_references(schema)
    assert json.dumps(resolved(short)) == json.dumps(schema)
    assert len(json.dumps(short)) <= len(json.dumps(schema))
    Draft202012Validator(short).validate(filled(schema))


def test_a_verdict_is_described_once_however_many_claims_there_are():
    assert json.dumps(with_references(strict_schema(Judgements, CHOICES))).count("partial") == 1

import json
from collections import defaultdict

import pytest
from jsonschema import Draft202012Validator

from sounding.models.judge import Judgements, claim_labels
from sounding.models.schema import labels, strict_schema, with_references
from sounding.researching.editing import Edit
from sounding.researching.judging import Repairs
from sounding.strategies.generative.question import Reading
from sounding.strategies.generative.writing import Overview, UnitDraft
from tests.scripted import filled, resolved

CHOICES = defaultdict(lambda: ["S1.1", "S2.1"], labels=labels(30), claims=claim_labels(16))


@pytest.mark.parametrize("reply", [Judgements, Repairs, UnitDraft, Overview, Edit, Reading])
def test_references_change_nothing_but_the_length(reply):
    schema = strict_schema(reply, CHOICES)
    short = with_references(schema)
    assert json.dumps(resolved(short)) == json.dumps(schema)
    assert len(json.dumps(short)) <= len(json.dumps(schema))
    Draft202012Validator(short).validate(filled(schema))


def test_a_verdict_is_described_once_however_many_claims_there_are():
    assert json.dumps(with_references(strict_schema(Judgements, CHOICES))).count("partial") == 1

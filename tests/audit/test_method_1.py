"""method_1.json is a quick run of the scripted model under method 1. Its Writer failed.

Never make it again: a change that fails here makes users pay again for the runs that they retry.
"""

import json
from pathlib import Path

import pytest

from sounding import InputError, resume
from sounding.domain.run import METHOD
from tests.audit.runs import entries, rewrite

FILE = Path(__file__).with_name("method_1.json")
MARKDOWN = json.loads(FILE.read_bytes())["contents"]["state"]["markdown"]


@pytest.fixture(autouse=True)
def imported(own_home, cli):
    assert cli("import", FILE).out == "surveys\n"


def make_own(**changes):
    ((key, header),) = entries("runs")
    rewrite(key, {**header, "supplied": [], **changes})


def test_its_steps_are_retraced(cli, tmp_path):
    shown = cli("replay", "surveys", "--out", tmp_path)
    assert shown.out == MARKDOWN
    assert "Another release" not in shown.err


def test_a_retry_pays_only_for_what_was_lost(model, cli):
    make_own()
    result = resume("surveys")
    assert result.status == "complete", result.error
    assert {call.job for call in model.calls} == {"writer", "verifier"}
    assert cli("audit", "surveys", "--verify").code == 0


def test_a_run_of_a_later_method_is_left_as_it_is(model):
    make_own(method=METHOD + 1)
    with pytest.raises(InputError, match="newer Sounding"):
        resume("surveys")
    assert not model.calls

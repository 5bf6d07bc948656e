import pytest
from pydantic import BaseModel

from sounding import InputError, research, resume
from sounding.storage.record import AFTER_REPORT
from tests.corpus import QUESTION
from tests.runs import in_turn


class Count(BaseModel):
    year: str
    vehicles: int


class Bridge(BaseModel):
    lorries: float
    traffic: list[Count]
    architect: str | None
    awards: list[str]


def filling(**changes):
    def reply(call):
        def citing(words):
            return [next(a["label"] for a, text in call.elements("finding") if words in text)]

        values = {
            "/lorries": ("14", citing("14")),
            "/traffic/0/year": ("2017", citing("8,000")),
            "/traffic/0/vehicles": ("8000", citing("8,000")),
        }
        values |= {f"/{k}": (v[0], citing(v[1]) if v[1] else []) for k, v in changes.items()}
        return {"values": [{"pointer": p, "value": v, "cites": c} for p, (v, c) in values.items()]}

    return reply


def test_each_value_keeps_its_citations_and_the_call_is_recorded(model, docs, cli):
    model.script["output"] = filling()
    result = research(QUESTION, docs=docs, depth="quick", output_schema=Bridge)
    traffic = [Count(year="2017", vehicles=8000)]
    assert result.data == Bridge(lorries=14, traffic=traffic, architect=None, awards=[])
    (cited,) = result.citations["/lorries"]
    assert "14%" in cited.claim.text and "14%" in cited.evidence[0].quote
    assert cited.sources[0].uri.endswith("traffic.rst")
    assert resume(result.run_id, output_schema=Bridge).data == result.data
    assert len(model.of("output")) == 1
    shown = cli("audit", result.run_id, "--verify", "--call", AFTER_REPORT)
    assert shown.code == 0 and "/traffic/0/vehicles" in shown.out


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"lorries": ("19", "14")}, "/lorries holds 19"),
        ({"lorries": ("14", "8,000")}, "/lorries holds 14"),
        ({"lorries": ("14", "")}, "/lorries must cite"),
        ({"architect": ('"A team of 40"', "14")}, "/architect holds 40"),
        ({"lorries": ("tall", "14")}, "valid number"),
        ({"awards/3": ("Best bridge", "14")}, "numbered from 0"),
        ({"colour": ("red", "14")}, "no field colour"),
    ],
)
def test_an_unsound_value_is_refused_and_the_report_stays(model, run, changes, fault):
    model.script["output"] = filling(**changes)
    result = resume("bridge", output_schema=Bridge)
    assert (result.status, result.data, result.markdown) == ("complete", None, run.markdown)
    assert fault in result.error


def test_a_repaired_reply_counts_and_the_audit_shows_both(model, run, cli):
    model.script["output"] = in_turn(filling(lorries=("19", "14")), then=filling())
    assert resume("bridge", output_schema=Bridge).data.lorries == 14
    assert "output: made good" in cli("audit", "bridge").out
    (call,) = cli("audit", "bridge", "--call", AFTER_REPORT, "--json").data["calls"]
    first, second = call["attempts"]
    assert '"19"' in first["reply"] and "holds 19" in first["error"]
    sent = [[message["content"] for message in c.body["messages"]] for c in model.of("output")]
    assert [[text for _, text in each["messages"]] for each in (first, second)] == sent


def test_a_wrong_schema_is_refused_before_anything_is_spent(model, docs):
    with pytest.raises(InputError, match="Pydantic"):
        research(QUESTION, docs=docs, output_schema={"type": "object"})
    assert not model.calls

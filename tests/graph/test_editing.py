"""The Global Editor's directives, the Local Editors' patches, and what an edit may not lose."""

import re

import pytest

from tests.corpus import CARRIED, LOAN, LORRIES, TOLLS, assert_sound, write_corpus
from tests.graph.models import directive, orders, rejecting
from tests.runs import cited, events, replay, run, said, texts, write_units
from tests.scripted import block, judgement, line, outline, paragraph

SHARE = "Of the traffic, 14% is lorries."


@pytest.fixture
def edited(model, docs):
    """A sound report whose unit "Bridge" has two paragraphs, from two sources, before the edit."""
    write_units(model, Bridge=lambda call: [paragraph(cited(call, t)) for t in (TOLLS, LORRIES)])
    model.script["verifier"] = lambda call: {  # whole passages, so that the editor sees them
        "claims": {
            claim["label"]: judgement("supported", *claim.get("cites", "").split())
            for claim, _ in call.elements("claim")
        }
    }

    def edited(order, patches=lambda call: {}):
        model.script["global_editor"] = lambda call: orders(order)
        model.script["local_editor"] = lambda call: call.default() | patches(call)
        result = run(docs)
        assert result.status == "complete"
        assert_sound(result)
        return result

    return edited


def blocks(id_, *content, place="instead"):
    return {"blocks": [{"block": id_, "place": place, "content": content}]}


def sentence(call, text, *content):
    name = re.search(rf"\[(s\d+) [^\]]*\] {re.escape(text)}", call.user)[1]
    return {"sentences": [{"sentence": name, "content": content}]}


def judged_in_the_edit(model):
    later = model.calls[model.calls.index(model.of("local_editor")[0]) :]
    return [text for call in later if call.job == "verifier" for text in call.claims.values()]


def test_an_edit_that_drops_a_source_is_refused(edited):
    result = edited(directive("S1.1", "S1.1-b2"), lambda call: blocks("S1.1-b2"))
    assert said(result, "Bridge") == [TOLLS, LORRIES]
    assert "drops the source" in events(result, "edit")[0].refused


def test_a_directive_lets_a_source_go(edited):
    result = edited(directive("S1.1", "S1.1-b2", kind="delete"), lambda call: blocks("S1.1-b2"))
    assert LORRIES not in texts(result) and "traffic.rst" not in result.markdown


def test_an_edit_that_loses_a_required_entity_is_refused(model, edited):
    spec = outline("Bridge")
    spec["sections"][0]["units"][0]["entities"] = ["lorries"]
    model.script["spec_writer"] = lambda call: spec
    result = edited(directive("S1.1", "S1.1-b2", kind="delete"), lambda call: blocks("S1.1-b2"))
    assert LORRIES in texts(result)


def test_a_retyped_sentence_keeps_its_verdict(model, edited):
    result = edited(
        directive("S1.1", "S1.1-b1"),
        lambda call: blocks("S1.1-b1", paragraph(cited(call, LOAN), cited(call, TOLLS))),
    )
    assert said(result, "Bridge") == [LOAN, TOLLS, LORRIES]
    assert judged_in_the_edit(model) == [LOAN]


def test_a_sentence_typed_twice_gets_its_own_id(edited):
    result = edited(
        directive("S1.1", "S1.1-b1"),
        lambda call: blocks("S1.1-b1", paragraph(cited(call, TOLLS), cited(call, TOLLS))),
    )
    assert said(result, "Bridge") == [TOLLS, TOLLS, LORRIES]


def test_a_correction_replaces_one_sentence(model, edited):
    result = edited(
        directive("S1.1", "S1.1-b2", kind="correct"),
        lambda call: sentence(call, LORRIES, cited(call, SHARE, LORRIES)),
    )
    assert said(result, "Bridge") == [TOLLS, SHARE] and judged_in_the_edit(model) == [SHARE]


@pytest.mark.parametrize("wrong", ["Lorries are 41% of the traffic.", "Lorries ruin the bridge."])
def test_a_correction_that_fails_leaves_the_old_sentence(model, edited, wrong):
    model.script["verifier"] = rejecting("ruin")
    result = edited(
        directive("S1.1", "S1.1-b2", kind="correct"),
        lambda call: sentence(call, LORRIES, cited(call, wrong, LORRIES)),
    )
    assert said(result, "Bridge") == [TOLLS, LORRIES]
    assert {claim.verdict for _, claim in result.report.claims()} == {"supported"}


def test_an_addition_searches_for_its_evidence(model, docs, edited):
    ferry = "The last ferry sailed in 2015."
    write_corpus(docs, {"ferry.md": f"# Ferries\n\n{ferry}\n"})
    result = edited(
        directive("S1.1", "S1.1-b2", kind="add", queries=["last ferry"]),
        lambda call: blocks("S1.1-b2", paragraph(cited(call, ferry)), place="after"),
    )
    assert ferry not in model.of("researcher")[0].user
    assert said(result, "Bridge") == [TOLLS, LORRIES, ferry] and "ferry.md" in result.markdown
    assert replay(result).markdown == result.markdown


def test_a_source_may_give_way_to_a_new_one(docs, edited):
    ferry = "The last ferry sailed in 2015."
    write_corpus(docs, {"ferry.md": f"# Ferries\n\n{ferry}\n"})
    result = edited(
        directive("S1.1", "S1.1-b2", kind="add", queries=["last ferry"]),
        lambda call: blocks("S1.1-b2", paragraph(cited(call, ferry))),
    )
    assert said(result, "Bridge") == [TOLLS, ferry]


def test_a_cell_is_corrected_in_place(model, edited):
    def table(call):
        rows = [
            [line(year, kind="link"), cited(call, "8,000", LORRIES)] for year in ("2017", "2023")
        ]
        rows[1][1]["text"] = "8,000 vehicles"
        return [block("table", *rows, header=["Year", "A day"])]

    write_units(model, Bridge=table)
    result = edited(
        directive("S1.1", "S1.1-b1", kind="correct"),
        lambda call: sentence(call, "8,000 vehicles", cited(call, "12,000", LORRIES)),
    )
    assert said(result, "Bridge") == ["2017", "8,000", "2023", "12,000"]
    assert judged_in_the_edit(model) == ["12,000"]


@pytest.mark.parametrize("still_holds", [True, False])
def test_a_sentence_whose_antecedent_is_edited_is_judged_again(model, edited, still_holds):
    leaning = "It covered most of the cost."
    write_units(
        model,
        Bridge=lambda call: [
            paragraph(cited(call, LORRIES), cited(call, TOLLS)),
            paragraph(cited(call, leaning, TOLLS, kind="analysis")),
        ],
    )

    def patches(call):
        if not still_holds:
            model.script["verifier"] = rejecting(leaning)
        return sentence(call, TOLLS, cited(call, "The state made a loan.", TOLLS))

    result = edited(directive("S1.1", "S1.1-b1"), patches)
    assert leaning in judged_in_the_edit(model)
    assert said(result, "Bridge") == [LORRIES, "The state made a loan.", *[leaning] * still_holds]


@pytest.mark.parametrize(
    ("text", "moves"), [(LORRIES, True), ("It covered most of the cost.", False)]
)
def test_blocks_move_with_their_citations_unless_they_lean_back(model, edited, text, moves):
    write_units(
        model,
        Bridge=lambda call: [
            paragraph(cited(call, TOLLS)),
            paragraph(cited(call, text, LORRIES if moves else TOLLS)),
        ],
        Traffic=lambda call: [paragraph(cited(call, CARRIED))],
    )
    result = edited(directive("S1.1", "S1.1-b2", kind="move", target="S2.1"))
    assert [s.title for s, claim in result.report.claims() if claim.text == text] == [
        "Traffic" if moves else "Bridge"
    ]

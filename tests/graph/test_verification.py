"""What the judge is shown, and what becomes of a sentence, cell, listing or heading that fails."""

import pytest

from tests.corpus import CARRIED, LOAN, LORRIES, QUESTION, TOLLS, assert_sound
from tests.graph.models import rejecting
from tests.runs import cited, events, label, quotes, run, said, section, texts, write_units
from tests.scripted import Response, block, judgement, line, paragraph

HATED = "Voters hate the loan."


@pytest.fixture
def publish(model, docs):
    """A sound report of one unit, "Bridge", whose blocks are a function of the call."""

    def publish(blocks, status="complete"):
        write_units(model, Bridge=blocks)
        result = run(docs)
        assert result.status == status
        assert_sound(result)
        return result

    return publish


def repairing(mended):
    """Repairs the claims that are keys of `mended`, with the same citations."""

    def script(call):
        claims = {
            a["label"]: line(mended.get(text, ""), *a.get("cites", "").split(), kind=a["kind"])
            for a, text in call.elements("claim")
        }
        return {"claims": claims}

    return script


def link(text):
    return line(text, kind="link")


def test_advice_that_cites_nothing_gets_no_marker_from_its_neighbours(model, publish):
    model.script["verifier"] = lambda call: {"claims": dict.fromkeys(call.claims, judgement())}
    inference, advice = "The tolls seem too low.", "Review the tolls each year."
    result = publish(
        lambda call: [
            paragraph(
                cited(call, inference, TOLLS) | {"kind": "analysis"}, line(advice, kind="analysis")
            )
        ]
    )
    assert f"{inference} [1] {advice}\n" in result.markdown


def test_a_string_in_code_is_no_quotation(model, publish):
    advice = 'Record the tolls with `log("lorry fees")`.'
    result = publish(lambda call: [paragraph(cited(call, advice, TOLLS) | {"kind": "analysis"})])
    assert advice in result.markdown and not model.of("repair")


def test_the_judge_sees_exactly_what_was_cited_and_names_the_evidence(model, publish):
    claim = "Users of the bridge will have paid for it by 2041."

    def judge(call):
        passage = next((name for name, text in call.passages.items() if "Tolls" in text), "")
        sentence = call.passages.get(passage, "").partition(" Tolls")[0].split()[-1:]
        support = [name.strip("[]") for name in sentence]
        return {"claims": dict.fromkeys(call.claims, judgement("supported", *support))}

    model.script["verifier"] = judge
    result = publish(
        lambda call: [paragraph(line(claim, label(call, TOLLS), label(call, "Divers")))]
    )
    offered, shown = model.of("researcher")[0].passages, model.of("verifier")[0].passages
    assert len(offered) > len(shown) == 2
    assert all(words in "".join(shown.values()) for words in ("1,200,000", "Tolls", "Divers"))
    assert quotes(result, *section(result, "Bridge").claims) == [TOLLS]


def test_a_wrong_figure_is_repaired_and_judged_again(model, publish):
    wrong, right = LORRIES.replace("14", "41"), "Lorries are 14% of traffic."
    model.script["repair"] = repairing({wrong: right})
    result = publish(lambda call: [paragraph(cited(call, wrong, LORRIES), cited(call, TOLLS))])
    assert "41%" in model.of("repair")[0].elements("claim")[0][0]["fault"]
    assert said(result, "Bridge") == [right, TOLLS]
    assert list(model.of("verifier")[1].claims.values())[-1] == right
    assert TOLLS not in model.of("verifier")[1].claims.values()


def test_a_repair_may_cite_other_evidence_of_the_unit(model, publish):
    model.script["repair"] = lambda call: {"claims": {"C1": cited(call, LORRIES)}}
    result = publish(lambda call: [paragraph(cited(call, LORRIES, TOLLS))])
    (claim,) = section(result, "Bridge").claims
    assert claim.verdict == "supported" and LORRIES in quotes(result, claim)[0]


def test_an_unsupported_fact_gives_way_to_its_quotation(model, publish):
    claim = "Lorries make up nearly all of the traffic on the bridge."
    model.script["verifier"] = rejecting("nearly all")
    result = publish(lambda call: [paragraph(cited(call, claim, LORRIES))])
    assert [(c.text, c.verdict) for c in section(result, "Bridge").claims] == [(LORRIES, "quoted")]


@pytest.mark.parametrize("opens_a_paragraph", [False, True])
@pytest.mark.parametrize("repair", ["none", "unchanged", "reworded"])
def test_a_sentence_that_leaned_on_a_removed_one_is_reworded_or_removed(
    model, publish, opens_a_paragraph, repair
):
    leaning = "However, it covered most of the cost."

    def blocks(call):
        first = cited(call, CARRIED), cited(call, HATED, TOLLS, kind="analysis")
        then = cited(call, leaning, TOLLS), cited(call, LORRIES)
        return (
            [paragraph(*first), paragraph(*then)]
            if opens_a_paragraph
            else [paragraph(*first, *then)]
        )

    model.script["verifier"] = rejecting("Voters")
    model.script["repair"] = repairing(
        {leaning: {"unchanged": leaning, "reworded": LOAN}.get(repair, "")}
    )
    result = publish(blocks)
    assert said(result, "Bridge") == [CARRIED, *[LOAN] * (repair == "reworded"), LORRIES]
    assert result.report.removed == (1 if repair == "reworded" else 2)
    standing = {v.claim: v.text for v in events(result, "verdict") if v.verdict != "removed"}
    assert standing == {claim.id: claim.text for _, claim in result.report.claims()}


def test_a_sentence_is_judged_again_when_what_it_leans_on_is_repaired(model, publish):
    leaning = "It covered most of the cost."
    model.script["verifier"] = rejecting("Voters")
    model.script["repair"] = repairing({HATED: "The state made a loan."})
    publish(lambda call: [paragraph(cited(call, HATED, TOLLS), cited(call, leaning, TOLLS))])
    assert {"The state made a loan.", leaning} <= {*model.of("verifier")[1].claims.values()}


def test_a_cell_is_judged_in_its_row_and_only_it_is_lost(model, publish):
    def table(call):
        def row(name, *cells):
            return [link(name), *(cited(call, cell, LORRIES) for cell in cells)]

        rows = row("Earlier", "2017", "8,000"), row("Later", "2023", "99,000")
        wrong = row("Planned", "2050", "77,000")
        return [block("table", *rows, wrong, caption="Traffic", header=["When", "Year", "A day"])]

    result = publish(table)
    (grid,) = section(result, "Bridge").blocks
    cells = [[cell.text for cell in row] for row in grid.rows]
    assert cells == [["Earlier", "2017", "8,000"], ["Later", "2023", ""]]
    judged = model.of("verifier")[0]
    assert {a["column"] for a, text in judged.elements("claim") if text == "8,000"} == {"A day"}
    assert any("Earlier" in row and "8,000" in row for _, row in judged.elements("row"))


def test_titles_headings_and_captions_are_judged(model, publish):
    def blocks(call):
        row = [link("Lorries"), cited(call, "14%", LORRIES)]
        table = block("table", row, caption="A scandal in figures", header=["Kind", "Share"])
        return [block("subheading", [link("The scandal")]), paragraph(cited(call, TOLLS)), table]

    model.script["writer"] = lambda call: {**call.default(), "title": "The Halvik scandal"}
    model.script["verifier"] = rejecting("scandal")
    result = publish(blocks)
    assert "scandal" not in result.markdown and result.report.title == QUESTION
    assert said(result, "Bridge") == [TOLLS, "Lorries", "14%"]


def test_arithmetic_must_be_right_and_over_cited_figures(publish):
    right = "Traffic grew by 4,000 vehicles a day."

    def blocks(call):
        lines = [
            "Traffic grew by 4,000 {=12000-8000} vehicles a day.",
            "Traffic grew by 5,500 {=12000-8000} vehicles a day.",
            "Traffic will reach 19,777 {=12000+7777} vehicles a day.",
            "Traffic is 12,000 {=__import__('os')} vehicles a day.",
        ]
        return [paragraph(*(cited(call, text, LORRIES, kind="analysis") for text in lines))]

    assert said(publish(blocks), "Bridge") == [right]


def test_assumed_figures_are_published_only_as_an_uncited_illustration(publish):
    def blocks(call):
        right = cited(call, "If 350 lorries pay 90 each, that is 31,500 {=350*90}.", TOLLS)
        wrong = cited(call, "If 350 lorries pay 90 each, that is 77,000 {=350*90}.", TOLLS)
        return [
            paragraph(cited(call, TOLLS), *({**x, "kind": "illustration"} for x in (right, wrong)))
        ]

    result = publish(blocks)
    _, example = section(result, "Bridge").blocks[0].sentences
    assert (example.kind, example.evidence) == ("illustration", ())
    assert "31,500" in result.markdown and "77,000" not in result.markdown


@pytest.mark.parametrize(
    ("address", "stays"),
    [
        ("http://localhost:8000/tolls", True),
        ("https://api.example.com/tolls", True),
        ("https://tolls.halvik.example/pay", False),
    ],
)
def test_example_code_may_name_only_an_address_that_leads_to_nobody(publish, address, stays):
    code = f'import httpx\nhttpx.get("{address}", timeout=45)'
    result = publish(
        lambda call: [
            paragraph(cited(call, TOLLS)),
            block("code", [cited(call, code, TOLLS)], caption="python"),
        ]
    )
    assert (f"```python\n{code}\n```" in result.markdown) == (address in result.markdown) == stays
    assert code not in texts(result)  # its figures are its own, so it is no cited claim


def test_a_unit_left_empty_falls_back_to_quotations(model, publish):
    model.script["verifier"] = rejecting("")
    result = publish(lambda call: [paragraph(line("A bridge.", "P1", kind="analysis"))])
    assert {claim.verdict for _, claim in result.report.claims()} == {"quoted"}


def test_with_no_judge_nothing_is_published_as_supported(model, publish):
    model.script["verifier"] = lambda call: Response(500, "Oops")
    result = publish(
        lambda call: [paragraph(cited(call, "Lorries are 14% of traffic.", LORRIES))], "partial"
    )
    assert {claim.verdict for _, claim in result.report.claims()} == {"quoted"}


def test_a_private_passage_is_cut_to_the_claim_if_the_judge_names_no_sentence(model, docs):
    write_units(model, Money=lambda call: [paragraph(cited(call, TOLLS))])
    result = run(docs)
    assert {tuple(quotes(result, claim)) for _, claim in result.report.claims()} == {(TOLLS,)}

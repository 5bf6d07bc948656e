from sounding.domain.report import Block, Section, Sentence
from sounding.researching.rows import standalone_texts


def say(id_, text):
    return Sentence(id=id_, text=text, kind="fact")


def test_a_finding_carries_what_it_needs_to_be_read_alone():
    cells = ((say("label", "LATAM"), say("cell", "-16.9%")),)
    prose = (say("first", "The ferry closed."), say("next", "It lost money."))
    blocks = (
        Block(id="b1", kind="table", caption="Revenue", header=("Region", "Growth"), rows=cells),
        Block(id="b2", rows=((*prose, say("lead", "A backend must refuse:")),)),
        Block(id="b3", kind="list", rows=((say("item", "A dynamic name."),),)),
    )
    texts = standalone_texts([Section(id="S1", title="", blocks=blocks)])
    assert texts["cell"] == "(Revenue; LATAM; Growth) -16.9%"
    assert texts["first"] == "The ferry closed."
    assert texts["next"] == "(The ferry closed.) It lost money."
    assert texts["item"] == "(A backend must refuse:) A dynamic name."

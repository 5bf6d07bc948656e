"""Properties of patches, mending and shortening over random reports."""

import re
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sounding.domain.citations import Bibliography
from sounding.domain.length import shortened, words
from sounding.domain.mending import antecedents, dependants, remove
from sounding.domain.patches import Patch, apply, move, refusal
from sounding.domain.report import Block, Section, Sentence
from sounding.publish import to_markdown
from tests.reports import reports

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=50)
plain_reports = reports(st.sampled_from(["A", "However, b ", "This "]))


def subset(data, values):
    return data.draw(st.lists(st.sampled_from(values), max_size=3)) if values else []


def edited(data, sections):
    at, to = (data.draw(st.integers(0, len(sections) - 1)) for _ in range(2))
    section, everywhere = sections[at], [block for each in sections for block in each.blocks]
    chosen = subset(data, [block.id for block in section.blocks])
    match data.draw(st.sampled_from(["patch", "move", "remove"])):
        case "patch":
            patches = [Patch(target=id_, blocks=subset(data, everywhere)) for id_ in chosen]
            after = apply(section, patches)
            assert after.claims or not section.claims or refusal(section, after, ())
            sections[at] = after
        case "move" if at != to:
            before = {*section.evidence, *sections[to].evidence}
            sections[at], sections[to] = move(section, sections[to], chosen)
            assert {*sections[at].evidence, *sections[to].evidence} == before
        case "remove":
            gone = {claim.id for claim in subset(data, section.claims)}
            sections[at] = section.model_copy(update={"blocks": remove(section.blocks, gone)})


@seeded
@given(plain_reports, st.data())
def test_citations_hold_after_any_edits(report, data):
    sections = list(report.sections)
    for _ in range(5 * bool(sections)):
        edited(data, sections)
    report = report.model_copy(update={"sections": tuple(sections)})
    markdown, references = to_markdown(report), Bibliography(report).references
    entries = re.findall(r"(?m)^\[(\d+)\] ", markdown)
    markers = re.findall(r"(?<=[^\\\n])\[(\d+)[],]", markdown)
    assert entries == [str(number) for number in range(1, len(references) + 1)]
    assert set(markers) == set(entries)
    assert len({reference.source.id for reference in references}) == len(references)


def text(*blocks):
    """Verified blocks, each a kind and its rows. A sentence is its own id, and a block b1, b2…"""
    made = []
    for number, (kind, *rows) in enumerate(blocks, 1):
        rows = [
            [
                Sentence(id=s, text=s, kind="link" if s[-1] == ":" else "fact", checked=True)
                for s in r
            ]
            for r in ([row] if isinstance(row, str) else row for row in rows)
        ]
        made.append(Block(id=f"b{number}", kind=kind, rows=rows))
    return Section(id="S1", title="", blocks=made)


def standing(blocks):
    return [s.text for block in blocks for s in block.sentences if s.checked]


@st.composite
def texts(draw):
    openings, numbers = st.sampled_from(["Tolls", "However, tolls", "They"]), count()
    row = st.lists(openings.map(lambda words: f"{words} {next(numbers)}."), min_size=1, max_size=3)
    rows = st.lists(row, min_size=1, max_size=2)
    kinds = st.tuples(st.just("paragraph"), row) | st.builds(
        lambda kind, rows: (kind, *rows), st.sampled_from(["list", "steps"]), rows
    )
    return text(*draw(st.lists(kinds, min_size=1, max_size=4)))


@seeded
@given(texts(), st.data())
def test_removal_rewrites_nothing_and_gives_no_sentence_a_new_antecedent(section, data):
    failed = {claim.id for claim in subset(data, section.claims)}
    left, gone = remove(section.blocks, failed), failed | dependants(section.blocks, failed)
    assert [s for b in left for s in b.sentences] == [c for c in section.claims if c.id not in gone]
    was = antecedents(section.blocks)
    for id_, leaned_on in antecedents(left).items():
        assert set(leaned_on) <= set(was[id_]) and bool(leaned_on) == bool(was[id_])


@pytest.mark.parametrize(
    ("blocks", "left"),
    [
        ([("paragraph", ["A.", "Gone.", "Its toll.", "However, it fell.", "B."])], ["A.", "B."]),
        ([("paragraph", ["A.", "Gone."]), ("paragraph", ["This hurt.", "B."])], ["A.", "B."]),
        ([("steps", "A.", "Gone.", "It then runs.", "B.")], ["A.", "B."]),
        ([("list", "A.", "Gone."), ("paragraph", "These help.")], ["A.", "These help."]),
        ([("paragraph", ["A.", "See:"]), ("list", "Gone."), ("paragraph", "These help.")], ["A."]),
        ([("paragraph", ["A.", "Gone.", "然而，它关闭了。"])], ["A."]),
    ],
)
def test_what_leans_on_a_removed_sentence_goes_with_it(blocks, left):
    assert standing(remove(text(*blocks).blocks, ["Gone."])) == left


def test_a_patch_reopens_only_the_verdicts_that_rested_on_what_it_changed():
    section = text(("paragraph", ["A.", "B."]), ("paragraph", ["It rose.", "That hurt.", "C."]))
    new = Sentence(id="new", text="D.")
    for patch in (Patch(target="B.", sentences=[new]), Patch(target="B.")):
        assert standing(apply(section, [patch]).blocks) == ["A.", "C."]
    between = Patch(target="b1", blocks=[Block(id="new", rows=[[new]])], inserts=True)
    assert standing(apply(section, [between]).blocks) == ["A.", "B.", "C."]
    assert standing(apply(section, [Patch(target="A.")]).blocks) == standing(section.blocks)[1:]


def test_a_new_row_label_reopens_the_cells_of_its_row():
    section = text(("table", ["Cars", "70%"], ["Lorries", "14%"]))
    relabelled = apply(section, [Patch(target="Cars", sentences=[Sentence(id="n", text="Vans")])])
    assert standing(relabelled.blocks) == ["Lorries", "14%"]


@pytest.mark.parametrize(
    ("blocks", "moves"), [(["b1"], True), (["b2"], False), (["b3"], False), (["b2", "b3"], True)]
)
def test_a_move_never_parts_a_sentence_from_what_it_leans_on(blocks, moves):
    origin = text(("paragraph", "A."), ("paragraph", "B."), ("paragraph", "It rose."))
    target = text(("paragraph", "Z."))
    left, joined = move(origin, target, blocks)
    assert ((left, joined) != (origin, target)) == moves
    assert sorted(standing(left.blocks + joined.blocks)) == ["A.", "B.", "It rose.", "Z."]


@seeded
@given(st.lists(texts(), max_size=3), st.integers(0, 40))
def test_shortening_cuts_from_the_end_and_empties_no_section(sections, limit):
    cut = shortened(sections, limit)
    for before, after in zip(sections, cut, strict=True):
        assert after.claims and after.claims == before.claims[: len(after.claims)]
    is_least = all(len(each.blocks) == len(each.blocks[0].rows) == 1 for each in cut)
    assert sum(map(words, cut)) <= limit or is_least

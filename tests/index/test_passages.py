import pytest

from sounding.domain.documents import Document, Link, Segment
from sounding.tools.passages import passages

SENTENCE = "The server writes each change to its log first. "


def split(blocks, linked=()):
    text, segments = "", []
    for kind, words in blocks:
        segments.append(Segment(start=len(text), end=len(text + words), kind=kind))
        text += words + "\n\n"
    links = [Link(start=segments[n].start, end=segments[n].end, url="http://a") for n in linked]
    document = Document(uri="a", title="a", text=text, segments=segments, links=links)
    return [text[each.start : each.end] for each in passages(document)]


@pytest.mark.parametrize(
    "together",
    [
        [("item", "fsync (boolean)"), ("prose", (SENTENCE * 8).strip())],
        [("prose", "Run this example."), ("code", "\n".join(["total = total + 1"] * 120))],
        [("prose", "Table 1. Sales ($m)"), ("row", "Area | Sales"), ("row", "Area: N; Sales: 5")],
    ],
)
def test_what_belongs_together_shares_a_passage_wherever_it_falls(together):
    for before in range(1, 24):
        filler = ("prose", (SENTENCE * before).strip())
        found = split([filler, *together, filler])
        assert any("\n\n".join(words for _, words in together) in each for each in found)


def test_a_menu_of_links_is_no_passage():
    blocks = [("prose", "First."), *[("item", f"Page {n}") for n in range(6)], ("prose", "Last.")]
    assert split(blocks, linked=range(1, 7)) == ["First.", "Last."]
    assert "Page 3" in split(blocks)[0]

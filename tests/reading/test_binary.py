"""DOC, PPT and XLS files are read as their reader sees them."""

import lzma
from pathlib import Path

from sounding.tools.reading import read_bytes
from sounding.tools.reading.draft import unread_parts
from tests.reading.files import blocks, segment
from tests.tables import read_typed


def stored(name):
    return lzma.decompress((Path(__file__).parent / "binary" / f"{name}.xz").read_bytes())


def test_doc():
    assert blocks(read_bytes(stored("terms.doc"), "terms.doc")) == [
        "Pay within 45 days.",
        "The fee is 80 euros.",
        "It holds 10⁵ cells in 50 µg.",
        "Signed.",
    ]


def test_ppt():
    document = read_bytes(stored("deck.ppt"), "deck.ppt")
    assert {"We open in May.", "Notes on Plan", "We need 10³"} <= set(blocks(document))
    assert "Old" not in document.text and "March" not in document.text
    assert unread_parts(document)[0].cause.endswith(": hidden slides are left out")


def test_xls(tmp_path):
    document = read_bytes(stored("prices.xls"), "prices.xls")
    assert blocks(document, "row")[1:] == [
        "Item: Tea; Price: 9; Stock: 4; Note: fresh",
        "Item: Jam; Stock: 5; Note: old",
        "Item: Ham; Price: €6.50; Stock: 3; Note: due in 45 days",
    ]
    assert segment(document, "Ham").locator == "Sheet, row 6"
    (tmp_path / "a.xls").write_bytes(stored("prices.xls"))
    [typed] = read_typed(tmp_path / "a.xls")
    assert [row[:3] for row in typed.rows] == [("Tea", 9, 4), ("Jam", None, 5), ("Ham", 6.5, 3)]
    assert typed.left_out == ("struck-out cells", "hidden rows")

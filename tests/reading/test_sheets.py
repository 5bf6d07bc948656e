from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from sounding.domain.errors import UnreadableError
from sounding.tools.reading import read_file
from sounding.tools.reading.sheets.numbers import number
from tests.reading.files import blocks, segment
from tests.tables import read_typed

CLEAN = "Town,Sales,Day\nBath,1234.5,2024-01-31\nYork,-20,2024-02-01\n"
ROWS = (("Bath", 1234.5, "2024-01-31"), ("York", -20, "2024-02-01"))


@pytest.fixture
def csv(tmp_path):
    def write(text):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        return tmp_path / "a.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        "sep=|\n" + CLEAN.replace(",", "|"),
        "Sales, by town\n\n" + CLEAN.replace(",", ";").replace("\n", ";;\n\n"),
        "Report,,\nExported:,today,\n,,\n" + CLEAN,
        CLEAN + "Total,1214.5,\nSource: the ledger\n",
        "Town;Sales;Day\nBath;1.234,5;31.01.2024\nYork;−20;01.02.2024\n",
        'Town, Sales, Day\nBath, "1,234.50", 1/31/2024\nYork, (20), 2/1/2024\n',
    ],
)
def test_a_table_as_people_save_it(csv, text):
    [table] = read_typed(csv(text))
    assert (table.columns, table.rows) == (("Town", "Sales", "Day"), ROWS)


def test_a_row_keeps_its_header_and_its_number(csv):
    document = read_file(csv("Sales\n\n" + CLEAN))
    assert segment(document, "Town: York; Sales: -20; Day: 2024-02-01").locator == "row 5"


def test_units_codes_and_missing_values(csv):
    [table] = read_typed(csv("Zip,Price,Share\n01234,$5,12%\n98765,n/a,3.5%\n"))
    assert table.columns == ("Zip", "Price ($)", "Share (%)")
    assert table.rows == (("01234", 5, 12), ("98765", None, 3.5))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Town;Sales\nBath;1.234\n", '"1.234" in row 2 of column "Sales"'),
        ('Town,Sales\n"Bath,1\nYork,2\n', "quote opened on line 2"),
        ("Town,Sales\nBath,1,200\nYork,2\nEly,3\n", "row 2 has more values"),
    ],
)
def test_doubt_is_named(csv, text, cause):
    with pytest.raises(UnreadableError, match=cause):
        read_typed(csv(text))


@settings(derandomize=True, max_examples=60)
@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_numbers_read_back(cents, marks):
    typed = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert number(typed).readings == {marks[1]: cents / 100}


def test_xlsx(tmp_path):
    book = Workbook()
    sheet = book.active
    sheet.title = "Sales"
    for row in (
        [None, "Quarterly sales"],
        [],
        [None, "Town", "Tons", "Share", "Day"],
        [None, "Bath", 1.234, 0.07, date(2024, 1, 31)],
        [None, None, "=C4*2", 0.5, date(2024, 2, 1)],
    ):
        sheet.append(row)
    sheet["D4"].number_format = sheet["D5"].number_format = "0%"
    sheet.merge_cells("B4:B5")
    book.create_sheet("Empty")
    book.save(tmp_path / "a.xlsx")
    [table] = read_typed(tmp_path / "a.xlsx")
    assert (table.name, table.columns) == ("Sales", ("Town", "Tons", "Share (%)", "Day"))
    assert table.rows == (("Bath", 1.234, 7, "2024-01-31"), ("Bath", None, 50, "2024-02-01"))
    document = read_file(tmp_path / "a.xlsx")
    assert segment(document, "Town: Bath; Tons: 1.234; Share: 7%").locator == "Sales, row 4"
    assert "no saved value" in blocks(document, "meta")[0]


def test_a_row_of_units_joins_the_header(csv):
    [table] = read_typed(csv("Town,Load\n,kg\nBath,1\nYork,2\n"))
    assert (table.columns, table.rows) == (("Town", "Load (kg)"), (("Bath", 1), ("York", 2)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
def test_the_text_is_the_same_however_it_was_saved(csv, encoding, separator):
    clean = CLEAN.replace("Bath", "Zürich")
    path = csv(clean)
    expected = read_file(path).text
    path.write_bytes(clean.replace(",", separator).replace("\n", "\r\n\r\n").encode(encoding))
    assert read_file(path).text == expected

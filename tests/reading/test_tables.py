"""Which rows of a sheet count as data."""

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from tests.tables import read_typed

HEAD = "Region,Sales\n"
BODY = "North,822\nSouth,1000\nEast,274\n"


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        [typed] = read_typed(tmp_path / "a.csv")
        return typed

    return read


def total(table, column=-1):
    return sum(row[column] or 0 for row in table.rows)


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"{HEAD}{BODY}{label},2096\n"
            for label in ("Total sales", "TOTAL (USD)", "Gesamtumsatz", "All regions", "", "合计")
        ),
        f"{HEAD}{BODY}Total sales,2097\n",
        f"{HEAD}{BODY}Total,9\n",
        f"{HEAD}Total sales,2096\n{BODY}",
        f"{HEAD}World,2096\n{BODY}",
        f"{HEAD}{BODY}Total sales,2096\nSource: the ledger\n",
        f"{HEAD}North,822\nSouth,1000\nInland total,1822\nEast,274\nSubtotal,274\nSum of all,2096",
        f"{HEAD}North,822\nSouth,1000\n,1822\nEast,200\nWest,74\n,274\n",
        "Year,Region,Sales\n2023,Total,1822\n2024,Total,274\n2023,N,822\n2024,N,274\n2023,S,1000\n",
        "Year,Sales\n2022,822\n2023,1000\n2024,274\nTotal sales,2096\n",
        "Region,Share,Sales\nNorth,5%,822\nSouth,6%,1000\nEast,9%,274\nTotal sales,6%,2096\n",
    ],
)
def test_totals_are_left_out_and_named(table, text):
    assert total(typed := table(text)) == 2096
    assert typed.left_out


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Firm,Sales\nShell,380\nTotal,260\nBP,240\n", 880),
        ("Film,Sales\nAlien,100\nHeat,180\nTotal Recall,261\n", 541),
        ("Day,Sales\nMon,1\nTue,2\nWed,3\nThu,6\n", 12),
        ("Day,Sales\nMon,100\nTue,200\nWed,300\nThu,600\n", 1200),
        ("Region,Sales\nNorth,822\n,822\nSouth,5\n", 1649),
        ("Region,Sales\nNorth,2010\nSouth,400\n", 2410),
        ("Region,Q1,Q2\nNorth,2023,2024\nSouth,400,500\n", 2524),
    ],
)
def test_data_that_resembles_a_total_or_a_header_stays(table, text, expected):
    assert total(table(text)) == expected


@pytest.mark.parametrize(
    "head",
    [
        "Region,Sales,Sales\n,2023,2024",
        "Region,Sales,\n,2023,2024",
        ",Sales,Sales\nRegion,2023,2024",
        "Region,Actual,Budget\n,2023,2024",
        "Region,Actual,Budget\nYear,2023,2024",
        "Region,Sales,Sales\n,FY2023,FY2024",
    ],
)
def test_a_second_header_of_years_names_the_columns(table, head):
    typed = table(f"{head}\nNorth,10,822\nSouth,20,1274\n")
    assert total(typed) == 2096 and typed.columns[-1].endswith("2024")


def test_words_among_numbers_are_named(table):
    typed = table(f"{HEAD}{BODY}West,pending\n")
    assert (total(typed), typed.left_out) == (2096, ("Sales: pending",))


def test_a_long_table_is_typed_by_all_of_its_rows(table):
    rows = "".join(f"R{n % 7};1.200\n" for n in range(25_000))
    typed = table(f"Region;Sales\n{rows}Region;Sales\nR1;0,5\nTotal sales;30.000.000,5\n")
    assert (len(typed.rows), total(typed)) == (25_001, 30_000_000.5)


def test_tables_below_each_other_are_not_added_up(tmp_path):
    (tmp_path / "a.csv").write_text(f"{HEAD}{BODY}\nStaff\nRegion,Heads\nNorth,7\nSouth,9\n")
    sales, staff = read_typed(tmp_path / "a.csv")
    assert (total(sales), total(staff), staff.caption) == (2096, 16, "Staff")


def test_a_category_has_one_spelling_and_day_numbers_are_dates(table):
    typed = table("Date,Region,Sales\n45322,North,1\n45323,NORTH.,2\n")
    assert typed.rows == (("2024-01-31", "North", 1), ("2024-02-01", "North", 2))


def strike(*names):
    def change(sheet):
        for name in names:
            sheet[name].font = Font(strike=True)

    return change


def hide(sheet):
    sheet.row_dimensions[3].hidden = True


def filter_out(sheet):
    hide(sheet)
    sheet.auto_filter.ref = "A1:C4"
    sheet.auto_filter.add_filter_column(0, ["North", "East"])


def hide_column(sheet):
    sheet.column_dimensions["B"].hidden = True


def unsave(sheet):
    sheet["C3"] = "=2*500"


def correct(sheet):
    sheet["C3"] = CellRichText(TextBlock(InlineFont(strike=True), "1000"), " 900")


@pytest.mark.parametrize(
    ("change", "stated", "expected", "rows", "left_out"),
    [
        (strike("A3", "B3", "C3"), None, 1096, 2, ("struck-out cells",)),
        (strike("A3", "B3", "C3"), 2096, 1096, 2, ("struck-out cells", "Total sales")),
        (strike("C3"), 1096, 1096, 3, ("struck-out cells", "Total sales")),
        (strike("B3"), None, 2096, 3, ("struck-out cells",)),
        (correct, None, 1996, 3, ()),
        (unsave, None, 1096, 3, ("Sales: formula with no saved value",)),
        (hide, None, 1096, 2, ("hidden rows",)),
        (hide, 1096, 1096, 2, ("hidden rows", "Total sales")),
        (hide, 2096, 2096, 3, ("Total sales",)),
        (filter_out, None, 2096, 3, ()),
        (lambda sheet: sheet.row_dimensions.group(2, 3, hidden=True), None, 2096, 3, ()),
        (hide_column, None, 2096, 3, ("hidden columns",)),
    ],
)
def test_hidden_and_struck_cells(tmp_path, change, stated, expected, rows, left_out):
    book = Workbook()
    grid = [("Region", "Owner", "Sales"), ("North", "Ann", 822), ("South", "Bo", 1000)]
    for row in [*grid, ("East", "Cy", 274), ("Total sales", None, stated) if stated else ()]:
        book.active.append(row)
    change(book.active)
    book.save(tmp_path / "a.xlsx")
    [typed] = read_typed(tmp_path / "a.xlsx")
    assert (total(typed), len(typed.rows), typed.left_out) == (expected, rows, left_out)
    assert ("Owner" in typed.columns) == (change is not hide_column)


@pytest.mark.parametrize(
    ("last", "expected", "caption"),
    [
        ("Both vans,34", 34, ""),
        ("All vans,35", 69, ""),
        ("C,34", 68, "Kept as data, but equal to the sum of the other rows: C."),
    ],
)
def test_a_small_sum_needs_a_word_to_be_a_total(table, last, expected, caption):
    typed = table(f"Van,Litres\nA,11\nB,23\n{last}\n")
    assert (total(typed), typed.caption) == (expected, caption)


@pytest.mark.parametrize("is_beside", [True, False])
def test_a_long_table_is_told_from_its_summary(tmp_path, is_beside):
    rows = ["Order,Region,Sales", *(f"A{n},{'NS'[n % 2]},7" for n in range(3000))]
    summary = ["Area,Orders,Sum", "N,1500,10500", "S,1500,10500", "Total,3000,21000"]
    if is_beside:
        rows[:4] = (f"{row},,{more}" for row, more in zip(rows, summary, strict=False))
    else:
        rows += ["", *summary]
    (tmp_path / "a.csv").write_text("\n".join(rows))
    assert [(len(t.rows), total(t)) for t in read_typed(tmp_path / "a.csv")] == [
        (3000, 21000),
        (2, 21000),
    ]

"""Charts, read back from their figures, and tables as CSV."""

import csv
from dataclasses import replace
from io import StringIO

import pytest

from sounding.publish.charts import PAGE_WIDTH, _build_figure, draw_chart, has_fonts
from sounding.publish.layout import Layout
from sounding.publish.tables import to_csv
from tests.reports import HOSTILE, Builder, guide, holding

LINE, BARS, STACK, POINTS = (body.chart for body in Layout(guide()).page().parts[1].bodies)


def plot(chart):
    return _build_figure(chart, PAGE_WIDTH).axes[0]


def lay_out(*cells, **fields):
    b = Builder()
    return Layout(holding(b, b.block(list(map(b.say, cells)), **fields))).page().parts[0].bodies[0]


def test_values_go_to_their_series_row_by_row():
    assert [[bar.get_height() for bar in bars] for bars in plot(BARS).containers] == [
        [810, 960, 1200],
        [640, 610, -90],
    ]
    assert [line.get_ydata()[35] for line in plot(LINE).lines] == [101500, 88775]


def test_a_negative_value_is_stacked_below_zero():
    assert [bar.get_y() for bar in plot(STACK).containers[1]] == [810, 960, 0]


def test_the_first_values_of_a_scatter_plot_are_x():
    assert plot(POINTS).collections[0].get_offsets().tolist() == [
        [810, 640],
        [960, 610],
        [1200, -90],
    ]


def test_markup_and_dollar_signs_in_a_label_are_text():
    svg = draw_chart(replace(LINE, labels=("$1 to $2", HOSTILE, *LINE.labels[2:])), "en", "svg")
    assert b"$1 to $2" in svg
    assert b"<script" not in svg


def test_a_character_that_no_font_has_is_noticed():
    assert has_fonts(BARS, "en")
    assert not has_fonts(replace(BARS, labels=("\U0010fffd",) * 3), "en")


@pytest.mark.parametrize("values", [(), (1, 2), (float("nan"),)])
def test_a_chart_whose_values_do_not_fit_is_a_table(values):
    assert lay_out("a", "1", kind="chart", values=values).kind == "table"


@pytest.mark.parametrize(
    ("cell", "saved"),
    [
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "'@SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("a;=1+1", "a;'=1+1"),
        ("-14.0%", "-14.0%"),
        ('渡轮, "x"', '渡轮, "x"'),
    ],
)
def test_a_csv_cell_is_never_a_formula(cell, saved):
    text = to_csv(lay_out(cell, kind="table")).decode("utf-8-sig")
    assert list(csv.reader(StringIO(text))) == [[saved]]

"""Draws charts with Matplotlib. Every point is a verified cell of the chart's table."""

import logging
import math
import textwrap
import threading
import warnings
from collections.abc import Iterable
from io import BytesIO
from typing import Literal

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sounding.publish.page import Chart
from sounding.publish.typography import cjk_fonts

PAGE_WIDTH = 6.3
"""In inches."""
PHONE_WIDTH = 3.8

_COLOURS = ("#0d5f87", "#e08a1e", "#2a9d78", "#b5446e", "#6fb7e0", "#7a6bb5", "#8c6d46", "#7f8790")
_DASHES = ("-", "--", ":", "-.")
_MAX_LABELLED = 16
_CHARACTERS_PER_INCH = 11
_LOCK = threading.Lock()  # Matplotlib's settings are global

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def draw_chart(
    chart: Chart, language: str, format_: Literal["svg", "png"], width: float = PAGE_WIDTH
) -> bytes:
    """The picture, the same bytes each time. Text in an SVG is set by whatever shows it."""
    with _LOCK, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # missing glyphs, which an SVG does not need
        found, _ = _find_fonts(chart, language)
        regional = sorted(cjk_fonts(language), key=lambda name: "Sans" not in name)
        # Typst follows only the first installed family, which decides the form of Han letters.
        families = [*(regional if set(found) & set(regional) else ()), *found, "sans-serif"]
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "font.family": list(dict.fromkeys(families)),
                "font.size": 9,
                "text.parse_math": False,
                "svg.fonttype": "none",
                "svg.hashsalt": "sounding",
            }
        )
        picture = BytesIO()
        metadata = {"Date": None, "Creator": None} if format_ == "svg" else {"Software": None}
        _build_figure(chart, width).savefig(picture, format=format_, dpi=200, metadata=metadata)
    return picture.getvalue()


def has_fonts(chart: Chart, language: str) -> bool:
    """Whether the installed fonts have every character of the chart, as a PNG needs."""
    with _LOCK:
        return not _find_fonts(chart, language)[1]


def _find_fonts(chart: Chart, language: str) -> tuple[list[str], set[str]]:
    """Font families that cover the chart's text, and the characters that none has."""
    missing = set("0").union(*chart.labels, *(s.name + "".join(s.texts) for s in chart.series))
    paths = {font.name: font.fname for font in font_manager.fontManager.ttflist}
    preferred = [name for name in ("DejaVu Sans", *cjk_fonts(language)) if name in paths]
    families = []
    for name in (*preferred, *sorted(name for name in paths if "Last Resort" not in name)):
        if not missing:
            break
        font = font_manager.get_font(paths[name])
        if covered := {each for each in missing if font.get_char_index(ord(each))}:
            families.append(name)
            missing -= covered
    return families, missing


def _build_figure(chart: Chart, width: float) -> Figure:
    count, room = len(chart.labels), int(width * _CHARACTERS_PER_INCH)
    crowded = (
        max(len(word) for label in chart.labels for word in (*label.split(), "")) * count > room
    )
    sideways = chart.plot.endswith("bar") and crowded and count <= _MAX_LABELLED
    bars = count * (len(chart.series) if chart.plot == "bar" else 1)
    height = min(1.2 + 0.2 * (bars + count), 8) if sideways else 3.1
    figure = Figure((width, height), layout="constrained")
    axes = figure.subplots()
    plotted = chart.series[1:] if chart.plot == "scatter" else chart.series
    handles: list[Artist]
    if chart.plot == "scatter":
        handles = list(_plot_points(axes, chart))
    else:
        lines = chart.plot == "line"
        handles = list(
            _plot_lines(axes, chart) if lines else _plot_bars(axes, chart, sideways, room)
        )
        _label_categories(axes, chart, sideways, room)
    values = axes.xaxis if sideways else axes.yaxis
    values.set_major_formatter(lambda value, _: f"{round(value, 12) + 0:,.12g}")
    values.grid(color="#e3e1db")
    axes.set_axisbelow(True)
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom" if sideways else "left"]].set_visible(False)
    axes.spines[:].set_color("#5b636b")
    names = [textwrap.fill(series.name, room * 2 // 3) for series in plotted]
    if len(names) == 1:
        values.set_label_text(names[0])
    else:
        columns = max(1, min(len(names), room // (max(map(len, names)) + 3)))
        figure.legend(handles, names, loc="outside upper center", ncols=columns, frameon=False)
    return figure


def _plot_bars(axes: Axes, chart: Chart, sideways: bool, room: int) -> Iterable[Artist]:
    places = np.arange(len(chart.labels))
    stacked = chart.plot == "stacked_bar"
    thickness = 0.72 / (1 if stacked else len(chart.series))
    above, below = np.zeros(len(places)), np.zeros(len(places))
    texts = [text for series in chart.series for text in series.texts]
    fits = sideways or len(texts) * (max(map(len, texts)) + 1) <= room
    for at, series in enumerate(chart.series):
        values = np.array(series.values)
        shift = 0 if stacked else (at - (len(chart.series) - 1) / 2) * thickness
        base = np.where(values < 0, below, above)
        draw = axes.barh if sideways else axes.bar
        hatch = "//" if at >= len(_COLOURS) else None
        bars = draw(places + shift, values, thickness, base, color=_pick_colour(at), hatch=hatch)
        if stacked:
            above, below = above + values.clip(min=0), below + values.clip(max=0)
        elif fits and len(texts) <= _MAX_LABELLED:
            axes.bar_label(bars, series.texts, padding=2, fontsize=8)
        yield bars[0]
    (axes.set_xmargin if sideways else axes.set_ymargin)(0.15)
    (axes.axvline if sideways else axes.axhline)(0, color="#5b636b", linewidth=0.8)


def _plot_lines(axes: Axes, chart: Chart) -> Iterable[Artist]:
    marker = "o" if len(chart.labels) <= _MAX_LABELLED else ""
    for at, series in enumerate(chart.series):
        dashes = _DASHES[at // len(_COLOURS) % len(_DASHES)]
        yield from axes.plot(series.values, color=_pick_colour(at), marker=marker, ms=4, ls=dashes)


def _plot_points(axes: Axes, chart: Chart) -> Iterable[Artist]:
    across, *plotted = chart.series
    axes.set_xlabel(across.name)
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.locator_params(axis="x", nbins=5)
    axes.margins(0.14)
    for at, series in enumerate(plotted):
        yield axes.scatter(across.values, series.values, color=_pick_colour(at))
        if len(chart.labels) * len(plotted) <= _MAX_LABELLED:
            for label, x, y in zip(chart.labels, across.values, series.values, strict=True):
                axes.annotate(
                    label, (x, y), (0, 6), textcoords="offset points", ha="center", size=8
                )


def _label_categories(axes: Axes, chart: Chart, sideways: bool, room: int) -> None:
    """Every label if there is room, and otherwise every nth."""
    count = len(chart.labels)
    if sideways:
        axes.set_yticks(
            range(count), [textwrap.fill(label, max(room // 3, 18)) for label in chart.labels]
        )
        axes.invert_yaxis()
        return
    longest = max(len(word) for label in chart.labels for word in (*label.split(), ""))
    if longest * count <= room:
        wrapped = [textwrap.fill(label, max(room // count, 1)) for label in chart.labels]
        axes.set_xticks(range(count), wrapped)
    elif chart.plot == "line" or count > room // 2:
        step = math.ceil(count * (max(map(len, chart.labels)) + 3) / room)
        axes.set_xticks(range(0, count, step), chart.labels[::step])
    else:
        axes.set_xticks(range(count), chart.labels, rotation=90)


def _pick_colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]

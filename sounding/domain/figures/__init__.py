"""Figures, dates and quoted phrases in a text, and whether its sources hold them."""

from sounding.domain.figures.arithmetic import evaluate
from sounding.domain.figures.figure import Figure
from sounding.domain.figures.grounding import FigureCheck, check_figures, occurs, ungrounded
from sounding.domain.figures.scan import figures

__all__ = [
    "Figure",
    "FigureCheck",
    "check_figures",
    "evaluate",
    "figures",
    "occurs",
    "ungrounded",
]

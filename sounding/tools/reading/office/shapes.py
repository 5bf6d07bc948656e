"""The order in which a slide's shapes are read."""

import math

from lxml.etree import _Element as Element

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


def sort_by_position(boxes: dict[Element, Box]) -> list[Element]:
    """Recursive XY-cut at the widest gap, which keeps a label with the text beside or below it."""
    widest, halves = -math.inf, None
    for axis in (1, 0):
        ordered = sorted(boxes, key=lambda each: boxes[each][axis])
        reached = -math.inf
        for at, shape in enumerate(ordered):
            gap = boxes[shape][axis] - reached
            if at and gap >= 0 and gap > widest:
                widest, halves = gap, (ordered[:at], ordered[at:])
            reached = max(reached, boxes[shape][axis + 2])
    if halves is None:
        return sorted(boxes, key=lambda each: (boxes[each][1], boxes[each][0]))
    return [
        shape for half in halves for shape in sort_by_position({each: boxes[each] for each in half})
    ]

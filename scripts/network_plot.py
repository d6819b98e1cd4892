"""A picture of the network: matches flow from left to right, and each rule ends a row."""

import warnings
from collections.abc import Sequence
from io import StringIO
from textwrap import fill

from matplotlib.figure import Figure

from defrule.inspection.topology import Box, Role, topology
from defrule.model.errors import DefruleError
from defrule.python.engine import KnowledgeEngine

from .network import lines
from .text import counted, inert

MOST_ROWS = 60
MOST_COLUMNS = 20
BOX_INCHES = (2.9, 1.05)
FLOWING, FIRST_EMPTY, EMPTY, ACTIVE = "#d6e8fa", "#fbd9d3", "#f0f0f0", "#cdeccf"


def show_network(engine: KnowledgeEngine, *rules: str) -> "NetworkPicture":
    """The network with its counts as they are now. With names of `rules`, only what leads to those."""
    if not (boxes := topology(engine, rules)):
        raise DefruleError("the engine has no rules")
    return NetworkPicture(boxes)


class NetworkPicture:
    """A notebook draws it. Anywhere else, or if it is too large to draw, it shows as text."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self._boxes = boxes

    def __repr__(self) -> str:
        return "\n".join(lines(self._boxes, "utf-8"))

    def _repr_svg_(self) -> str | None:
        try:
            figure = draw(self._boxes)
        except DefruleError:
            return None
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of glyphs that the font lacks
            figure.savefig(svg := StringIO(), format="svg", bbox_inches="tight")
        return svg.getvalue()


def draw(boxes: Sequence[Box]) -> Figure:
    places = _places(boxes)
    columns, rows = (max(place[axis] for place in places) + 1 for axis in (0, 1))
    if rows > MOST_ROWS or columns > MOST_COLUMNS:
        raise DefruleError(
            f"a picture holds {MOST_ROWS} branches of {MOST_COLUMNS} joins, and this network has {rows} of "
            f"up to {columns}; choose some rules with --rule, or leave out --plot"
        )
    figure = Figure(figsize=(columns * BOX_INCHES[0], rows * BOX_INCHES[1]))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    axes.set_axis_off()
    for box, (x, y) in zip(boxes, places, strict=True):
        arriving = 1 if box.parent is None else boxes[box.parent].matches
        if box.parent is not None:
            from_x, from_y = places[box.parent]
            style = {"color": "#3b74b0", "linewidth": 2} if arriving else {"color": "#bbbbbb", "linewidth": 1}
            axes.plot([from_x, x - 0.5, x - 0.5, x], [from_y, from_y, y, y], **style)  # type: ignore[arg-type]
        is_rule = box.role is Role.RULE
        if box.matches:
            colour = ACTIVE if is_rule else FLOWING
        else:
            colour = FIRST_EMPTY if arriving and not is_rule else EMPTY
        frame = {"boxstyle": "round" if is_rule else "square", "facecolor": colour, "edgecolor": "#777777"}
        weight = "bold" if is_rule else "normal"
        label = axes.text(
            x, y, _label(box), ha="center", va="center", size=8, family="monospace", weight=weight, bbox=frame
        )
        label.set_parse_math(False)  # `$?rest` is a variable
    return figure


def _places(boxes: Sequence[Box]) -> list[tuple[int, int]]:
    places: list[tuple[int, int]] = []
    row = -1
    for index, box in enumerate(boxes):
        row += box.parent != index - 1
        places.append((0 if box.parent is None else places[box.parent][0] + 1, row))
    return places


def _label(box: Box) -> str:
    text = fill(inert(box.text), 36, max_lines=4, placeholder=" ...", break_on_hyphens=False)
    if box.role is Role.RULE:
        return f"{text}\n{counted(box.matches, 'activation')}"
    if box.role is Role.GROUP_END:
        return f"into the {text} below"
    facts = "" if box.facts is None else f"{counted(box.facts, 'fact')}, "
    return f"{text}\n{facts}{counted(box.matches, 'match', 'matches')}"

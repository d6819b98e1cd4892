"""Saving a Matplotlib figure. Import this before drawing one."""

import warnings
from collections.abc import Sequence

import matplotlib
from matplotlib.figure import Figure

from defrule.files import replacing

matplotlib.rcParams["text.parse_math"] = False  # a dollar sign in a name is only that


def save(figure: Figure, path: str, inputs: Sequence[str]) -> None:
    with replacing(path, inputs) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(draft, dpi=120, bbox_inches="tight")

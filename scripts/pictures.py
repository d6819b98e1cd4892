"""What every Matplotlib figure needs. Import this before drawing one."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, get_font_names
from matplotlib.textpath import text_to_path

from defrule.files import replacing

from .text import inert, shortened

matplotlib.rcParams["text.parse_math"] = False  # a dollar sign in a name is only that
# Matplotlib's own font has no Chinese, Japanese or Korean, so the system's stand behind it.
_EAST_ASIAN = re.compile(r"Sans (Fallback|CJK)|YaHei|Yu Gothic|Malgun|PingFang|Hiragino Sans|Arial Unicode")
matplotlib.rcParams["font.family"] = ["sans-serif", *sorted(filter(_EAST_ASIAN.search, get_font_names()))]


def colour(code: int) -> tuple[float, float, float, float]:
    return matplotlib.colormaps["tab20"](code * 2 % 20 + code // 10 % 2)


def brief(text: str) -> str:
    return shortened(inert(text), 40)


def inches(text: str, points: float) -> float:
    """The width of its longest line."""
    font, measure = FontProperties(size=points), text_to_path.get_text_width_height_descent
    with _any_glyph():
        return max(measure(line, font, False)[0] for line in text.split("\n")) / 72


def save(figure: Figure, path: str, inputs: Sequence[str]) -> None:
    with replacing(path, inputs) as draft, _any_glyph():
        figure.savefig(draft, dpi=120, bbox_inches="tight")


@contextmanager
def _any_glyph() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield

"""Plain-text tables. They never wrap or crop, and users' text in them is inert."""

from collections.abc import Iterable, Iterator, Sequence

from defrule.inspection.words import counted as counted
from defrule.inspection.words import inert as inert
from defrule.inspection.words import tally as tally

Cell = str | int | float | None


def shown(cell: Cell, places: int = 3) -> str:
    if isinstance(cell, float):
        return f"{cell:.{places}f}" if cell == 0 or 0.001 <= abs(cell) < 1e9 else f"{cell:.3g}"
    return "-" if cell is None else inert(str(cell))


def shortened(text: str, most: int) -> str:
    """To so many columns. The middle goes, since names that are alike often differ at the end."""
    if width_of(text) <= most:
        return text
    cuts = (f"{text[: kept - kept // 2]}..{text[len(text) - kept // 2 :]}" for kept in range(most, -1, -1))
    return next((cut for cut in cuts if width_of(cut) <= most), "")


def table(
    header: Sequence[str], rows: Iterable[Sequence[Cell]], places: int = 3, gap: str = "  "
) -> Iterator[str]:
    """Columns of numbers are set to the right."""
    columns = []
    for name, *cells in zip(header, *rows, strict=True):
        texts = [shown(cell, places) for cell in (name, *cells)]
        widths = [width_of(text) for text in texts]
        widest = max(widths)
        is_text = any(isinstance(cell, str) for cell in cells)
        padding = [" " * (widest - width) for width in widths]
        columns.append([t + p if is_text else p + t for t, p in zip(texts, padding, strict=True)])
    return (gap.join(line).rstrip() for line in zip(*columns, strict=True))


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)

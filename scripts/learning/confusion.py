"""The confusion matrix and each class's measures, laid out for the width of the terminal."""

from collections.abc import Iterator, Sequence

from defrule.rules.scores import ClassScores

from ..text import Cell, inert, shortened, table, width_of

MOST_CLASSES_IN_MATRIX = 30
CORNER = "actual \\ predicted"
SHORTEST_NAME = 8


def by_class(scores: ClassScores, width: int) -> Iterator[str]:
    """One table if that fits. Otherwise the classes are numbered, and their measures follow as the key."""
    measures = {"precision": scores.precision, "recall": scores.recall, "F": scores.f_measure}
    quality = [[measure(label) for measure in measures.values()] for label in scores.classes]
    if len(scores.classes) > MOST_CLASSES_IN_MATRIX:
        rows = [(label, *figures) for label, figures in zip(scores.classes, quality, strict=True)]
        yield from table(("class", *measures), rows)
        return
    matrix = zip(scores.classes, scores.confusion, quality, strict=True)
    rows = [(label, *counts, *figures) for label, counts, figures in matrix]
    whole = list(table((CORNER, *scores.classes, *measures), rows))
    if max(map(width_of, whole)) <= width:
        yield from whole
        return
    yield CORNER
    yield from _numbered(scores, width)
    key = [(place + 1, scores.classes[place], *figures) for place, figures in enumerate(quality)]
    yield from table(("", "class", *measures), key)


def _numbered(scores: ClassScores, width: int) -> Iterator[str]:
    """Columns that do not fit go on in a block below. Rows are named too, if there is room."""
    start, count = 0, len(scores.classes)
    while start < count:
        blocks = ((end, _block(scores.confusion, start, end)) for end in range(count, start, -1))
        start, lines = next(
            (end, lines) for end, lines in blocks if len(lines[0]) <= width or end == start + 1
        )
        room = width - len(lines[0]) - 2
        yield lines[0]
        for line, label in zip(lines[1:], scores.classes, strict=True):
            yield f"{line}  {shortened(inert(label), room)}" if room >= SHORTEST_NAME else line
        yield ""


def _block(confusion: Sequence[Sequence[int]], start: int, end: int) -> list[str]:
    """A dot stands for 0, so that the mistakes stand out."""
    rows: list[list[Cell]] = [[number, "|", *counts[start:end]] for number, counts in enumerate(confusion, 1)]
    header, *lines = table(("", "|", *map(str, range(start + 1, end + 1))), rows, gap=" ")
    return [header, *(line.replace(" 0", " .") for line in lines)]

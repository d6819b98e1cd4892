"""What the learners' commands print, as blocks of lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from shutil import get_terminal_size

from defrule.facts.reading import Reading
from defrule.facts.table import Column
from defrule.rules.evaluation.study import Study
from defrule.rules.learner import LearnedRule, Neighbour, Step
from defrule.rules.scores import ClassScores, Scores

from ..text import Cell, counted, inert, shown, table
from .confusion import by_class

MOST_ROWS_LISTED = 50
MOST_LEVELS_LISTED = 6


def account(reading: Reading) -> Iterator[str]:
    """How a file was read."""
    data = reading.table
    yield inert(f"{reading.file}: " + "; ".join([counted(len(data), "row"), *reading.notes]))
    left_out = dict(reading.remarks)
    rows = [("", data.id_name, _naming(data.id_name, left_out.pop(data.id_name, "")))] if data.id_name else []
    rows += [("", column.name, _described(column)) for column in data.features]
    if data.target is not None:
        rows.append(("", data.target.name, "target, " + _described(data.target)))
    rows += [("", name, f"left out: {reason}") for name, reason in left_out.items()]
    yield from table(rows[0], rows[1:])


def _naming(name: str, reason: str) -> str:
    return f"id, left out: {reason}" if reason and name.lower() != "id" else "id"


def listed(levels: Sequence[str], separator: str = ", ") -> str:
    more = f" and {len(levels) - MOST_LEVELS_LISTED:,} more" if len(levels) > MOST_LEVELS_LISTED else ""
    return separator.join(level[:30] for level in levels[:MOST_LEVELS_LISTED]) + more


def _described(column: Column) -> str:
    text: str = column.kind
    if column.levels:
        text += ": " + listed(column.levels, " < " if column.kind == "ordinal" else ", ")
    if missing := int(column.missing.sum()):
        text += f"; {missing:,} missing"
    spellings = Counter(level.casefold() for level in column.levels)
    if alike := [level for level in column.levels if spellings[level.casefold()] > 1]:
        text += f"; these differ only in case, and are kept apart: {', '.join(alike[:MOST_LEVELS_LISTED])}"
    return text


def working(step: Step) -> Iterator[str]:
    yield inert(step.heading)
    if step.rows:
        marked = [("*" if index == step.chosen else "", *row) for index, row in enumerate(step.rows)]
        yield from table((" ", *step.columns), marked, places=4)


def rules(learned: Sequence[LearnedRule]) -> Iterator[str]:
    for rule in learned:
        condition = f"if {' and '.join(map(str, rule.tests))} then" if rule.tests else "always"
        yield inert(f"{condition} {rule.label} ({rule.correct}/{rule.covered})")


def fallbacks(learned: Sequence[LearnedRule]) -> Iterator[str]:
    for rule in learned:
        if not rule.tests:
            label = (
                rule.label if len(learned) == 1 else "the commonest class at the last node that it reaches"
            )
            yield inert(f"A row that no rule covers falls back to {label}.")


def method(study: Study) -> str:
    if study.folds == "loo":
        return "Leave-one-out"
    if study.folds:
        return f"{study.folds}-fold cross-validation, seed {study.seed}"
    if study.split:
        return f"{study.split:g}% split, seed {study.seed}"
    return "Test" if study.predicts_unseen_rows else "Training"


def predictions(study: Study) -> Iterator[str]:
    result = study.predictions
    columns: dict[str, Sequence[Cell]] = {"id": study.rows.ids.tolist(), "predicted": result.values}
    if study.scores:
        columns["actual"] = study.actual
    if isinstance(study.scores, ClassScores):
        pairs = zip(result.values, study.actual, strict=True)
        columns["result"] = ["" if b is None else "pass" if a == b else "fail" for a, b in pairs]
    if any(result.fell_back):
        columns["note"] = ["fall-back" if fell_back else "" for fell_back in result.fell_back]
    if result.neighbours is not None:
        columns["neighbours"] = [
            ", ".join(f"{n.id} ({shown(n.value)}) at {shown(n.distance)}" for n in near)
            for near in result.neighbours
        ]
    return table(list(columns), zip(*columns.values(), strict=True))


def distances(row: int | str, everyone: Sequence[Neighbour], nearest: Sequence[Neighbour]) -> Iterator[str]:
    ranks = {neighbour.id: rank for rank, neighbour in enumerate(nearest, 1)}
    if len(everyone) > MOST_ROWS_LISTED:
        yield f"Distances from {shown(row)} to the nearest of {counted(len(everyone), 'row')}"
        everyone = sorted(everyone, key=lambda n: (n.distance, ranks.get(n.id, len(ranks) + 1)))
        everyone = everyone[: max(len(nearest), 10)]
    else:
        yield f"Distances from {shown(row)}"
    rows = [(n.id, n.distance, n.value, ranks.get(n.id)) for n in everyone]
    yield from table(("id", "distance", "target", "rank"), rows)


def summary(study: Study, scores: Scores) -> Iterator[str]:
    if not isinstance(scores, ClassScores):
        errors = f"MAE {scores.mae:.6g}, RMSE {scores.rmse:.6g}"
        yield f"{method(study)}: {errors} over {counted(scores.total, 'row')}"
        return
    fell_back = sum(study.predictions.fell_back)
    note = f", {counted(fell_back, 'prediction')} by fall-back" if fell_back else ""
    yield f"{method(study)}: {scores.correct} of {scores.total} right ({scores.accuracy:.1%}){note}"
    yield f"Kappa: {shown(scores.kappa)}"
    yield ""
    yield from by_class(scores, get_terminal_size().columns)


def side_by_side(heading: str, studies: Sequence[tuple[Cell, Study]], best: Study) -> Iterator[str]:
    rows: list[tuple[Cell, ...]] = []
    for name, study in studies:
        scores, mark = study.scores, "best" if study is best else ""
        if isinstance(scores, ClassScores):
            rows.append(
                (name, scores.correct, scores.total - scores.correct, scores.accuracy, scores.kappa, mark)
            )
        elif scores:
            rows.append((name, scores.mae, scores.rmse, mark))
    measures = (
        ("right", "wrong", "accuracy", "kappa") if isinstance(best.scores, ClassScores) else ("MAE", "RMSE")
    )
    yield method(best)
    yield from table((heading, *measures, ""), rows)

"""Results as JSON objects and CSV rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from defrule.facts.writing import write_csv
from defrule.rules.evaluation.study import Study
from defrule.rules.learner import LearnedRule, Neighbour
from defrule.rules.scores import ClassScores, Scores

Record = dict[str, Any]


def rules(learned: Sequence[LearnedRule]) -> list[Record]:
    return [{"if": [test._asdict() for test in rule.tests], "then": rule.label} for rule in learned]


def neighbours(near: Sequence[Neighbour]) -> list[Record]:
    return [neighbour._asdict() for neighbour in near]


def predictions(study: Study) -> list[Record]:
    result = study.predictions
    rows = zip(study.rows.ids.tolist(), result.values, study.actual, strict=True)
    records = [{"id": row, "predicted": predicted, "actual": actual} for row, predicted, actual in rows]
    for record, fell_back in zip(records, result.fell_back, strict=True):
        if fell_back:
            record["fallback"] = True
    if study.neighbours:
        for record, near in zip(records, result.neighbours or (), strict=True):
            record["neighbours"] = neighbours(near)
    return records


def measures(scores: Scores | None) -> Record:
    if scores is None:
        return {"accuracy": None}
    if not isinstance(scores, ClassScores):
        return {"accuracy": None, "mae": scores.mae, "rmse": scores.rmse}
    return {
        "accuracy": scores.accuracy,
        "kappa": scores.kappa,
        "classes": scores.classes,
        "confusion": scores.confusion,
        "precision": {label: scores.precision(label) for label in scores.classes},
        "recall": {label: scores.recall(label) for label in scores.classes},
        "f_measure": {label: scores.f_measure(label) for label in scores.classes},
    }


def write_predictions(study: Study, path: Path) -> None:
    result = study.predictions
    columns = {"id": study.rows.ids.tolist(), "predicted": result.values, "actual": study.actual}
    columns["fallback"] = ["yes" if fell_back else "no" for fell_back in result.fell_back]
    if result.neighbours is not None:
        columns["neighbours"] = [" ".join(str(n.id) for n in near) for near in result.neighbours]
    write_csv(path, list(columns), zip(*columns.values(), strict=True))

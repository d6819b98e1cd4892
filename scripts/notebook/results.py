"""Explanations, comparisons, tables and scores as HTML."""

from collections.abc import Callable, Generator, Sequence
from html import escape
from inspect import GEN_CREATED, getgeneratorlocals, getgeneratorstate
from itertools import islice
from types import GeneratorType
from typing import Any

from defrule.facts.table import Table
from defrule.inspection.compare.result import Comparison
from defrule.inspection.compare.wording import remarks
from defrule.inspection.explaining.matches import RuleMatches
from defrule.inspection.explaining.why import Origin, why
from defrule.inspection.explaining.why_not import WhyNot
from defrule.inspection.notebook import MOST_ROWS, NO_MATH, html_table
from defrule.rules.learner import Predictions, Step
from defrule.rules.scores import ClassScores, RegressionScores

from ..learning.confusion import MOST_CLASSES_IN_MATRIX
from ..stepper import explain
from ..text import counted, shown


def _report(text: str) -> str:
    """Its first line is the verdict, and the rest may be set in columns."""
    verdict, _, details = text.partition("\n")
    return f"<div {NO_MATH}><strong>{escape(verdict)}</strong><pre>{escape(details)}</pre></div>"


def _comparison(comparison: Comparison) -> str:
    return _report("\n".join([str(comparison), *remarks(comparison)]))


def _origins(origins: Sequence[Origin]) -> str:
    rows = (
        (repr(each.element), each.activation or "given", shown(each.step), shown(each.retracted))
        for each in origins
    )
    return html_table("Why", ("fact", "from", "in step", "retracted in step"), rows, len(origins))


def _why(origins: Generator[Any, Any, Any]) -> str | None:
    """The question is asked again, since showing the answer must not use it up."""
    if getattr(origins, "gi_code", None) is not why.__code__ or getgeneratorstate(origins) != GEN_CREATED:
        return None
    nearest = list(islice(why(**getgeneratorlocals(origins)), MOST_ROWS + 1))
    return _origins(nearest[:MOST_ROWS]) + "<p>The chain goes on.</p>" * (len(nearest) > MOST_ROWS)


def _matches(found: RuleMatches) -> str:
    return _report(f"What matches {found.rule.name}\n{explain.matches(found).plain}")


def _table(table: Table) -> str:
    top = table.take(slice(MOST_ROWS))
    columns = {each.name: each for each in top.features}
    if top.target is not None:
        columns[f"{top.target.name} (target)"] = top.target
    header = ("id", *columns)
    rows = zip(top.ids.tolist(), *(map(_value, each.values()) for each in columns.values()), strict=True)
    return html_table("Rows", header, rows, len(table))


def _value(value: object) -> object:
    return "?" if value is None else f"{value:.15g}" if isinstance(value, float) else value


def _predictions(predictions: Predictions) -> str:
    pairs = enumerate(zip(predictions.values, predictions.fell_back, strict=True), 1)
    rows = ((row, _value(value), "fall-back" * fell_back) for row, (value, fell_back) in pairs)
    return html_table("Predictions", ("row", "predicted", "note"), rows, len(predictions.values))


def _class_scores(scores: ClassScores) -> str:
    labels = scores.classes if len(scores.classes) <= MOST_CLASSES_IN_MATRIX else ()
    rows = (
        (
            actual,
            *(scores.pairs[actual, label] for label in labels),
            shown(scores.precision(actual)),
            shown(scores.recall(actual)),
        )
        for actual in scores.classes
    )
    header = ("actual \\ predicted" if labels else "class", *labels, "precision", "recall")
    verdict = _report(f"{scores.correct:,} of {scores.total:,} right ({scores.accuracy:.1%})")
    return verdict + html_table("Classes", header, rows, len(scores.classes))


def _regression_scores(scores: RegressionScores) -> str:
    return _report(f"MAE {scores.mae:.6g}, RMSE {scores.rmse:.6g} over {counted(scores.total, 'row')}")


def _working(steps: Sequence[Step]) -> str:
    tables = []
    for step in steps[:MOST_ROWS]:
        rows = (
            ("chosen" * (place == step.chosen), *(shown(cell, 4) for cell in row))
            for place, row in enumerate(step.rows)
        )
        tables.append(
            html_table(step.heading, ("", *step.columns), rows, len(step.rows))
            if step.rows
            else _report(step.heading)
        )
    return "".join(tables) + f"<p>and {len(steps) - MOST_ROWS:,} more steps</p>" * (len(steps) > MOST_ROWS)


def _several(items: Sequence[Any]) -> Any:
    """Every list and tuple comes here, so those that are not ours must show as they would have."""
    for kind, formatter in ((Origin, _origins), (Step, _working)):
        if items and all(type(item) is kind for item in items):
            return formatter(items)
    return getattr(items, "_repr_html_", lambda: None)()


FORMATTERS: dict[type, Callable[[Any], str | None]] = {
    Comparison: _comparison,
    Origin: lambda origin: _origins([origin]),
    GeneratorType: _why,
    WhyNot: lambda found: _report(explain.why_not(found).plain),
    RuleMatches: _matches,
    Table: _table,
    Predictions: _predictions,
    ClassScores: _class_scores,
    RegressionScores: _regression_scores,
    Step: lambda step: _working([step]),
    list: _several,
    tuple: _several,
}

"""Checks a model against real CLIPS."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import clips
import numpy as np

import defrule
from defrule.clips.notation import literal
from defrule.facts.course import as_field
from defrule.facts.table import Table
from defrule.inspection.compare import Text
from defrule.model.errors import DefruleError
from defrule.model.values import String
from defrule.values import from_python

from ..builtin import KNN_TWIN
from ..knn import KNNRules
from ..models.export import to_clips
from ..models.rule_set import RuleSet
from ..neighbours.learner import KNNModel
from ..neighbours.metric import Metric, Scale

ROWS_PER_RUN = 1000
PAIR_LIMIT = 200_000  # each pair takes several firings, all of which are compared


class Verdict(NamedTuple):
    agree: bool
    message: str


def against_clips(model: RuleSet | KNNModel, table: Table) -> Verdict:
    return _check_rules(model, table) if isinstance(model, RuleSet) else _check_knn(model, table)


def _check_rules(model: RuleSet, table: Table) -> Verdict:
    ours = model.predict(table)
    rows = zip(table.ids, ours.values, ours.fell_back, _run_in_clips(model, table), strict=True)
    for row, label, fell_back, (labels, they_fell_back) in rows:
        if (labels, they_fell_back) != ([label], fell_back):
            here, there = _said([str(label)], fell_back), _said(labels, they_fell_back)
            return Verdict(False, f"Row {row} is {here} here, but {there} when CLIPS runs the emitted rules.")
    return Verdict(True, f"CLIPS gives the same predictions from the emitted rules, for {len(table):,} rows.")


def _said(labels: list[str], fell_back: bool) -> str:
    return (" and ".join(labels) or "unclassified") + " (a fall-back)" * fell_back


def _run_in_clips(model: RuleSet, table: Table) -> Iterator[tuple[list[str], bool]]:
    """The classes that the emitted program gives each row, and whether it fell back."""
    environment = clips.Environment()
    with TemporaryDirectory() as folder:
        path = Path(folder, "learned.clp")
        path.write_bytes(to_clips(model).encode())
        environment.load(str(path))
    environment.build("(deffunction give (?id ?name ?value) (assert (feature ?id ?name ?value)) TRUE)")
    give = environment.find_function("give")
    for part in table.batches(ROWS_PER_RUN):
        environment.reset()
        for fact in model.facts(replace(part, ids=np.arange(len(part)))):
            give(*(_for_clipspy(fact[field]) for field in range(3)))
        environment.run()
        labels: list[list[str]] = [[] for _ in range(len(part))]
        fallen = set()
        for fact in environment.facts():
            if fact.template.name == "class":
                labels[fact[0]].append(str(fact[1]))
            elif fact.template.name == "fallback":
                fallen.add(fact[0])
        yield from ((found, row in fallen) for row, found in enumerate(labels))


def _for_clipspy(value: object) -> object:
    match from_python(as_field(value)):
        case String() as text:
            return str(text)
        case str() as symbol:
            return clips.Symbol(symbol)
    return value


def _check_knn(model: KNNModel, table: Table) -> Verdict:
    """The model's rules, with no index, fire by fire against the twin."""
    if model.settings.weighted or model.target.is_numeric:
        raise DefruleError("the CLIPS twin takes a plain vote: it cannot check weights or regression")
    if (pairs := len(table) * len(model.known)) > PAIR_LIMIT:
        raise DefruleError(f"comparing with CLIPS is limited to {PAIR_LIMIT:,} pairs of rows, not {pairs:,}")
    k = model.settings.k
    engine = type("KNN", (model.rules(),), {"metric": model.metric, "announce": KNNRules.announce})
    twin: list[Any] = [KNN_TWIN, Text(f"(defglobal ?*K* = {k})\n{_distance_in_clips(model.metric)}")]
    facts, _ = model.pairwise_facts(model.view(table))
    comparison = defrule.compare(engine, against=twin, facts=facts)
    return Verdict(comparison.agree, str(comparison))


_GAP = """(deffunction gap (?a ?b ?span ?far)
  (if (and (numberp ?a) (numberp ?b)) then (/ (abs (- ?a ?b)) ?span) else (if (eq ?a ?b) then 0.0 else ?far)))
(deffunction square (?x) (* ?x ?x))"""


def _distance_in_clips(metric: Metric) -> str:
    """Replaces the twin's function, with the metric's arithmetic in its order, so that ties agree."""
    gaps = [_gap_in_clips(scale, number) for number, scale in enumerate(metric.scales, 1)]
    total = f"(+ 0.0 {' '.join(f'(square {gap})' if metric.euclidean else gap for gap in gaps)})"
    return f"{_GAP}\n(deffunction distance (?here ?there) {f'(sqrt {total})' if metric.euclidean else total})"


def _gap_in_clips(scale: Scale, number: int) -> str:
    values = [f"(nth$ {number} {row})" for row in ("?here", "?there")]
    if scale.span is None:
        return f"(if (eq {' '.join(values)}) then 0.0 else 1.0)"
    if scale.levels:
        values = [
            f"(member$ {value} {literal(from_python(tuple(map(as_field, scale.levels))))})"
            for value in values
        ]
    return f"(gap {' '.join(values)} {scale.span!r} {scale.far!r})"

"""The course of the knn command."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from defrule.facts.kinds import as_id
from defrule.rules.evaluation.study import Study, best
from defrule.rules.learner import Step
from defrule.rules.neighbours.learner import KNN
from defrule.rules.neighbours.votes import working

from ..text import inert, shown
from . import records, report
from .options import Request
from .session import Session


def run(
    knn: KNN, request: Request, predict: Sequence[str], sweep: Sequence[int], neighbours: bool, explain: bool
) -> None:
    session = Session(request)
    asked = [as_id(row.strip()) for row in predict]
    if session.examples is not None:
        asked = session.examples.ids.tolist()
    elif not (asked or sweep or request.folds or request.split):
        asked = list((session.test or session.data).to_predict)
    study = replace(session.study(knn), asked=asked, neighbours=neighbours or explain or bool(asked))
    if not study.predicts_unseen_rows or (sweep and not (request.ways_to_test or asked)):
        study = replace(study, folds="loo")
    swept = {k: replace(study, learner=replace(knn, k=k)) for k in sweep}
    if swept:
        study = _sweep(session, swept)
    if knn.select:
        session.record["features"] = study.model.features
        session.say([inert(f"Features kept: {', '.join(study.model.features)}")])
    session.predict(study)
    if asked:
        _show_distances(session, study)
    if explain:
        session.show_working(list(_votes(study)))
    if asked:
        answers = zip(study.rows.ids.tolist(), study.predictions.values, strict=True)
        session.say(f"{shown(row)} is predicted as in {shown(value)}" for row, value in answers)
    if request.as_json or not (asked or swept):
        session.show_predictions(study)
    if request.plot:
        from .. import pictures
        from . import plots

        if swept and not request.axes:
            figure = plots.sweep(swept)
        else:
            marked = (study.rows, study.predictions) if asked else None
            figure = plots.boundary(study.learner, study.training, request.axes, marked)
        pictures.save(figure, request.plot, request.inputs)
    session.finish(study)


def _sweep(session: Session, studies: dict[int, Study]) -> Study:
    for k, study in reversed(studies.items()):  # a k that is too large is then refused at once
        session.predict(study, f"k = {k}")
    chosen = best(list(studies.values()))
    session.record["sweep"] = [{"k": k, **records.measures(study.scores)} for k, study in studies.items()]
    session.record["k"] = next(k for k, study in studies.items() if study is chosen)
    session.say(report.side_by_side("k", list(studies.items()), chosen))
    return chosen


def _show_distances(session: Session, study: Study) -> None:
    result = study.predictions
    session.record["distances"] = {}
    for index, row in enumerate(study.rows.ids.tolist()):
        everyone = study.model.distances(study.rows.take(np.array([index])))
        if session.request.as_json:
            session.record["distances"][row] = records.neighbours(everyone)
        session.say(report.distances(row, everyone, (result.neighbours or [])[index]))


def _votes(study: Study) -> Iterator[Step]:
    result, weighted = study.predictions, study.model.settings.weighted
    for row, near, value in zip(study.rows.ids.tolist(), result.neighbours or (), result.values, strict=True):
        yield from working(row, near, value, weighted)

"""The course of the id3, prism and 1r commands."""

import sys
from dataclasses import replace
from typing import Any

import click

from defrule.facts.table import Table
from defrule.model.errors import DefruleError
from defrule.rules.evaluation.study import Study
from defrule.rules.models.rule_set import RuleSet

from ..text import counted
from . import records, report, tree_text
from .options import Request
from .session import Session


def run(learner: Any, request: Request, explain: bool) -> None:
    session = Session(request)
    require_classes(session.data.table)
    study = session.study(learner)
    with session.progress_bar("learning"):
        # Only this model needs its working, and not the folds'.
        model: RuleSet = replace(learner, explain=explain).fit(study.training, study.observe)
        study.model = model
        accuracy = model.training_accuracy(study.training)
    if explain:
        session.show_working(model.working)
    if request.as_json:
        session.record |= {
            "rules": records.rules(model.rules),
            "fallbacks": records.rules(model.fallbacks),
            "training_accuracy": accuracy,
        }
    if request.emit:
        _emit(session, study)
    elif model.tree:
        session.say(tree_text.tree(model.tree, sys.stdout.encoding or ""))
    else:
        session.say(report.rules(model.rules))
    total = len(study.training)
    tally = f"{round(accuracy * total)} of {total} training rows right ({accuracy:.1%})"
    session.say([f"{counted(len(model.rules), 'rule')}; {tally}", *report.fallbacks(model.fallbacks)])
    if study.predicts_unseen_rows:
        session.show_predictions(study)
    if request.plot:
        from .. import pictures
        from . import plots, tree_plot

        if model.tree and not request.axes:
            figure = tree_plot.tree(model.tree)
        else:
            asked = (study.rows, study.predictions) if request.examples else None
            figure = plots.boundary(learner, study.training, request.axes, asked)
        pictures.save(figure, request.plot, request.inputs)
    session.finish(study)


def require_classes(table: Table) -> None:
    if table.target is not None and table.target.is_numeric:
        raise DefruleError(
            f"the target {table.target.name!r} is numeric, and only knn predicts numbers. "
            "Choose another with --target, or give it to --nominal if its numbers name classes"
        )


def _emit(session: Session, study: Study) -> None:
    from defrule.rules.models.export import to_clips, to_python

    program = (to_clips if session.request.emit == "clips" else to_python)(study.model)
    if session.request.as_json:
        session.record["program"] = program
    else:
        click.echo(program.encode(), nl=False)  # a source file is UTF-8, whatever the console is

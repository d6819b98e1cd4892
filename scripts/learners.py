"""defrule learners"""

from typing import Any

import click

from .learning import options

DEFAULT_FOLDS = 10


@click.command("learners", epilog=options.DATA_HELP)
@click.option("-k", type=click.IntRange(1), default=3, show_default=True, metavar="N", help="KNN's k.")
@options.evaluating
@options.reading
def command(k: int, **common: Any) -> None:
    """Set KNN, ID3, PRISM and 1R side by side.

    All get the same folds: ten by default, or one for each row of a smaller table. The baseline always
    predicts the commonest class.

    \b
    Example:
      defrule learners iris --cv 10
    """
    from defrule.facts.datasets import default_metric
    from defrule.rules.evaluation.baseline import Baseline
    from defrule.rules.evaluation.study import best
    from defrule.rules.id3 import ID3
    from defrule.rules.learner import Learner
    from defrule.rules.neighbours.learner import KNN
    from defrule.rules.one_r import OneR
    from defrule.rules.prism import Prism

    from .learning import records, report
    from .learning.induction import require_classes
    from .learning.session import Session

    request = options.Request.of(common)
    session = Session(request)
    require_classes(session.data.table)
    knn = KNN(k, default_metric(request.data))
    # The baseline comes first, so that a learner must beat it to be called best.
    learners: dict[str, Learner] = {
        "baseline": Baseline(),
        "knn": knn,
        "id3": ID3(),
        "prism": Prism(),
        "1r": OneR(),
    }
    studies = {name: session.study(learner) for name, learner in learners.items()}
    for name, study in studies.items():
        if not request.ways_to_test:
            study.folds = DEFAULT_FOLDS if len(study.training) > DEFAULT_FOLDS else "loo"
        session.predict(study, name)
    chosen = best(list(studies.values()))
    session.record["learners"] = {name: records.measures(study.scores) for name, study in studies.items()}
    session.say(report.side_by_side("learner", list(studies.items()), chosen))
    session.finish(chosen)

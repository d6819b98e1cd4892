"""defrule knn"""

from typing import Any

import click

from .learning import options

_COUNT = click.IntRange(1)


@click.command("knn", epilog=options.DATA_HELP)
@click.option("-k", type=_COUNT, default=3, show_default=True, metavar="N", help="How many neighbours vote.")
@click.option(
    "--metric",
    type=click.Choice(["euclidean", "manhattan"]),
    help="[default: euclidean; manhattan for slides]",
)
@click.option("--predict", metavar="ID", multiple=True, help="Hold out this row, and show its distances.")
@click.option("--pairwise", is_flag=True, help="Compare every pair by the slides' rules, with no index.")
@click.option("--weighted", is_flag=True, help="Weight each vote by 1/d^2.")
@click.option("--scale/--no-scale", default=True, help="Scale numbers by their range. [default: scale]")
@click.option(
    "--index",
    type=click.Choice(["auto", "scan", "kd-tree", "ball-tree"]),
    default="auto",
    help="How to find the nearest rows.",
)
@click.option("--select", type=_COUNT, metavar="N", help="Keep the N most telling features.")
@click.option("--pca", "components", type=_COUNT, metavar="N", help="Reduce to N principal components.")
@click.option("--sweep", metavar="1-15", callback=options.sweep_values, help="Try each of these for k.")
@click.option("--neighbours", "--neighbors", is_flag=True, help="List each prediction's neighbours.")
@click.option("--explain", is_flag=True, help="Print each neighbour's weight, and the vote totals.")
@options.evaluating
@options.inspecting
@options.reading
def command(predict: tuple[str, ...], sweep: list[int], neighbours: bool, explain: bool, **rest: Any) -> None:
    """Predict rows from their k nearest neighbours.

    Unless told otherwise, it predicts the rows that have no label or, if there are none, leaves out each row
    in turn. A numeric target makes it regression.

    \b
    Examples:
      defrule knn slides --cv loo
      defrule knn slides --predict 6 --watch rules
      defrule knn slides --example small,green,wedge --weighted --explain
      defrule knn iris --cv 10 --sweep 1-15 --plot k.png
    """
    from defrule.facts.datasets import default_metric
    from defrule.rules.neighbours.learner import KNN

    from .learning.nearest import run

    names = ("k", "metric", "pairwise", "weighted", "scale", "index", "select", "components")
    settings = {name: rest.pop(name) for name in names}
    request = options.Request.of(rest)
    if predict and request.ways_to_test not in ([], ["--test"]):
        raise click.UsageError(f"give either {request.ways_to_test[0]} or --predict")
    settings["metric"] = settings["metric"] or default_metric(request.data)
    run(KNN(**settings, rules=request.rules), request, predict, sweep, neighbours, explain)

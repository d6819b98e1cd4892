"""--watch, --trace, --profile and --debug, applied to the engines that a learner makes."""

import sys

import click

from defrule import KnowledgeEngine
from defrule.python.watch_lines import Watcher
from defrule.rules.evaluation.folds import stage
from defrule.rules.learner import Observer

from .options import Request


def observer(request: Request) -> Observer | None:
    """The trace and the profile are written when the command ends."""
    context = click.get_current_context()
    observers: list[Observer] = []
    if request.watch:
        stream = sys.stderr if request.as_json or request.emit else sys.stdout
        observers.append(lambda engine: Watcher(engine, request.watch, stream.write))
    if request.trace:
        from ..trace import traced

        page = context.with_resource(traced(request.trace, request.data, request.inputs))
        observers.append(lambda engine: page(engine, stage.get()))
    if request.profile:
        from ..profiling import profiled

        observers.append(context.with_resource(profiled()))
    first_only: list[Observer] = []
    if request.debug:
        from ..debug import debug_engine

        first_only.append(debug_engine)

    def observe(engine: KnowledgeEngine) -> None:
        for each in observers + first_only:
            each(engine)
        first_only.clear()

    return observe if observers or first_only else None

"""--watch, --trace and --debug, applied to the engines that a learner makes."""

from defrule.rules.learner import Observer
from defrule.scripts.learning.options import Request


def observer(request: Request) -> Observer | None:
    return None

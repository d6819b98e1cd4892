"""`%load_ext defrule`: the `%%clips` cell, our matcher under Experta's name, and results as HTML."""

import sys
from contextlib import ExitStack
from functools import partial, update_wrapper
from typing import Any

from defrule.programs.imports import OURS, experta_with
from defrule.python.stock import experta

from .cell import clips_cell
from .results import FORMATTERS

_loaded = ExitStack()


def load_ipython_extension(shell: Any) -> None:
    _loaded.enter_context(experta_with(OURS))
    shell.register_magic_function(update_wrapper(partial(clips_cell, shell), clips_cell), "cell", "clips")
    _loaded.callback(shell.magics_manager.magics["cell"].pop, "clips", None)
    html = shell.display_formatter.formatters["text/html"]
    for kind, formatter in FORMATTERS.items():
        html.for_type(kind, formatter)
        _loaded.callback(html.pop, kind, None)
    if any(value is experta or value is experta.KnowledgeEngine for value in shell.user_ns.values()):
        print(
            "defrule: Experta was imported before this. To use defrule's matcher, run that import "
            "and your classes again.",
            file=sys.stderr,
        )


def unload_ipython_extension(shell: Any) -> None:
    _loaded.close()

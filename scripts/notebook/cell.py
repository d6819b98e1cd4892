"""The `%%clips` cell."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from defrule.clips.engine import ClipsEngine
from defrule.clips.loader import loads
from defrule.model.errors import DefruleError
from defrule.model.values import written

from ..trace import trace

DEFAULT_NAME = "clips_engine"


def clips_cell(shell: Any, line: str, cell: str) -> None:
    """Run the cell as if it were typed at CLIPS's prompt.

    %%clips [NAME] [--trace]

    Cells share the engine in the variable NAME, by default `clips_engine`, which is made if need be.
    With --trace, what the cell does is shown as a page to step through.
    """
    words = line.split()
    names = [word for word in words if word != "--trace"] or [DEFAULT_NAME]
    with _brief_errors(), suppress(SystemExit), ExitStack() as stack:  # (exit) ends only the cell
        if len(names) > 1 or not names[0].isidentifier():
            raise DefruleError("usage: %%clips [NAME] [--trace], with the CLIPS code on the lines below")
        engine = _engine(shell.user_ns, names[0])
        if "--trace" in words:
            stack.callback(lambda: _show(shell, page))  # once it is whole, even after an error
            page = stack.enter_context(trace(engine))
        value = engine.evaluate(f"\n{cell}", "<cell>")  # the magic has the first line
        if value is not None:
            print(written(value))


def _engine(variables: dict[str, Any], name: str) -> ClipsEngine:
    if name not in variables:
        variables[name] = loads("")()
    engine = variables[name]
    if not isinstance(engine, ClipsEngine):
        raise DefruleError(f"{name} is not a CLIPS engine; choose another name after %%clips")
    return engine


def _show(shell: Any, page: object) -> None:
    shell.display_pub.publish(*shell.display_formatter.format(page))


@contextmanager
def _brief_errors() -> Iterator[None]:
    """IPython prints these lines in place of a traceback through our code."""
    try:
        yield
    except DefruleError as error:
        vars(error)["_render_traceback_"] = str(error).splitlines
        raise

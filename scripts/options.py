"""The options that commands share."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click
from click.shell_completion import CompletionItem

from defrule.kernel.strategies import STRATEGIES
from defrule.model.errors import LoadError
from defrule.programs import Outcome, Program
from defrule.python.watch_lines import ITEMS

PROGRAM_HELP = "PROGRAM is a Python file, CLIPS files to load in order, or the built-in slides-knn."
FILE = click.Path(readable=False)  # for completion; the readers say what is wrong with a file
Command = Callable[..., Any]


class ProgramCommand(click.Command):
    """Keeps what follows `--` for the program itself."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ours = args.index("--") if "--" in args else len(args)
        ctx.meta["arguments"] = tuple(args[ours + 1 :])
        return super().parse_args(ctx, args[:ours])


def takes_program(command: Command) -> Command:
    """Adds PROGRAM..., --facts, --strategy and --engine, and passes them on as one `program`."""

    @click.argument("files", metavar="PROGRAM...", nargs=-1, required=True, type=FILE)
    @click.option(
        "--facts", metavar="FILE", multiple=True, type=FILE, help="Assert these facts after the reset."
    )
    @click.option(
        "--strategy",
        type=click.Choice(list(STRATEGIES), case_sensitive=False),
        metavar="NAME",
        help=f"The order among rules of equal salience: {', '.join(STRATEGIES)}.",
    )
    @click.option("--engine", metavar="NAME", help="The engine to use, if a Python file has several.")
    @wraps(command)
    def with_program(
        files: tuple[str, ...], facts: tuple[str, ...], strategy: str | None, engine: str | None, **rest: Any
    ) -> Any:
        arguments = click.get_current_context().meta.get("arguments", ())
        return command(program=Program(files, facts, strategy, arguments, engine, _built_in(files)), **rest)

    return with_program


def _built_in(files: tuple[str, ...]) -> Any:
    name = files[0]
    if os.path.exists(name) or os.path.splitext(name)[1] or os.path.dirname(name):
        return None
    from defrule.rules.builtin import BUILTINS

    if name not in BUILTINS:
        raise LoadError(f"there is no file {name}, and no such built-in program (try {', '.join(BUILTINS)})")
    if len(files) > 1:
        raise LoadError(f"{name} runs alone: give it facts with --facts {files[1]}")
    return BUILTINS[name].engine


class WatchItems(click.ParamType):  # type: ignore[type-arg]
    name = "items"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, ...]:
        items = value.lower().replace(",", " ").split()
        for item in items or [value]:
            if item not in (*ITEMS, "all"):
                self.fail(f"cannot watch {item!r}; choose from {', '.join(ITEMS)}, all", param, ctx)
        return tuple(ITEMS if "all" in items else items)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        done, comma, last = incomplete.rpartition(",")
        return [CompletionItem(done + comma + item) for item in (*ITEMS, "all") if item.startswith(last)]


watch = click.option(
    "--watch",
    type=WatchItems(),
    multiple=True,
    callback=lambda _context, _parameter, given: tuple(dict.fromkeys(sum(given, ()))),
    metavar="rules,facts,...",
    help=f"Print CLIPS's watch lines for any of: {', '.join(ITEMS)}, all.",
)


def report(outcome: Outcome) -> None:
    sys.stdout.flush()
    for note in outcome.notes:
        click.echo(f"defrule: {note}", err=True)

"""The options that commands share."""

import math
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click
from click.shell_completion import CompletionItem

from defrule.files import assuming_encoding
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


def takes_encoding(command: Command) -> Command:
    """Adds --encoding, which holds while the command runs."""

    @click.option("--encoding", metavar="NAME", help="The encoding of the files that are not in UTF-8.")
    @wraps(command)
    def with_encoding(encoding: str | None, **rest: Any) -> Any:
        try:
            "".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise LoadError(f"there is no text encoding {encoding!r}; try utf-8 or windows-1252") from None
        with assuming_encoding(encoding):
            return command(**rest)

    return with_encoding


def takes_program(command: Command, required: bool = True) -> Command:
    """Adds PROGRAM..., --facts, --strategy, --engine and --encoding, and passes them on as one `program`."""

    @click.argument(
        "files", metavar="PROGRAM..." if required else "[PROGRAM...]", nargs=-1, required=required, type=FILE
    )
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
    @takes_encoding
    @wraps(command)
    def with_program(
        files: tuple[str, ...], facts: tuple[str, ...], strategy: str | None, engine: str | None, **rest: Any
    ) -> Any:
        context = click.get_current_context()
        arguments, encoding = context.meta.get("arguments", ()), context.params["encoding"]
        built_in = _built_in(files) if files else None
        return command(program=Program(files, facts, strategy, arguments, engine, built_in, encoding), **rest)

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


def _refuse_nan(_context: object, _parameter: object, seconds: float) -> float:
    if math.isnan(seconds):  # which no range excludes
        raise click.BadParameter("nan is not a number of seconds")
    return seconds


def timeout(default: float, meaning: str) -> Callable[[Command], Command]:
    return click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        default=default,
        callback=_refuse_nan,
        metavar="SECONDS",
        help=f"{meaning}  [default: {default:g}]",
    )


def report(outcome: Outcome) -> None:
    sys.stdout.flush()
    for note in outcome.notes:
        click.echo(f"defrule: {note}", err=True)

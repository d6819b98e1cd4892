"""The `defrule` command: it loads one subcommand, and gives each way of failing a message and a status."""

import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import GeneratorType
from typing import Any, NoReturn

import click

from defrule import __version__
from defrule.kernel import COMPILED
from defrule.model.errors import DefruleError

KERNEL = "compiled" if COMPILED else "uncompiled and much slower: install it again with a C compiler at hand"
NAMES = "run shell debug compare mark translate check network knn id3 prism 1r learners"
MODULES = {name: name for name in NAMES.split()} | {"1r": "oner"}
FAILED = 2
INTERRUPTED = 128 + signal.SIGINT  # as shells report a death by signal
PIPE_CLOSED = 141


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        command: click.Command = import_module(f"defrule.scripts.{MODULES[cmd_name]}").command
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in MODULES and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = [f"run {args[0]}"] if os.path.isfile(args[0]) else get_close_matches(args[0], MODULES, 1)
            ctx.fail(f"No such command {args[0]!r}." + (f" Try 'defrule {close[0]}'." if close else ""))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Click would report these as "Aborted!" or not at all, with status 1, which is `compare`'s."""
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()  # so that a message comes after the output, and a failure to write shows
        except DefruleError as error:
            _leave(FAILED, str(error))
        except (KeyboardInterrupt, click.Abort) as error:
            _leave(INTERRUPTED, "\n".join(["interrupted", *getattr(error, "__notes__", ())]))
        except EOFError:
            _leave(FAILED, "the input ended before the question was answered")
        except MemoryError:
            _leave(FAILED, "out of memory")
        except OSError as error:
            _system_failure(error)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, "--version", message=f"defrule %(version)s, {KERNEL}")
def commands() -> None:
    """Run, debug and compare rule programs written for Experta or CLIPS, and learn rules from data.

    \b
    Examples:
      defrule run family.clp --watch rules
      defrule debug my_rules.py --facts today.fct
      defrule knn slides --cv loo
    """


def main() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:  # closed by whoever started us
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        commands(prog_name="defrule")
    except OSError as error:  # while printing help
        _system_failure(error)
    finally:
        _abandon_garbage()


def _abandon_garbage() -> None:
    """Freeing working memory at exit is a waste, unless something waits for that, as an open file does."""
    objects = gc.get_objects()
    has_finaliser: Callable[[type], bool] = cache(lambda kind: hasattr(kind, "__del__"))
    while objects:  # in one pass, since there may be far more than the processor's cache holds
        each = objects.pop()
        if has_finaliser(type(each)) and _has_unfinished_work(each):
            return
    gc.freeze()


def _has_unfinished_work(finalised: Any) -> bool:
    if type(finalised) is GeneratorType:
        return finalised.gi_suspended
    buffers = [getattr(stream, "buffer", None) for stream in (sys.stdin, sys.stdout, sys.stderr)]
    standard = [
        sys.stdin,
        sys.stdout,
        sys.stderr,
        *buffers,
        *(getattr(each, "raw", None) for each in buffers),
    ]
    return all(finalised is not stream for stream in standard)


def _system_failure(error: OSError) -> NoReturn:
    if error.filename:
        _leave(FAILED, f"{error.filename}: {error.strerror}")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again as it exits
    if error.errno == errno.EPIPE:
        sys.exit(PIPE_CLOSED)  # the reader has all that it wants, as with `| head`
    _leave(
        FAILED, f"cannot write the output: {error.strerror}" if error.errno == errno.ENOSPC else str(error)
    )


def _leave(status: int, message: str) -> NoReturn:
    click.echo(f"defrule: {message}", err=True)
    sys.exit(status)

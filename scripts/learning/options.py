"""The options that the learners' commands have in common. Nothing heavy is imported here."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any, Literal, TypeVar

import click

from defrule.facts.options import DATASETS, ReadOptions

from ..options import FILE, watch

Function = TypeVar("Function", bound=Callable[..., Any])

DATA_HELP = f"DATA is a CSV, TSV, ARFF, xlsx or CLIPS facts file, or one of: {', '.join(DATASETS)}."
MOST_SWEPT = 1000


@dataclass(frozen=True)
class Request:
    data: str
    reading: ReadOptions
    folds: int | Literal["loo"] | None
    seed: int
    test: str | None
    split: float | None
    jobs: int | None
    as_json: bool
    examples: tuple[str, ...] = ()
    rules: str | None = None
    output: str | None = None
    plot: str | None = None
    axes: tuple[str, str] | None = None
    watch: tuple[str, ...] = ()
    profile: bool = False
    trace: str | None = None
    debug: bool = False
    compare: bool = False
    emit: str | None = None

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Request":
        names = {field.name for field in fields(ReadOptions)}
        reading = ReadOptions(**{name: options[name] for name in names})
        return cls(reading=reading, **{name: value for name, value in options.items() if name not in names})

    def __post_init__(self) -> None:
        if len(self.ways_to_test) > 1:
            raise click.UsageError("give either {} or {}".format(*self.ways_to_test))
        if self.axes and not self.plot:
            raise click.UsageError("--axes needs --plot FILE")
        if len(set(map(os.path.realpath, self.outputs))) < len(self.outputs):
            raise click.UsageError("--output, --plot and --trace need different files")

    @property
    def ways_to_test(self) -> list[str]:
        """The options given that say which rows to predict."""
        given = {"--cv": self.folds, "--split": self.split, "--test": self.test, "--example": self.examples}
        return [option for option, value in given.items() if value]

    @property
    def outputs(self) -> list[str]:
        return [path for path in (self.output, self.plot, self.trace) if path]

    @property
    def inputs(self) -> list[str]:
        return [path for path in (self.data, self.test, self.rules) if path]


def _folds(_context: click.Context, _option: click.Parameter, text: str | None) -> int | str | None:
    if text is None or text.lower() == "loo":
        return text and "loo"
    if not (text.isdecimal() and len(text) < 10 and int(text) > 1):
        raise click.BadParameter(f"{text!r} is neither loo nor a number of folds from 2 up")
    return int(text)


def _percentage(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    with suppress(ValueError):
        if 1 <= (percentage := float(text.removesuffix("%"))) < 100:
            return percentage
    raise click.BadParameter("give the percentage of rows to learn from, at least 1 and under 100, as in 66")


def _jobs(_context: click.Context, _option: click.Parameter, jobs: int | None) -> int | None:
    if jobs == 0:
        raise click.BadParameter("give 1 or more, or -1 for every core")
    return jobs


def _ordinals(
    _context: click.Context, _option: click.Parameter, texts: list[str]
) -> dict[str, tuple[str, ...]]:
    ordinals = {}
    for text in texts:
        name, _, listed = text.partition("=")
        levels = tuple(level.strip() for level in listed.split(","))
        if not all(levels) or len(set(levels)) < len(levels):
            raise click.BadParameter(f"{text!r} should name each level once, as in size=small,medium,large")
        ordinals[name] = levels
    return ordinals


def _delimiter(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    delimiter = "\t" if text in ("tab", "\\t") else text
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise click.BadParameter("give one character other than a quote, or the word tab")
    return delimiter


def sweep_values(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int]:
    """`1-15`, `1,3,5`, or `15` for 1 to 15."""
    if text is None:
        return []
    values: list[int] = []
    try:
        for part in (f"1-{text}" if text.isdecimal() else text).split(","):
            low, _, high = part.partition("-")
            values += range(int(low), int(high or low) + 1)[: MOST_SWEPT + 1]
    except ValueError:
        values = []
    if not 0 < len(values) <= MOST_SWEPT or min(values) < 1:
        raise click.BadParameter(f"give up to {MOST_SWEPT} values of k from 1 up, as in 1-15 or 1,3,5")
    return sorted(set(values))


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _without_blas_threads(command: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy starts them as it is imported, and they spin for a while on the cores that the folds need."""

    @wraps(command)
    def run(**options: Any) -> Any:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        return command(**options)

    return run


evaluating = _together(
    _without_blas_threads,
    click.argument("data", type=FILE),
    click.option("--cv", "folds", metavar="N|loo", callback=_folds, help="Cross-validate, or leave one out."),
    click.option(
        "--split",
        metavar="PERCENT",
        callback=_percentage,
        help="Learn from this share of the rows, and test on the rest.",
    ),
    click.option("--seed", default=1, show_default=True, help="Shuffles the rows for --cv and --split."),
    click.option("--test", type=FILE, metavar="FILE", help="Predict these rows. Labels are optional."),
    click.option(
        "--jobs",
        type=click.IntRange(-1, 1024),
        metavar="N",
        callback=_jobs,
        help="Folds to run at once; -1 for every core. [default: every core, if folds are slow]",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)

inspecting = _together(
    click.option(
        "--example",
        "examples",
        metavar="VALUE,...",
        multiple=True,
        help="Predict this row: its values in order, or NAME=VALUE for each.",
    ),
    click.option(
        "--rules",
        type=FILE,
        metavar="FILE",
        help="Use the subclass of this learner's rules in a Python file.",
    ),
    click.option("-o", "--output", type=FILE, metavar="FILE", help="Write the predictions as CSV."),
    click.option("--plot", type=FILE, metavar="FILE", help="Draw a picture: .png, .svg or .pdf."),
    click.option(
        "--axes", nargs=2, metavar="X Y", help="Plot the decision boundary over these two features."
    ),
    watch,
    click.option("--trace", type=FILE, metavar="FILE", help="Save the run as a page to step through."),
    click.option("--profile", is_flag=True, help="Report each rule's firings and time."),
    click.option("--debug", is_flag=True, help="Step through the first run in the debugger."),
    click.option("--compare", is_flag=True, help="Check the result against real CLIPS."),
)

reading = _together(
    click.option(
        "--target",
        metavar="COLUMN",
        help="What to predict. [default: class, target, label, or the last column]",
    ),
    click.option(
        "--id", metavar="COLUMN", help="What names the rows. [default: an identifier, if there is one]"
    ),
    click.option("--ignore", metavar="COLUMN,...", multiple=True, help="Leave these columns out."),
    click.option("--numeric", metavar="COLUMN,...", multiple=True, help="Learn from these as numbers."),
    click.option("--nominal", metavar="COLUMN,...", multiple=True, help="Learn from these as names."),
    click.option(
        "--ordinal",
        metavar="COLUMN=A,B,...",
        multiple=True,
        callback=_ordinals,
        help="Read a column as names in this order.",
    ),
    click.option("--missing", metavar="TEXT", multiple=True, help="Read this as missing, like ? and blanks."),
    click.option("--delimiter", metavar="CHAR", callback=_delimiter, help="What separates cells."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--header", type=click.IntRange(0), metavar="LINE", help="The header's line; 0 for none."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="The text's encoding. [default: detected]"),
)

learning_rules = _together(
    click.option("--explain", is_flag=True, help="Print the working behind each choice."),
    click.option("--emit", type=click.Choice(["clips", "python"]), help="Print the rules as a program."),
    evaluating,
    inspecting,
    reading,
)

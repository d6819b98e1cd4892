"""One run of a learner's command: its files, its observers, and where its output goes."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import click

from defrule.facts.datasets import read_data
from defrule.facts.reading import Reading
from defrule.facts.table import Table
from defrule.files import check_output, replacing
from defrule.rules.evaluation.folds import Progress
from defrule.rules.evaluation.study import Study
from defrule.rules.learner import Learner, Step

from . import records, report
from .examples import typed_rows
from .observing import observer
from .options import Request

PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


class Session:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.record: records.Record = {}
        self._has_printed = False
        for path in request.outputs:
            check_output(path, request.inputs)
        if request.plot and not request.plot.lower().endswith(PICTURE_SUFFIXES):
            raise click.UsageError(f"the name after --plot must end in one of {', '.join(PICTURE_SUFFIXES)}")
        self.observe = observer(request)
        self.data = self._read(request.data)
        self.test = self._read(request.test, self.data.table) if request.test else None
        self.examples = (
            typed_rows(request.examples, self.data.table, request.reading) if request.examples else None
        )

    def _read(self, name: str, like: Table | None = None) -> Reading:
        options = self.request.reading
        if like is not None and options.header:  # a line number is true of one file only
            options = replace(options, header=None)
        reading = read_data(name, options, like)
        click.echo("\n".join(report.account(reading)), err=True)
        return reading

    def study(self, learner: Learner) -> Study:
        request = self.request
        test = self.test.table if self.test else self.examples
        return Study(
            learner,
            self.data.table,
            test,
            folds=request.folds,
            split=request.split,
            seed=request.seed,
            jobs=request.jobs,
            may_fork=True,
            observe=self.observe,
        )

    def say(self, lines: Iterable[str]) -> None:
        """Print a paragraph of the report, which gives way to JSON and steps aside for a program."""
        if not self.request.as_json and (text := "\n".join(lines)):
            click.echo("\n" * self._has_printed + text, err=bool(self.request.emit))
            self._has_printed = True

    @contextmanager
    def progress_bar(self, title: str, in_steps: bool = False) -> Iterator[Progress | None]:
        """A bar that has no steps moves by a thread, which must not be there when folds fork."""
        if self.observe or not sys.stderr.isatty():
            yield None
            return
        from rich.console import Console
        from rich.progress import Progress as Bar

        console = Console(stderr=True)
        with Bar(console=console, auto_refresh=not in_steps, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)

    def predict(self, study: Study, title: str = "predicting") -> None:
        with self.progress_bar(title, in_steps=bool(study.folds)) as study.progress:
            _ = study.predictions

    def show_working(self, steps: Sequence[Step]) -> None:
        if self.request.as_json:
            self.record["working"] = [step._asdict() for step in steps]
        for step in steps:
            self.say(report.working(step))

    def show_predictions(self, study: Study) -> None:
        self.predict(study)
        if self.request.as_json:
            self.record |= {"predictions": records.predictions(study), **records.measures(study.scores)}
            return
        are_the_point = not self.request.output and (study.neighbours or study.scores is None)
        if are_the_point or len(study.rows) <= report.MOST_ROWS_LISTED:
            self.say(report.predictions(study))
        if study.scores:
            self.say(report.summary(study, study.scores))

    def finish(self, study: Study) -> None:
        request = self.request
        if request.output:
            with replacing(request.output, request.inputs) as path:
                records.write_predictions(study, path)
        agrees = self._compare(study) if request.compare else True
        if request.as_json:
            click.echo(json.dumps(self.record))
        if not agrees:
            click.get_current_context().exit(1)

    def _compare(self, study: Study) -> bool:
        from defrule.rules.evaluation.verify import against_clips

        verdict = against_clips(study.model, study.rows)
        self.record["compare"] = {"agree": verdict.agree, "message": verdict.message}
        self.say([verdict.message])
        return verdict.agree

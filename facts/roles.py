"""Which column is the target, which names the rows, and which are learned from."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from defrule.model.errors import LoadError

from . import identifiers
from .identifiers import Verdict
from .kinds import Converter
from .numerals import is_number
from .options import ReadOptions
from .sheet import Sheet
from .table import Column, Table

TARGET_HEADINGS = ("class", "target", "label")
LONGEST_ROW_NAME = 100  # characters; more is free text

_NAMING = (Verdict.IDENTIFIER, Verdict.UNIQUE_WORDS, Verdict.SET_ASIDE)


@dataclass
class Roles:
    """Gives each column of a sheet its role, and reports all the doubtful ones at once."""

    sheet: Sheet
    options: ReadOptions
    remarks: dict[str, str] = field(default_factory=dict)  # by column: why it is not a feature
    _faults: list[LoadError] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._convert = Converter(self.sheet, self.options)

    def for_training(self) -> Table:
        sheet, options = self.sheet, self.options
        ignored = self._all(options.ignore)
        typed = self._typed()
        ids = self._one(options.id) if options.id else self._marked_as_id(typed)
        if ids in ignored:
            ids = None
        rest = [column for column in sheet.columns if column is not ids and column not in ignored]
        labels = self._one(options.target) if options.target else self._usual_target(rest, typed)
        if labels is None or labels not in rest:
            raise LoadError(f"{sheet.file}: the target cannot also be the id, or be ignored")
        rest.remove(labels)
        self.remarks |= {column.name: "ignored" for column in ignored}
        self.remarks |= {column.name: "empty" for column in rest if column.missing.all()}
        rest = [column for column in rest if column.name not in self.remarks]
        alone = sum(not identifiers.is_plainly_an_id(column) for column in rest) == 1

        features, names, target = [], [], labels
        for column in rest:
            with self._noting_faults():
                verdict = (
                    Verdict.FEATURE if column in typed else identifiers.judge(column, self._convert, alone)
                )
                if verdict in (Verdict.FEATURE, Verdict.CATEGORY):
                    kind = "nominal" if verdict is Verdict.CATEGORY else typed.get(column)
                    features.append(self._as(kind, column) if kind else self._convert.feature(column))
                else:
                    self._leave_out(column, verdict)
                    names += [column] * (verdict in _NAMING)
        with self._noting_faults():
            target = self._target(labels, typed.get(labels))
        if not (features or self._faults):
            reasons = "".join(f"\n  {name} is left out: {why}" for name, why in self.remarks.items())
            raise LoadError(
                f"{sheet.file} has no column to learn from besides the target, {labels.name!r}{reasons}"
            )
        return self._table(ids or self._best_name(names), features, target)

    def for_predicting(self, like: Table) -> Table:
        sheet, options = self.sheet, self.options
        features, target, used = [], None, []
        for model in like.features:
            with self._noting_faults():
                used.append(self._one(model.name))
                features.append(self._like(model, used[-1], is_target=False))
        if like.target is not None and (labels := sheet.find(like.target.name)) is not None:
            used.append(labels)
            with self._noting_faults():
                target = self._like(like.target, labels, is_target=True)
                self._require_known_label(target, like.target)
        rest = [column for column in sheet.columns if column not in used]
        self.remarks |= {column.name: "not used in training" for column in rest}
        rest = [column for column in rest if all(column is not sheet.find(name) for name in options.ignore)]
        ids = sheet.find(options.id) if options.id else self._marked_as_id({})
        if ids not in rest:
            named = sheet.find(like.id_name or "")
            ids = self._best_name([c for c in rest if c is named]) or self._best_name(
                filter(identifiers.is_plainly_an_id, rest)
            )
        if ids is not None:
            del self.remarks[ids.name]
        return self._table(ids, features, target)

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except LoadError as fault:
            self._faults.append(fault)

    def _table(self, ids: Column | None, features: list[Column], target: Column | None) -> Table:
        with self._noting_faults():
            names = np.arange(1, len(self.sheet.lines) + 1) if ids is None else self._convert.ids(ids)
        if self._faults:
            first, *others = self._faults
            raise LoadError("\n".join([first.message, *map(str, others)]), first.position)
        return Table(names, tuple(features), target, None if ids is None else ids.name)

    def _one(self, name: str) -> Column:
        if (column := self.sheet.find(name)) is None:
            names = ", ".join(column.name for column in self.sheet.columns)
            raise LoadError(f"{self.sheet.file} has no column {name!r}; it has {names}")
        return column

    def _all(self, names: Iterable[str]) -> list[Column]:
        """A name that is not a column's may be a list of them."""
        lists = ([name] if self.sheet.find(name) is not None else name.split(",") for name in names)
        return [self._one(part) for parts in lists for part in parts]

    def _typed(self) -> dict[Column, str]:
        """The columns whose kind the user gave, which are thereby features."""
        typed: dict[Column, str] = {}
        for kind in "numeric", "nominal", "ordinal":
            for column in self._all(getattr(self.options, kind)):
                if typed.setdefault(column, kind) != kind:
                    raise LoadError(
                        f"column {column.name!r} can be only one of --numeric, --nominal and --ordinal"
                    )
        return typed

    def _as(self, kind: str, column: Column) -> Column:
        if kind == "ordinal":
            levels = next(each for name, each in self.options.ordinal.items() if column in self._all([name]))
            return self._convert.ordinal(column, levels)
        return self._convert.numeric(column) if kind == "numeric" else self._convert.nominal(column)

    def _like(self, model: Column, column: Column, is_target: bool) -> Column:
        if model.is_numeric:
            column = self._convert.numeric(column)
        elif model.kind == "ordinal":
            column = self._convert.ordinal(column, model.levels)
        else:
            column = (self._convert.classes if is_target else self._convert.nominal)(column, model.levels)
        return replace(column, name=model.name)

    def _marked(self, role: str, columns: list[Column]) -> list[Column]:
        return [column for column in columns if self.sheet.roles.get(column.name) == role]

    def _marked_as_id(self, typed: dict[Column, str]) -> Column | None:
        target = self.sheet.find(self.options.target or "")
        return next((c for c in self._marked("id", self.sheet.columns) if c not in (target, *typed)), None)

    def _usual_target(self, columns: list[Column], typed: dict[Column, str]) -> Column | None:
        file = self.sheet.file
        aside = self._marked("aside", columns)
        columns = [c for c in columns if c in typed or not (c in aside or identifiers.is_plainly_an_id(c))]
        if not columns:
            return None
        last = columns[-1]
        headed = self._marked("target", columns) or [c for c in columns if c.name.lower() in TARGET_HEADINGS]
        if len(headed) > 1 and last not in headed:
            names = " or ".join(repr(column.name) for column in headed)
            raise LoadError(f"{file}: the target could be {names}; name it with --target")
        if headed:
            return headed[-1]
        if not (last in typed or self._convert.holds_numbers(last)) and identifiers.makes_no_classes(last):
            raise LoadError(
                f"{file}: the last column, {last.name!r}, holds dates, names or free text, not classes; "
                "name the target with --target"
            )
        return last

    def _target(self, column: Column, kind: str | None) -> Column:
        if column.missing.all():
            raise LoadError(
                f"{self.sheet.file}: the target column {column.name!r} is empty; name another with --target"
            )
        return self._as(kind, column) if kind else self._convert.target(column)

    def _require_known_label(self, labels: Column, model: Column) -> None:
        given = labels.take(~labels.missing)
        if not model.is_numeric and len(given) and not np.isin(given.data, model.data).any():
            raise self.sheet.error(
                int(labels.missing.argmin()),
                f"no label in column {labels.name!r} occurs in training: this file has {_some(labels)}, and "
                f"training has {_some(model)}. Spell them alike, or leave them blank",
            )

    def _leave_out(self, column: Column, verdict: Verdict) -> None:
        option = "--numeric" if all(map(is_number, column.levels)) else "--nominal"
        self.remarks[column.name] = f"{verdict.value} ({option} makes it a feature)"

    def _best_name(self, columns: Iterable[Column]) -> Column | None:
        """The first that can name every row, but one headed id comes before all others."""
        ranked = sorted(columns, key=lambda column: column.name.lower() != "id")
        return next(filter(self._can_name_rows, ranked), None)

    def _can_name_rows(self, column: Column) -> bool:
        if self.sheet.roles.get(column.name) == "aside" and self._convert.holds_numbers(column):
            return False
        is_short = all(len(level) <= LONGEST_ROW_NAME for level in column.levels)
        return is_short and identifiers.all_differ(
            column if column.is_numeric else self._convert.classes(column)
        )


def _some(column: Column) -> str:
    values = [value for value in dict.fromkeys(column.values()) if value is not None]
    return ", ".join(map(repr, values[:5])) + ", ..." * (len(values) > 5)

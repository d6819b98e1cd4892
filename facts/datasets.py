"""The bundled data sets. Each file in data/ opens with its credit."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from defrule.model.errors import LoadError

from .options import DATASETS, ReadOptions, mentions
from .reading import Reading, read
from .table import Column, Table

_ORDINALS = {"slides": {"size": ("small", "medium", "large")}}


def load_dataset(name: str) -> Table:
    if name not in DATASETS:
        raise LoadError(f"there is no data set {name!r}; there are {', '.join(DATASETS)}")
    return _read_bundled(name, ReadOptions()).table


def is_bundled(name: str) -> bool:
    """A file of the same name comes first."""
    return name in DATASETS and not Path(name).is_file()


def read_data(name: str, options: ReadOptions, like: Table | None = None) -> Reading:
    """A file or a bundled data set, fit to learn from or to predict."""
    if is_bundled(name):
        return _read_bundled(name, options, like)
    if not Path(name).suffix and not Path(name).exists():
        raise LoadError(f"{name} is neither a file nor a bundled data set ({', '.join(DATASETS)})")
    reading = read(name, options, like)
    if like is None and reading.table.target is not None:
        _require_variety(name, reading.table.target)
    return reading


def _require_variety(file: str, target: Column) -> None:
    known = target.take(~target.missing)
    if len(known) and (known.data == known.data[0]).all():
        raise LoadError(
            f"{file}: the target column {target.name!r} has only one value, {known.values()[0]!r}; "
            "name another with --target"
        )


def _read_bundled(name: str, options: ReadOptions, like: Table | None = None) -> Reading:
    usual, overridden = _ORDINALS.get(name, {}), (*options.nominal, *options.numeric)
    ordinal = {column: levels for column, levels in usual.items() if not mentions(overridden, column)}
    options = replace(options, ordinal={**ordinal, **options.ordinal}, encoding=None)
    return replace(read(Path(__file__).with_name("data") / f"{name}.arff", options, like), file=name)


def default_metric(name: str) -> Literal["euclidean", "manhattan"]:
    return "manhattan" if name == "slides" and is_bundled(name) else "euclidean"

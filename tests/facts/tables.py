"""Helpers for the readers' tests."""

from defrule.facts.options import ReadOptions
from defrule.facts.reading import read_table


def read_as(path, content, like=None, **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, ReadOptions(**options), like)


def cells(table):
    columns = [*table.features, *([table.target] if table.target is not None else [])]
    return {column.name: column.values() for column in columns}

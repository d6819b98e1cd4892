"""Small tables, and readable forms of what is learned from them."""

import numpy as np

from defrule import Listener
from defrule.facts.table import Column, Table


def column(name, values):
    is_text = any(isinstance(value, str) for value in values)
    return Column.nominal(name, values) if is_text else Column.numeric(name, values)


def table_of(target, **features):
    return Table.of([column(name, values) for name, values in features.items()], column("class", target))


def split(table, training_rows):
    return table.take(slice(training_rows)), table.take(slice(training_rows, None))


def untidy_table(seed, rows=60):
    """Mixed features with ties, missing values, contradictions, and values seen only in the last rows."""
    random = np.random.default_rng(seed)

    def draw(values):
        return [values[place] for place in random.integers(len(values), size=rows)]

    return table_of(
        draw(["a", "b", "c"]),
        color=[*draw(["red", "green", "blue", None])[2:], "mauve", "teal"],
        size=draw([0.1, 0.2, 0.3, 1, 2.5, -4, None]),
        count=[*draw([1, 2, 3])[2:], None, 99],
        flag=draw(["TRUE", "FALSE"]),
    )


def texts(rules):
    return [f"{' and '.join(map(str, rule.tests))} -> {rule.label}" for rule in rules]


def holds(test, row):
    value = row[test.feature]
    if test.op == "=":
        return value == test.value
    return value is not None and (value <= test.value if test.op == "<=" else value > test.value)


def rows_of(table):
    return [
        dict(zip(table.names, row, strict=True))
        for row in zip(*map(Column.values, table.features), strict=True)
    ]


def firings(run):
    """The names of the rules that fire in `run(observe)`."""
    names = []

    class Names(Listener):
        def fired(self, activation, *_):
            names.append(activation.rule.name)

    run(lambda engine: engine.listen(Names()))
    return names

"""Weka's format, by the rules of Weka 3.6: commas count as spaces, and a row ends with its line."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import nan

import numpy as np

from defrule.model.errors import LoadError, Position

from ..options import ReadOptions
from ..sheet import Sheet, recoded
from ..table import Column
from .delimited import filled_lines, read_regular

# A quote that is never closed ends with its line. Tokens keep their quotes, since '?' and '{' are values.
_TOKEN = re.compile(r"""[^\0- ,%'"{}]+|'(?>(?:[^'\\]+|\\.?)*)'?|"(?>(?:[^"\\]+|\\.?)*)"?|[{}]|%.*""")
_QUOTED = re.compile(r"""(['"])((?>(?:(?!\1)[^\\]|\\.?)*))""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_KINDS = {"numeric": "numeric", "integer": "numeric", "real": "numeric", "string": "text", "date": "date"}


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # as in Sheet.declared, or relational
    levels: tuple[str, ...] = ()


@dataclass
class Reader:
    file: str
    lines: list[str]
    options: ReadOptions
    line: int = 0  # the one last read, from 1
    notes: dict[str, None] = field(default_factory=dict)

    def sheet(self) -> Sheet:
        attributes = self._header()
        body = [line.strip() for line in self.lines[self.line - 1 :]]
        body[0] = body[0].lstrip(",")[len("@data") :].strip()
        body = ["" if line.startswith("%") else line for line in body]
        if (columns := self._plain_columns(attributes, body)) is not None:
            lines = filled_lines(body, self.line)
        else:
            statements = self._statements(body, self.line)
            rows = {line: self._row(attributes, tokens) for line, tokens in statements}
            lines = np.array(list(rows), int)
            cells = zip(*rows.values(), strict=True)
            columns = [Column.nominal(a.name, each) for a, each in zip(attributes, cells, strict=False)]
        declared = {a.name: "text" if a.kind == "relational" else a.kind for a in attributes}
        roles = {a.name: "aside" for a in attributes if a.kind == "relational"}
        sheet = Sheet(self.file, columns, lines, tuple(self.notes), declared, roles=roles)
        columns[:] = [self._as_declared(sheet, *pair) for pair in zip(columns, attributes, strict=False)]
        return sheet

    def _error(self, message: str) -> LoadError:
        return LoadError(message, Position(self.file, self.line, text=self.lines[self.line - 1]))

    def _statements(self, lines: Sequence[str], first: int) -> Iterator[tuple[int, list[str]]]:
        for line, text in enumerate(lines, first):
            self.line = line
            tokens = _TOKEN.findall(text)
            if tokens and tokens[-1].startswith("%"):
                tokens.pop()
            if tokens:
                yield line, tokens

    def _header(self) -> list[Attribute]:
        attributes: dict[str, Attribute] = {}
        depth = 0  # of relational attributes, whose own attributes are not columns
        for _, (keyword, *rest) in self._statements(self.lines, 1):
            match keyword.lower():
                case "@data" if attributes:
                    return list(attributes.values())
                case "@attribute":
                    attribute = self._attribute(rest)
                    if not depth and attributes.setdefault(attribute.name, attribute) is not attribute:
                        raise self._error("an earlier attribute has this name")
                    depth += attribute.kind == "relational"
                case "@end" if depth:
                    depth -= 1
                case other if other != "@relation":
                    raise self._error("expected @attribute, or @data after the attributes")
        raise LoadError(f"{self.file} has no @data line")

    def _attribute(self, tokens: list[str]) -> Attribute:
        match tokens:
            case [name, "{", *levels, "}"]:
                return Attribute(_text(name), "nominal", tuple(map(_text, levels)))
            case [_, "{", *_]:
                raise self._error(
                    "this list of values does not end with }; a value may need quotes around it"
                )
            case [name, "relational" | "RELATIONAL" | "Relational"]:
                return Attribute(_text(name), "relational")
            case [name, kind, *_] if kind := _KINDS.get(re.split(r"\W", _text(kind).lower())[0], ""):
                return Attribute(_text(name), kind)
        raise self._error(
            "this attribute is not numeric, nominal, a string or a date; its name may need quotes around it"
        )

    def _plain_columns(self, attributes: list[Attribute], body: list[str]) -> list[Column] | None:
        data = "\n".join(body)
        if not any(body) or any(mark in data for mark in "'\"{%"):
            return None
        numeric = {index for index, attribute in enumerate(attributes) if attribute.kind == "numeric"}
        names = [attribute.name for attribute in attributes]
        columns = read_regular(body, ",", names, numeric, {"?", *self.options.missing})
        if columns is None or any(len(_TOKEN.findall(x)) != 1 for column in columns for x in column.levels):
            return None
        return [c if c.is_numeric else recoded(c, (_TOKEN.findall(x)[0] for x in c.levels)) for c in columns]

    def _row(self, attributes: list[Attribute], tokens: list[str]) -> Sequence[str | None]:
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            tokens = tokens[:-3]
            self.notes["the rows' weights are not used"] = None
        if tokens[0] == "{":
            return self._sparse_row(attributes, tokens)
        # Weka passes over one word too many. That is safe only if the row's values cannot have shifted.
        classes = attributes[-1].levels
        if len(tokens) == len(attributes) + 1 and classes and _text(tokens[-1]) not in classes:
            tokens = tokens[:-1]
            self.notes["skipped a word after a row's last value"] = None
        if len(tokens) != len(attributes):
            raise self._error(
                "this row does not have one value for each attribute. "
                "A missing value is written ?, and one with spaces needs quotes"
            )
        return tokens

    def _sparse_row(self, attributes: list[Attribute], tokens: list[str]) -> list[str | None]:
        row: list[str | None] = [None] * len(attributes)
        last = -1
        if tokens[-1] != "}" or len(tokens) % 2:
            raise self._error("a sparse row has pairs of an index and a value, between { and }")
        for index, value in zip(tokens[1:-1:2], tokens[2::2], strict=True):
            if not (index.isdecimal() and len(index) < 10 and last < int(index) < len(row)):
                raise self._error(f"the indexes of a sparse row rise from 0 to at most {len(row) - 1}")
            row[last := int(index)] = value
        return row

    def _as_declared(self, sheet: Sheet, column: Column, attribute: Attribute) -> Column:
        """From a column of tokens. Where a sparse row gave none, it has 0 or the first value declared."""
        if column.is_numeric:
            return column
        missing = self.options.missing
        values = [
            None if token == "?" or _text(token) in missing else _text(token) for token in column.levels
        ]

        def refusal(code: int, complaint: str) -> LoadError:
            return sheet.error(
                int(np.argmax(column.data == code)), f"{column.levels[code][:60]!r} {complaint}"
            )

        if attribute.kind == "numeric":
            numbers = [nan if value is None else _number(value) for value in values]
            if None in numbers:
                raise refusal(numbers.index(None), f"is a word where a number belongs, in {column.name!r}")
            unsaid = nan if "0" in missing else 0
            return Column.numeric(column.name, np.array([*numbers, unsaid], float)[column.data])
        if attribute.kind != "nominal":
            return recoded(column, values)
        known = {None, *attribute.levels}
        for code, value in enumerate(values):
            if value not in known:
                raise refusal(code, f"is not among the values that {column.name!r} declares")
        first = next((None if level in missing else level for level in attribute.levels), None)
        levels = [level for level in attribute.levels if level not in missing]
        return Column.nominal(column.name, [*values, first], levels).take(column.data)


def read(file: str, text: str, options: ReadOptions) -> Sheet:
    return Reader(file, text.rstrip().split("\n"), options).sheet()


def _text(token: str) -> str:
    if match := _QUOTED.match(token):
        return _ESCAPE.sub(_unescaped, match[2])
    return token


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code, 8)) if code[0] in "01234567" else _CONTROLS.get(code, code)


def _number(text: str) -> float | None:
    """As Java reads it: 2d and 0x1p3 are numbers, and 1_0 is not."""
    with suppress(ValueError, OverflowError):
        if "p" in text.lower():
            return float.fromhex(text)
        return float(text.rstrip("dDfF").replace("_", "?"))
    return None

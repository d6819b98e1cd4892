"""Pieces of Python's text: literals, and expressions that know when they need brackets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum


class Level(IntEnum):
    """How tightly an operator binds."""

    IF_ELSE = 0
    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    BIT_OR = 5
    BIT_AND = 6
    SUM = 7
    PRODUCT = 8
    SIGN = 9
    ATOM = 10


LEVELS = {"if": Level.IF_ELSE, "else": Level.IF_ELSE, "or": Level.OR, "and": Level.AND}
LEVELS |= dict.fromkeys(["<", "<=", ">", ">=", "==", "!=", "is", "is not", "in", "not in"], Level.COMPARISON)
LEVELS |= {"|": Level.BIT_OR, "&": Level.BIT_AND, "+": Level.SUM, "-": Level.SUM}
LEVELS |= dict.fromkeys("*/%", Level.PRODUCT)


class Operation(str):
    """An expression that is no atom. A plain `str` is one."""

    level: Level


def operation(text: str, level: Level) -> str:
    made = Operation(text)
    made.level = level
    return made


def operand(text: str, least: int = Level.ATOM) -> str:
    return f"({text})" if isinstance(text, Operation) and text.level < least else text


def infix(operator: str, operands: Sequence[str]) -> str:
    """They group from the left, as CLIPS's do."""
    if len(operands) == 1:
        return operands[0]
    level = LEVELS[operator]
    first = operand(operands[0], level + (level is Level.COMPARISON))
    return operation(
        f" {operator} ".join([first, *(operand(each, level + 1) for each in operands[1:])]), level
    )


def negation(text: str) -> str:
    return operation(f"not {operand(text, Level.NOT)}", Level.NOT)


def starred(text: str) -> str:
    return f"*{operand(text)}"


def call(function: str, *arguments: str) -> str:
    return f"{function}({', '.join(arguments)})"


def tuple_of(texts: Sequence[str]) -> str:
    return f"({', '.join(texts)}{',' * (len(texts) == 1)})"


def escaped(text: str) -> str:
    """As it stands between double quotes."""
    return "".join(['\\"' if character == '"' else repr(character)[1:-1] for character in text])


def string(text: str) -> str:
    return f'"{escaped(text)}"'


def indented(lines: Iterable[str]) -> list[str]:
    """The body of a block."""
    lines = list(lines)
    is_empty = all(line.startswith("#") or not line for line in lines)
    return [f"    {line}" if line else "" for line in [*lines, *["pass"] * is_empty]]

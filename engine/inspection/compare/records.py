"""A fact's contents in one form, whichever side it comes from."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from math import isfinite
from typing import Any, NamedTuple

from ...clips.notation import literal
from ...model.values import String, from_token, written

_ADDRESS = re.compile(r"<Fact-(\d+)>")


@dataclass(frozen=True)
class Address:
    """A field that refers to a fact. `target` is None if that fact has gone."""

    index: int | None
    target: Record | None

    def __str__(self) -> str:
        return f"<Fact-{self.index}>" if self.index is not None else str(self.target)


class Record(NamedTuple):
    relation: str
    slots: tuple[tuple[str | None, tuple[Any, ...]], ...]  # ordered fields are under None

    def __str__(self) -> str:
        words = [self.relation]
        for name, fields in self.slots:
            texts = list(map(literal, fields))
            words += texts if name is None else [f"({' '.join([name, *texts])})"]
        return f"({' '.join(words)})"


Tokens = Iterable[tuple[str | None, Iterable[str]]]


def from_tokens(relation: str, slots: Tokens, find: Callable[[int], Record | None]) -> Record:
    """A fact as CLIPS wrote it, which is without escapes in its strings."""

    def value(token: str) -> object:
        if token.startswith("<") and (address := _ADDRESS.fullmatch(token)):
            return Address(int(address[1]), find(int(address[1])))
        return _constant(token)

    return Record(relation, tuple([(name, tuple(map(value, tokens))) for name, tokens in slots]))


@lru_cache(8192)
def _constant(token: str) -> object:
    return String(token[1:-1]) if token.startswith('"') else from_token(token) if token else ""


def comparable(number: float) -> object:
    """CLIPS writes infinity and NaN as symbols, and NaN would not equal itself."""
    return number if isfinite(number) else written(number).lstrip("-" * (number != number))

"""The Fact class that stands for each relation."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TypeVar

from ...clips.constructs import Template
from ...model.expressions import Assert
from ...model.rules import Pattern
from ...python.relations import multifield
from .names import Names

T = TypeVar("T")


class FactClass:
    """Experta has no `$?`, so where ordered facts vary in length, one field holds the part that varies.

    `before` and `after` count the fields on each side of that tuple; `before` is None where there is none.
    """

    def __init__(
        self, name: str, relation: Hashable, uses: Sequence[Pattern | Assert], spliced: bool
    ) -> None:
        """`spliced` says that some assertion puts a multifield among the fields."""
        self.name = name
        self.relation = relation
        self.slots = Names(["self", "Field", "float", "object", "tuple"])  # the class's body needs these
        self.before: int | None = None
        self.after = 0
        patterns = [use.slots[0].terms for use in uses if isinstance(use, Pattern) and use.slots]
        lengths = {len(use.fields[0].values) for use in uses if isinstance(use, Assert) and use.fields}
        lengths |= {len(terms) for terms in patterns if not any(term.multi for term in terms)}
        self.longest = max([*lengths, *(sum(not term.multi for term in t) for t in patterns)], default=0)
        if isinstance(relation, type):
            self.before = multifield(relation)
            self.after = getattr(relation, "fields_after_multifield", 0)
        elif isinstance(relation, Template) and relation.slots is None:
            spans = [[term.multi for term in terms] for terms in patterns]
            is_named = any(term.multi and term.constraints for terms in patterns for term in terms)
            # A last `$?` is what Experta's patterns mean anyway; in facts of one length, any is some `?`s.
            is_inner = any(True in span[:-1] for span in spans)
            is_whole = any(span[-1:] != [True] for span in spans)
            if is_named or (is_whole and spliced) or (is_inner and lengths != {self.longest}):
                self.before = min(span.index(True) if True in span else len(span) for span in spans)
                self.after = min((span[::-1].index(True) for span in spans if True in span), default=0)
                self.after = min(self.after, *(len(span) - self.before for span in spans))

    def split(self, items: Sequence[T]) -> tuple[Sequence[T], Sequence[T], Sequence[T]] | None:
        """What goes before the tuple, in it and after it. None if there are too few."""
        assert self.before is not None
        end = len(items) - self.after
        return (items[: self.before], items[self.before : end], items[end:]) if end >= self.before else None

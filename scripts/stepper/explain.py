"""The answers to `why`, `why-not` and `matches`, in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rich.text import Text

from defrule.inspection.explaining import wording
from defrule.inspection.explaining.matches import LIMIT, RuleMatches
from defrule.inspection.explaining.quoting import RuleQuoter
from defrule.inspection.explaining.why import Origin
from defrule.inspection.explaining.why_not import WhyNot
from defrule.inspection.sources import labels
from defrule.kernel.elements import Element
from defrule.model.rules import Pattern

from ..text import counted
from .render import joined, line

_LISTED = 10


def why(origins: Iterator[Origin], limit: int, first: int) -> Text:
    """`first` is where the history begins."""
    texts = []
    for origin in islice(origins, limit):
        texts += [line(wording.heading(origin), "bold"), line(f"    {wording.cause(origin, first)}")]
    if next(origins, None):
        texts.append(line(f"... The chain goes on. `why FACT {limit * 10}` follows it further.", "dim"))
    return joined(texts)


def matches(found: RuleMatches) -> Text:
    quoter, texts = RuleQuoter(found.rule), []
    for number, each in enumerate(found.conditions, 1):
        texts.append(line(f"{number}. {quoter.condition(each.condition)}", "bold"))
        if each.facts is not None:
            texts.append(_listing("by itself", "fact", [[fact] for fact in each.facts]))
        if number > 1 or each.facts is None or not isinstance(each.condition, Pattern):
            texts.append(_listing("so far", "match", [partial.elements for partial in each.partials]))
    waiting = [list(filter(None, activation.elements)) for activation in found.activations]
    return joined([*texts, line("On the agenda", "bold"), _listing("now", "activation", waiting)])


def _listing(label: str, noun: str, groups: Sequence[Iterable[Element]]) -> Text:
    size = counted(len(groups), noun, "matches" if noun == "match" else "")
    size = f"at least {size}" if len(groups) >= LIMIT else size
    shown = [labels(group) or "*" for group in groups[:_LISTED]] + ["..."] * (len(groups) > _LISTED)
    return line(f"     {label + ':':<10} {size}  {'  '.join(shown)}".rstrip())


def why_not(found: WhyNot) -> Text:
    verdict, *details = wording.why_not(found)
    return joined([line(verdict, "bold"), *map(line, details)])

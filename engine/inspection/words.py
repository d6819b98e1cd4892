"""Small pieces of wording that reports share."""

from collections.abc import Collection, Iterable
from typing import Any


def inert(text: str) -> str:
    """With line breaks and terminal codes spelt out."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}..."


def closest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name, known, 1, cutoff)), None)


def hint(nearest: str | None) -> str:
    return f"; did you mean {nearest}?" if nearest else ""


def tally(elements: Collection[Any]) -> str:
    """How many are facts, and how many instances."""
    instances = sum(element.relation.has_instances for element in elements)
    facts = counted(len(elements) - instances, "fact")
    return f"{facts} and {counted(instances, 'instance')}" if instances else facts


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"

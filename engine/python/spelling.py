"""Matches a name in Python with one in CLIPS. Python's cannot hold `-` or `?`, nor be a keyword."""

import re
from collections.abc import Collection
from functools import lru_cache


def counterpart(name: str, known: Collection[str]) -> str:
    """The one of the other language's names that `name` stands for; if there is not just one, itself."""
    for spelling in (str, _dashed, _letters):
        found = [each for each in known if spelling(each) == spelling(name)]
        if found:
            return found[0] if len(found) == 1 else name
    return name


def _dashed(name: str) -> str:
    return name.replace("_", "-")


@lru_cache(4096)
def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()

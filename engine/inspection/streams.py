"""Lets a history hear all that a program prints, by `printout` or by Python's `print`."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager

from ..programs.script import console


def redirected(note: Callable[[str], object]) -> AbstractContextManager[None]:
    """Standard output goes to `note` as well as to where it was going."""
    write = sys.stdout.write
    return console(lambda text: (note(text), write(text)), None)

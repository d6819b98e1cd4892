"""What the model's classes share.

They are dataclasses, which Cython compiles where a .pxd declares their fields. It hashes a field that is not
compared unless told `hash=False`, and has no keyword-only fields.
"""

from typing import Any

import cython


def by_fields(self: Any) -> tuple[Any, ...]:
    """A `__reduce__`: compiled classes have no `__dict__` to be pickled or copied by."""
    return type(self), tuple([getattr(self, name) for name in self.__match_args__])


def untrack(value: object, kinds: tuple[type, ...]) -> None:
    """Spare the collector a value that is in no cycle, and the tuples and `kinds` that it holds.

    Python does the same for tuples of constants. Going over parsed rules again and again would take longer
    than parsing them. The `kinds` must be `dict` or our own: some of Python's crash if freed untracked.
    """
    if cython.compiled:
        untrack_all(value, kinds)  # noqa: F821

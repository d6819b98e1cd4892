"""What the built-in functions remember between calls, in one engine."""

import re
import sys
import weakref
from contextlib import suppress
from typing import Any

from ...model.values import FALSE
from .channels import File, Keyboard, byte_decoder


class FunctionState:
    def __init__(self) -> None:
        self.files: dict[str, File] = {}
        self.keyboard = Keyboard()
        self.decode_output = byte_decoder()
        self.next_symbol = 1
        self.taken_symbols: set[str] = set()  # names like gen7 that `gensym*` must pass over
        self.error: object = FALSE
        self.breakpoints: set[tuple[str, str]] = set()  # rules, by module and name
        self.watcher: Any = None
        self.watch_muted = False
        self.dribble: Any = None
        weakref.finalize(self, close_all, self.files)

    def note_symbols(self, text: str) -> None:
        if "gen" in text:
            self.taken_symbols.update(re.findall("gen[0-9]+", text))

    def gensym(self) -> str:
        self.next_symbol += 1
        return f"gen{self.next_symbol - 1}"

    def gensym_star(self) -> str:
        while (symbol := f"gen{self.next_symbol}") in self.taken_symbols:
            self.next_symbol += 1
        self.next_symbol += 1
        return symbol


def close_all(files: dict[str, File]) -> None:
    while files:
        close(files.popitem()[1])


def close(file: File) -> None:
    # Only a write that has already failed, and been reported, leaves anything to flush.
    with suppress(OSError):
        file.stream.close()


def warn(message: str) -> None:
    """For a fault that CLIPS reports and then carries on from."""
    print(f"warning: {message}", file=sys.stderr)

"""CLIPS's random numbers, for its `random` function and for the random strategy."""

from __future__ import annotations

import cython

if not cython.compiled:
    from .records import *

WORD = 2**32 - 1


class Random:
    """The additive feedback generator behind `rand` in the GNU C library, which CLIPS uses on Linux."""

    def __init__(self) -> None:
        self.words = new_codes(31)
        self.seed(1)

    def __dealloc__(self) -> None:
        release(self.words)

    def seed(self, seed: object) -> None:
        word: Code = (int(seed) + 2**31) % 2**32 - 2**31 or 1  # type: ignore[call-overload]
        modulus: Code = 2**31 - 1
        for position in range(31):
            self.words[position] = word
            word = (word * 16807 % modulus + modulus) % modulus
        self.front = 3
        for _ in range(310):
            self.draw()

    @property
    def state(self) -> list[int]:
        return [self.words[(self.front - 3 + position + 31) % 31] for position in range(31)]

    @state.setter
    def state(self, words: list[int]) -> None:
        for position, word in enumerate(words[:31]):
            self.words[position] = word
        self.front = 3

    def draw(self) -> int:
        front = self.front
        word: Code = (self.words[front] + self.words[front - 3 if front >= 3 else front + 28]) & WORD
        self.words[front] = word
        self.front = front + 1 if front < 30 else 0
        return word >> 1

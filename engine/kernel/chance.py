"""CLIPS's random numbers, for its `random` function and for the random strategy."""

from collections import deque


class Random:
    """The additive feedback generator behind `rand` in the GNU C library, which CLIPS uses on Linux."""

    def __init__(self) -> None:
        self._state: deque[int] = deque(maxlen=31)

    def seed(self, seed: int) -> None:
        word = (seed + 2**31) % 2**32 - 2**31 or 1
        self._state.append(word)
        for _ in range(30):
            word = word * 16807 % (2**31 - 1)
            self._state.append(word)
        self._state.rotate(-3)
        for _ in range(310):
            self.draw()

    def draw(self) -> int:
        state = self._state
        if not state:
            self.seed(1)
        state.append(word := (state[0] + state[-3]) & 0xFFFFFFFF)
        return word >> 1

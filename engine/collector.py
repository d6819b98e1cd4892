"""Keeps Python's cyclic collector from walking working memory again and again, to find nothing.

Facts and matches are freed by reference counts. But actions may make real garbage, and a dropped engine is
itself a cycle, so collection is only made rare, and made up for later.
"""

from __future__ import annotations

import gc
import threading
from contextlib import ContextDecorator
from sys import getallocatedblocks
from typing import Self

ALLOCATIONS_PER_COLLECTION = 300_000  # at first; Python's own figure is 700
GROWTH = 8  # of that, after a collection in vain
MAX_ALLOCATIONS = 20_000_000
MANY = 20_000  # new objects that are not worth one more walk
SLACK = 3_000_000  # blocks by which the process may grow, unexamined
_PYTHONS_OWN_FROZEN = 1000  # 3.12 freezes a few hundred objects itself


class _Collector(ContextDecorator):
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._borrowers = 0
        self._thresholds = gc.get_threshold()
        self._blocks = 0  # after the last full collection of ours
        self._owed = False

    def __enter__(self) -> Self:
        with self._lock:
            self._borrowers += 1
            if self._borrowers > 1:
                return self
            young, *older = self._thresholds = gc.get_threshold()
            gc.set_threshold(young and max(young, ALLOCATIONS_PER_COLLECTION), *older)
            if self._owed and gc.isenabled():
                gc.collect()
                self._owed, self._blocks = False, getallocatedblocks()
            gc.callbacks.append(self._back_off)
            return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._borrowers -= 1
            if self._borrowers:
                return
            gc.callbacks.remove(self._back_off)
            young = self._thresholds[0]
            if gc.get_count()[0] > max(young, MANY) and gc.get_freeze_count() < _PYTHONS_OWN_FROZEN:
                gc.freeze()  # with the next line, this makes every object old without looking at any
                gc.unfreeze()
                self._owed = getallocatedblocks() > 3 * self._blocks + SLACK
            gc.set_threshold(*self._thresholds)

    def expect_no_garbage(self) -> None:
        """Spare a program that runs no Python of its own the first collection."""
        young, *older = gc.get_threshold()
        gc.set_threshold(young and max(young, GROWTH * ALLOCATIONS_PER_COLLECTION), *older)

    def _back_off(self, phase: str, outcome: dict[str, int]) -> None:
        young, *older = gc.get_threshold()
        if phase == "stop" and young:
            in_vain = outcome["collected"] < young // 100
            rarer = min(young * GROWTH, MAX_ALLOCATIONS)
            gc.set_threshold(rarer if in_vain else ALLOCATIONS_PER_COLLECTION, *older)


_collector = _Collector()


def rare_collection() -> _Collector:
    """A context manager, or a decorator."""
    return _collector

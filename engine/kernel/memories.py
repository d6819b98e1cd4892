"""One engine's records, and the hash table that each node keeps them in.

Within a bucket, records stay in their order of arrival, because firing order follows from that.
"""

from __future__ import annotations

import cython

if not cython.compiled:
    from .records import *


class Handle:
    """Lets a list hold a record. It must not outlast the change that it is made for."""

    record: Record


class Memories:
    def __init__(self) -> None:
        self.pool = new_pool()
        self.size = 0
        self.table = new_memories(0)

    def __dealloc__(self) -> None:
        self._free()

    def _free(self) -> None:
        for number in range(self.size):
            release(self.table[number].buckets)
        release(self.table)
        free_pool(self.pool)

    def make_room(self, size: Index) -> None:
        if size <= self.size:
            return
        size = max(size, 2 * self.size)
        table = new_memories(size)
        for number in range(self.size):
            table[number] = self.table[number]
        release(self.table)
        self.table, self.size = table, size

    def forget(self) -> None:
        """Drop every record. Whatever points to one must be cleared too."""
        pool, table = new_pool(), new_memories(self.size)
        self._free()
        self.pool, self.table = pool, table

    def records(self, number: Index) -> list[Handle]:
        """Those of one node, a bucket at a time."""
        handles = []
        for bucket in range(self.table[number].mask + 1 if self.table[number].count else 0):
            record = self.table[number].buckets[bucket]
            while record:
                handle: Handle = Handle.__new__(Handle)
                handle.record, record = record, record.next
                handles.append(handle)
        return handles

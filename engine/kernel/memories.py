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


def append(table: MemoryTable, record: Record) -> None:
    """Its `node` and `hash` say where. The node must have buckets: see `grow`."""
    buckets, bucket = table[record.node].buckets, record.hash & table[record.node].mask
    oldest = buckets[bucket]
    record.next = NO_RECORD
    if oldest:
        record.prev = oldest.prev
        oldest.prev.next = record
        oldest.prev = record
    else:
        record.prev = record
        buckets[bucket] = record
    table[record.node].count += 1


def grow(table: MemoryTable, number: Index) -> int:
    """Give a node its first bucket, or several times as many as it has. Returns how many it has now."""
    old = table[number].buckets
    size: Index = table[number].mask + 1 if old else 0
    larger: Index = max(1, size * (4 if size < 100_000 else 2))
    table[number].buckets = new_buckets(larger)
    table[number].mask, table[number].count = larger - 1, 0
    for bucket in range(size):
        record = old[bucket]
        while record:
            following = record.next
            append(table, record)
            record = following
    release(old)
    return larger


def unlink(table: MemoryTable, record: Record) -> None:
    """Its `next` is left as it is, so that a search can go on from there."""
    buckets, bucket = table[record.node].buckets, record.hash & table[record.node].mask
    oldest = buckets[bucket]
    if record is oldest:
        buckets[bucket] = record.next
    else:
        record.prev.next = record.next
    if record.next:
        record.next.prev = record.prev
    else:
        oldest.prev = record.prev
    table[record.node].count -= 1

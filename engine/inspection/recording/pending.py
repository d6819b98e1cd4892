"""The activations that are waiting at the end of a history."""

from __future__ import annotations

from collections import defaultdict
from itertools import chain

from ...kernel.agenda import Match
from ...kernel.elements import Element
from ...kernel.journal import Removed
from ...network.nodes import Fit
from .stretch import Matches, Stretch


class Pending(dict[int, Match]):
    """By age. Following a stretch costs in proportion to its changes, however long the agenda is."""

    def __init__(self) -> None:
        self._ages: dict[int, int] = {}  # by id of match
        # By element or id of passage, the ages of its matches. Most have only one, which is not worth a list.
        self._first_user: dict[Element | int, int] = {}
        self._other_users: dict[Element | int, list[int]] = defaultdict(list)
        self._unfiled: list[int] = []  # ages that are filed by cell only once an old cell ends
        self._filed = 0

    def add(self, matches: Matches) -> None:
        self.update(matches)
        self._ages.update(zip(map(id, matches.values()), matches, strict=True))
        self._unfiled += matches
        if self._filed + len(self._unfiled) > 4 * len(self) + 10_000:  # most of those ages are of the dead
            self._ages = dict(zip(map(id, self.values()), self, strict=True))
            self._first_user.clear()
            self._other_users.clear()
            self._unfiled, self._filed = list(self), 0

    def follow(self, stretch: Stretch) -> None:
        """Fill in what the stretch `ended` and `left`. The engine must be where the stretch ends."""
        taken, clock = set(), stretch.clock
        ended: list[Element | int] = []
        for entry in stretch.changes:
            kind = type(entry)
            if kind is Element:
                if entry.tag <= clock:
                    ended.append(entry)
            elif kind is tuple:
                taken.add(id(entry))
            elif kind is list:
                ended.append(id(entry))
            elif kind is Removed:
                taken.update(map(id, entry.matches))
        ages = list(map(self._ages.pop, self._ages.keys() & taken))
        stretch.ended = {age: self.pop(age) for age in ages if age in self}
        if ended:
            self._file()
            ages = list(map(self._first_user.pop, self._first_user.keys() & ended))
            ages += chain(*map(self._other_users.pop, self._other_users.keys() & ended))
            stretch.ended.update({age: self.pop(age) for age in ages if age in self})
        stretch.left = {
            age: match
            for age, match in enumerate(stretch.matches, stretch.age)
            if id(match) not in taken and match[0].is_live.call(match)
        }
        self.add(stretch.left)

    def _file(self) -> None:
        first_user, other_users = self._first_user.setdefault, self._other_users
        for age in filter(self.__contains__, self._unfiled):
            for cell in self[age][1:-1]:
                key = cell if type(cell) is Element else cell.element if type(cell) is Fit else id(cell)
                if first_user(key, age) != age:
                    other_users[key].append(age)
        self._filed += len(self._unfiled)
        self._unfiled.clear()

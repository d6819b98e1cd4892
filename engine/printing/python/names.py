"""Python identifiers for CLIPS's names, which may hold almost any character."""

import keyword
import re
import unicodedata
from collections.abc import Container, Hashable


class Names:
    """One scope. No two things in it get the same identifier, nor one that is `reserved`."""

    def __init__(self, reserved: Container[object] = ()) -> None:
        self._reserved = reserved
        self.taken: set[str] = set()
        self.given: dict[Hashable, str] = {}
        self._counts: dict[str, int] = {}

    def __contains__(self, name: object) -> bool:
        return name in self.taken or name in self._reserved or name in keyword.kwlist

    def of(self, thing: Hashable, wanted: str) -> str:
        if thing not in self.given:
            while wanted in self:
                wanted += "_"
            self.taken.add(wanted)
            self.given[thing] = wanted
        return self.given[thing]

    def fresh(self, wanted: str) -> str:
        """For something that has no name in CLIPS."""
        number = self._counts[wanted] = self._counts.get(wanted, 0) + 1
        return self.of(object(), wanted if number == 1 and wanted not in self else f"{wanted}_{number}")

    def __getitem__(self, name: str) -> str:
        return self.of(name, snake_case(name))


def snake_case(name: str) -> str:
    """Never with a double or a leading underscore, which mean something to Experta."""
    name = unicodedata.normalize("NFKC", name)  # as Python reads identifiers
    name = "".join(character if f"a{character}".isidentifier() else "_" for character in name)
    name = re.sub("_+", "_", name).strip("_")
    return name if name.isidentifier() else f"v{name}"


def camel_case(name: str) -> str:
    return snake_case("".join(word[:1].upper() + word[1:] for word in snake_case(name).split("_")))

"""What a user can say about a data file. Kept free of NumPy, so that `--help` is quick."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

DATASETS = ("slides", "weather", "weather-numeric", "contact-lenses", "iris")


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left unsaid is worked out from the file."""

    target: str | None = None
    id: str | None = None
    ignore: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    ordinal: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    missing: tuple[str, ...] = ()  # besides `?` and blanks
    delimiter: str | None = None
    decimal: str | None = None
    header: int | None = None  # its line; 0 if there is none
    sheet: str | None = None
    encoding: str | None = None

    def keeps_spelling(self, column: str) -> bool:
        """Whether its cells are names, even if they look like numbers."""
        return mentions([*self.nominal, *self.ordinal], column)


def mentions(given: Iterable[str], column: str) -> bool:
    """Each text `given` to an option is a column's name or a list of them, in any case."""
    names = {name.strip().casefold() for text in given for name in (text, *text.split(","))}
    return column.strip().casefold() in names

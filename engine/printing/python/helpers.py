"""Functions whose source is copied into a printed module that calls them. They may use only built-ins."""

from typing import Any


def fields(*values: Any) -> Any:
    """One flat tuple, as CLIPS splices multifields."""
    return tuple(field for value in values for field in (value if isinstance(value, tuple) else [value]))


def text(*values: Any) -> Any:
    """The values as CLIPS prints them, joined."""
    shown = []
    for value in values:
        if value is None or isinstance(value, bool):
            value = {None: "nil", True: "TRUE", False: "FALSE"}[value]
        elif isinstance(value, float):
            value = f"{value:.15g}"
            value += ".0" if value.lstrip("-").isdigit() else ""
        elif isinstance(value, tuple):
            value = "(" + " ".join(map(text, value)) + ")"
        shown.append(str(value))
    return "".join(shown)


def printout(*values: Any) -> None:
    print(text(*values), end="")


def readline() -> Any:
    try:
        return input()
    except EOFError:
        return "EOF"


def read() -> Any:
    """The first word of the next line that has one, as a number where it is one."""
    while not (words := readline().split()):
        pass
    if words[0].lstrip("+-.")[:1].isdigit() and "_" not in words[0]:
        for kind in (int, float):
            try:
                return kind(words[0])
            except ValueError:
                pass
    return {"nil": None, "TRUE": True, "FALSE": False}.get(words[0], words[0])


def nth(place: Any, values: Any) -> Any:
    return values[place - 1] if 1 <= place <= len(values) else None


def member(value: Any, values: Any) -> Any:
    """Its place from 1, or False."""
    return values.index(value) + 1 if value in values else False


def div(dividend: Any, divisor: Any) -> Any:
    """Rounds towards zero."""
    quotient = abs(int(dividend)) // abs(int(divisor))
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def mod(dividend: Any, divisor: Any) -> Any:
    """Takes the dividend's sign."""
    return dividend % abs(divisor) if dividend >= 0 else -(-dividend % abs(divisor))


def str_compare(first: Any, second: Any) -> Any:
    return (text(first) > text(second)) - (text(first) < text(second))

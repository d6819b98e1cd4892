"""Breaks the lines of a printed module that are too long. It knows only the Python that we write."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator

from .syntax import LEVELS

WIDTH = 100
_STEP = "    "
_LEAST_ROOM = 30  # however deep the indentation
_TOKEN = re.compile(
    r'f?"(?:[^"\\]|\\.)*"|\blambda\b[^:]*: |[()\[\]{}]|, | (?:is not|not in) |[^\s"()\[\]{},]+|.'
)
_STATEMENT = re.compile(r"((?:if|elif|while|return|yield) |for [^\"]*? in |[\w.]+ [-+*]?= )(.*?)(:?)")
_WORD = re.compile(r"(?:\\(?:x..|u.{4}|U.{8}|[^n])|\{\w+\}|\{\{|\}\}|[^ \\]){0,24}(?:\\n| +)?")
_LEVELS = {**LEVELS, "for": -1}


class _Group(str):
    """From a bracket to its partner."""

    items: list[str]


def laid_out(line: str) -> list[str]:
    if len(line) <= WIDTH or '"""' in line[: len(line) - len(line.lstrip()) + 3]:
        return [line]
    text = line.lstrip()
    margin = line[: len(line) - len(text)]
    if text.startswith("#"):
        room = max(WIDTH - len(margin) - 2, _LEAST_ROOM)
        return [f"{margin}# {part}" for part in textwrap.wrap(text[1:].strip(), room, break_on_hyphens=False)]
    if text.endswith(","):
        return list(_within_brackets(_parsed(text[:-1]), margin, ","))
    if statement := _STATEMENT.fullmatch(text):
        head, value, colon = statement.groups()
        items = _parsed(value)
        if len(_at_operators(items)) > 1 or value.endswith('"'):
            return [f"{margin}{head}(", *_within_brackets(items, margin + _STEP, ""), f"{margin}){colon}"]
    return list(_opened(_parsed(text), margin, ""))


def _parsed(text: str) -> list[str]:
    open_groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(text):
        if token in ("(", "[", "{"):
            open_groups.append([token])
        elif token in (")", "]", "}"):
            items = open_groups.pop()
            group = _Group("".join(items) + token)
            group.items = items[1:]
            open_groups[-1].append(group)
        else:
            open_groups[-1].append(token)
    return open_groups[0]


def _fits(text: str, margin: str) -> bool:
    return len(text) <= max(WIDTH - len(margin), _LEAST_ROOM)


def _within_brackets(items: list[str], margin: str, tail: str) -> Iterator[str]:
    text = "".join(items)
    if _fits(text + tail, margin):
        yield margin + text + tail
    elif len(parts := _at_commas(items)) > 1:
        if len(parts) > 8 and all(len("".join(part)) < 24 for part in parts):
            yield from _filled([f"{''.join(part)}, " for part in parts], margin, "", "")
        else:
            for part in parts:
                yield from _within_brackets(part, margin, ",")
    elif len(parts := _at_operators(items)) > 1:
        for part in parts:
            yield from _within_brackets(part, margin, tail * (part is parts[-1]))
    elif text.endswith('"'):
        *before, literal = items
        quote = literal[: literal.index('"') + 1]
        if before:
            yield from [margin + "".join(before) + "(", *_within_brackets([literal], margin + _STEP, "")]
            yield f"{margin}){tail}"
        else:
            *first, last = _filled(_WORD.findall(literal[len(quote) : -1]), margin, quote, '"')
            yield from [*first, last + tail]
    else:
        yield from _opened(items, margin, tail)


def _filled(words: list[str], margin: str, before: str, after: str) -> Iterator[str]:
    lines = [""]
    for word in filter(None, words):
        if lines[-1] and (
            lines[-1].endswith("\\n") or not _fits(f"{before}{lines[-1]}{word}{after},", margin)
        ):
            lines.append("")
        lines[-1] += word
    return (f"{margin}{before}{line}{after}".rstrip() for line in lines)


def _opened(items: list[str], margin: str, tail: str) -> Iterator[str]:
    """The longest group goes on lines of its own."""
    groups = [
        (len(item), at, item) for at, item in enumerate(items) if isinstance(item, _Group) and item.items
    ]
    if not groups:
        yield margin + "".join(items) + tail
        return
    _, at, group = max(groups)
    yield margin + "".join(items[:at]) + group[0]
    yield from _within_brackets(group.items, margin + _STEP, "")
    yield margin + group[-1] + "".join(items[at + 1 :]) + tail


def _at_commas(items: list[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    is_target = False  # of a `for`
    for item in items:
        is_target = item == "for" or (is_target and item != "in")
        if item == ", " and not is_target:
            parts.append([])
        else:
            parts[-1].append(item)
    return parts


def _at_operators(items: list[str]) -> list[list[str]]:
    """Cut before each of the operators that bind least."""
    levels = {
        at: _LEVELS[item.strip()]
        for at, item in enumerate(items)
        if at and item.strip() in _LEVELS and (items[at - 1] == " " or item[0] == " ")
    }
    if "for" in items:
        cuts = [at for at in levels if at >= max(items.index("for"), 1) and items[at] in ("for", "if")]
    else:
        cuts = [at for at, level in levels.items() if level == min(levels.values())]
    parts = [items[start:end] for start, end in zip([0, *cuts], [*cuts, len(items)], strict=True)]
    return [
        [part[0].lstrip() if part[0][0] == " " else part[0], *part[1 : -1 if part[-1] == " " else None]]
        for part in parts
    ]

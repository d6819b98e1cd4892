"""The parts of the screen. They know nothing of rules."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os.path import commonprefix
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.geometry import Region, Size
from textual.message import Message
from textual.reactive import reactive
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input, Static

INDENT = 4  # of a row's further lines


class Rows(ScrollView, can_focus=True):
    """A list of any length. Only the rows in sight are made; until then, each is taken to need one line."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "down", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "jump(0)", show=False),
        Binding("end", "jump(1)", show=False),
        Binding("enter", "choose", "Explain"),
    ]

    @dataclass
    class Pointed(Message):
        rows: Rows
        chosen: bool  # with Enter or a click

        @property
        def control(self) -> Rows:
            return self.rows

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.cursor = self.count = 0
        self.row: Callable[[int], Text] = lambda _: Text()
        self._wrapped: dict[int, list[Text]] = {}  # the lines of each row that has come into sight
        self._width = 0  # that they were wrapped to
        self._in_sight: list[tuple[int, Text]] = []  # each line, with its row

    def show(self, count: int, row: Callable[[int], Text], keep_place: bool) -> None:
        self.count, self.row = count, row
        known, self._wrapped = self._wrapped, {}
        self._wrap(known if keep_place else ())
        if not keep_place:
            self.cursor = 0
            self.scroll_to(0, 0, animate=False)
        self.refresh()

    def _wrap(self, rows: Iterable[int]) -> None:
        width = self.scrollable_content_region.width
        if width != self._width:
            self._width, self._wrapped = width, {}
        for index in rows:
            if 0 <= index < self.count and index not in self._wrapped:
                self._wrapped[index] = self._lines(self.row(index))
        self.virtual_size = Size(0, self._first_line(self.count))

    def _lines(self, text: Text) -> list[Text]:
        text.stylize_before(text.style)  # `render` reads only the spans
        if text.cell_len <= self._width:
            return [text]
        first, *rest = text.wrap(
            self.app.console, max(2, self._width - INDENT), overflow="fold", no_wrap=False
        )
        return [first, *(Text(" " * INDENT) + line for line in rest)]

    def _first_line(self, index: int) -> int:
        return index + sum(len(lines) - 1 for row, lines in self._wrapped.items() if row < index)

    def render_lines(self, crop: Region) -> list[Strip]:
        line = int(self.scroll_y)
        top = max(0, bisect_right(range(self.count), line, key=self._first_line) - 1)
        rows = range(top, min(self.count, top + self.size.height))
        self._wrap(rows)
        lines = [(index, text) for index in rows for text in self._wrapped[index]]
        self._in_sight = lines[line - self._first_line(top) :]
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        if y >= len(self._in_sight):
            return Strip.blank(self._width, self.rich_style)
        index, text = self._in_sight[y]
        is_cursor = index == self.cursor and self.has_focus
        style = self.get_component_rich_style("rows--cursor") if is_cursor else self.rich_style
        return Strip(text.render(self.app.console)).apply_style(style).crop_extend(0, self._width, style)

    def action_move(self, rows: int, chosen: bool = False) -> None:
        if not self.count:
            return
        self.cursor = max(0, min(self.count - 1, self.cursor + rows))
        self._wrap(range(self.cursor - self.size.height * (rows > 0), self.cursor + 1))
        height = min(len(self._wrapped[self.cursor]), self.size.height)
        self.scroll_to_region(
            Region(0, self._first_line(self.cursor), 1, height), animate=False, x_axis=False
        )
        self.refresh()
        self.post_message(self.Pointed(self, chosen))

    def action_down(self) -> None:
        """A row that is taller than the pane is read to its end first."""
        if self._first_line(self.cursor + 1) > self.scroll_y + self.size.height:
            self.scroll_down(animate=False)
        else:
            self.action_move(1)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * len({index for index, _ in self._in_sight[: self.size.height]}))

    def action_jump(self, to_end: int) -> None:
        self.action_move(self.count if to_end else -self.count)

    def action_choose(self) -> None:
        self.action_move(0, chosen=True)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.y < len(self._in_sight):
            self.action_move(self._in_sight[offset.y][0] - self.cursor, chosen=True)


class Page(VerticalScroll):
    """Wrapped text in a frame."""

    def __init__(self, id: str, from_end: bool = False) -> None:
        self._body = Static()
        self._from_end = from_end
        self.text = Text()
        super().__init__(self._body, id=id)

    def show(self, text: Text) -> None:
        self.text = text
        self._body.update(text)
        (self.scroll_end if self._from_end else self.scroll_home)(animate=False)

    def on_resize(self) -> None:
        if self._from_end:
            self.scroll_end(animate=False)


class Timeline(Widget):
    """Where we are among the recorded steps. A click goes there."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"timeline--past", "timeline--future"}
    span = reactive((0, 0, 0))  # the first step, the current one and the last

    @dataclass
    class Picked(Message):
        step: int

    def render(self) -> Text:
        first, now, last = self.span
        width = max(1, self.size.width - 1)
        past = round(width * (now - first) / (last - first)) if last > first else 0
        return Text.assemble(
            ("━" * past + "●", self.get_component_rich_style("timeline--past")),
            ("─" * (width - past), self.get_component_rich_style("timeline--future")),
        )

    def on_click(self, event: events.Click) -> None:
        first, _, last = self.span
        self.post_message(self.Picked(first + round((last - first) * event.x / max(1, self.size.width - 1))))


class CommandLine(Input):
    """While it is empty, the arrow keys step."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "arrow(-1)", "Back"),
        Binding("right", "arrow(1)", "Step"),
        Binding("tab", "complete", "Complete"),
        Binding("enter", "enter", show=False),
        Binding("up", "recall(-1)", show=False),
        Binding("down", "recall(1)", show=False),
    ]

    @dataclass
    class Stepped(Message):
        forwards: bool

    @dataclass
    class Entered(Message):
        line: str

    def __init__(self, completions: Callable[[str], list[str]]) -> None:
        super().__init__(select_on_focus=False)
        self.completions = completions
        self._typed: list[str] = []
        self._recalled = 0

    async def on_key(self, event: events.Key) -> None:
        """A binding runs only once its key has bubbled up, by when quick typing may have overtaken it."""
        for binding in Binding.make_bindings(CommandLine.BINDINGS):
            if binding.key == event.key:
                event.stop().prevent_default()
                await self.run_action(binding.action)

    def action_enter(self) -> None:
        line, self.value = self.value, ""
        if line.strip() and self._typed[-1:] != [line]:
            self._typed.append(line)
        self._recalled = len(self._typed)
        self.post_message(self.Entered(line))

    def action_arrow(self, way: int) -> None:
        if self.value:
            self.cursor_position += way
        else:
            self.post_message(self.Stepped(way > 0))

    def action_complete(self) -> None:
        """As far as all the candidates agree."""
        candidates = self.completions(self.value)
        if shared := commonprefix(candidates):  # noqa: RUF071
            typed = next(n for n in range(len(shared), -1, -1) if self.value.endswith(shared[:n]))
            self._fill(self.value + shared[typed:] + " " * (len(candidates) == 1))

    def action_recall(self, way: int) -> None:
        self._recalled = max(0, min(len(self._typed), self._recalled + way))
        self._fill([*self._typed, ""][self._recalled])

    def _fill(self, line: str) -> None:
        self.value = line
        self.cursor_position = len(line)

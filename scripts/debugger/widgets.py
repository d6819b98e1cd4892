"""The parts of the screen. They know nothing of rules."""

from __future__ import annotations

from collections.abc import Callable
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


class Rows(ScrollView, can_focus=True):
    """A list of any length: only the rows in sight are ever made."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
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

    def show(self, count: int, row: Callable[[int], Text], keep_place: bool) -> None:
        self.count, self.row = count, row
        self.virtual_size = Size(self.virtual_size.width if keep_place else 0, count)
        if not keep_place:
            self.cursor = 0
            self.scroll_to(0, 0, animate=False)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        index, width = int(self.scroll_y) + y, self.scrollable_content_region.width
        if index >= self.count:
            return Strip.blank(width, self.rich_style)
        text = self.row(index)
        if text.cell_len > self.virtual_size.width:  # widths are learned as rows come into sight
            self.virtual_size = Size(text.cell_len, self.count)
        is_cursor = index == self.cursor and self.has_focus
        style = self.get_component_rich_style("rows--cursor") if is_cursor else self.rich_style
        text.stylize_before(text.style)  # `render` reads only the spans
        text.truncate(int(self.scroll_x) + width, overflow="ellipsis")
        strip = Strip(text.render(self.app.console)).apply_style(style)
        return strip.crop_extend(int(self.scroll_x), int(self.scroll_x) + width, style)

    def action_move(self, rows: int, chosen: bool = False) -> None:
        if self.count:
            self.cursor = max(0, min(self.count - 1, self.cursor + rows))
            self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, x_axis=False)
            self.refresh()
            self.post_message(self.Pointed(self, chosen))

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self.size.height)

    def action_jump(self, to_end: int) -> None:
        self.action_move(self.count if to_end else -self.count)

    def action_choose(self) -> None:
        self.action_move(0, chosen=True)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := int(self.scroll_y) + offset.y) < self.count:
            self.action_move(index - self.cursor, chosen=True)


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

"""The command loop of the shell, and of the debugger in a pipe or with `--plain`."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from typing import TextIO

from rich.console import Console
from rich.text import Text

from defrule.clips.brackets import still_open

from .clips import may_go_on
from .render import INTERRUPTED
from .session import Session


class PlainView:
    """Commands and the program's answers come from one stream. If piped in, they are echoed."""

    def __init__(self, session: Session, source: TextIO, screen: TextIO) -> None:
        self._session, self._source, self._screen = session, source, screen
        self._console = Console(file=screen, soft_wrap=True) if screen.isatty() else None
        self._typed = source.isatty()
        self._mid_line = False
        self._pasted: deque[str] = deque()  # lines that the editor gave all at once
        self._editor = None
        if self._typed and self._console:
            from .editor import Editor

            self._editor = Editor(session.completions)

    def run(self) -> None:
        session = self._session
        session.debugger.write, session.debugger.read_line = self._write, self._read_line
        self._show(session.start())
        if self._typed and not session.finished:
            self._show([Text(session.greeting, "dim")])
        while not session.finished:
            try:
                line = self._read_command()
                if line is None:
                    return
                if line.strip() or self._typed:
                    self._show(session.execute(line))
            except KeyboardInterrupt:
                self._pasted.clear()
                self._write("\n")

    def _show(self, texts: Iterable[Text]) -> None:
        for text in texts:
            if self._typed and text.plain.startswith(INTERRUPTED):
                self._mid_line = True  # the terminal has shown ^C
            self._end_line()
            if self._console:
                self._console.print(text)
            else:
                self._screen.write(f"{text.plain}\n")

    def _write(self, text: str) -> None:
        self._screen.write(text)
        self._mid_line = not text.endswith("\n") if text else self._mid_line

    def _end_line(self) -> None:
        if self._mid_line:
            self._write("\n")

    def _read_command(self) -> str | None:
        """It goes on over as many lines as its brackets and quotes take."""
        self._end_line()
        lines: list[str] = []
        unclosed = ""
        while (not lines or unclosed) and (
            line := self._ask("" if lines else self._session.prompt)
        ) is not None:
            if lines or may_go_on(line):
                unclosed = still_open(unclosed, line)
            lines.append(line)
        return "\n".join(lines) if lines else None

    def _ask(self, prompt: str) -> str | None:
        if self._editor and not self._pasted:
            if (text := self._editor.ask(prompt)) is None:
                return None
            self._pasted += text.split("\n")
        elif self._typed and not self._editor:
            self._write(prompt)
        return self._read_line(echo=prompt)

    def _read_line(self, echo: str = "") -> str | None:
        if self._pasted:
            return self._pasted.popleft()
        self._screen.flush()
        if not (line := self._source.readline()):
            return None
        line = line.rstrip("\r\n").removeprefix("\ufeff")
        if not self._typed:
            self._write(f"{echo}{line}\n")
            self._screen.flush()  # ahead of any warning
        self._mid_line = False
        return line

"""The debugger line by line: for pipes, screen readers and `--plain`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

from rich.console import Console
from rich.text import Text

from defrule.inspection.recording.steps import Reason

from .session import Session


class PlainView:
    """Commands and the program's answers come from one stream. If piped in, they are echoed."""

    def __init__(self, session: Session, source: TextIO, screen: TextIO) -> None:
        self._session, self._source, self._screen = session, source, screen
        self._console = Console(file=screen, soft_wrap=True) if screen.isatty() else None
        self._typed = source.isatty()
        self._mid_line = False
        self._ask = _line_editor(session) if self._typed and self._console else self._read_command

    def run(self) -> None:
        session = self._session
        session.debugger.write, session.debugger.read_line = self._write, self._read_line
        self._show(session.start())
        if self._typed and not session.finished:
            self._show([Text("`help` lists the commands.", "dim")])
        while not session.finished:
            try:
                line = self._ask(f"[{session.debugger.position}] ")
                if line is None:
                    return
                if line.strip() or self._typed:
                    self._show(session.execute(line))
            except KeyboardInterrupt:
                self._write("\n")

    def _show(self, texts: Iterable[Text]) -> None:
        stop = self._session.debugger.stop
        for text in texts:
            earlier, stop = stop, self._session.debugger.stop
            if self._typed and stop is not earlier and stop.reason is Reason.INTERRUPTED:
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

    def _read_command(self, prompt: str) -> str | None:
        self._end_line()
        if self._typed:
            self._write(prompt)
        return self._read_line(echo=prompt)

    def _read_line(self, echo: str = "") -> str | None:
        self._screen.flush()
        if not (line := self._source.readline()):
            return None
        line = line.rstrip("\r\n").removeprefix("\ufeff")
        if not self._typed:
            self._write(f"{echo}{line}\n")
        self._mid_line = False
        return line


def _line_editor(session: Session) -> Callable[[str], str | None]:
    """With history and completion."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import Completer, Completion
    from prompt_toolkit.document import Document
    from prompt_toolkit.shortcuts import CompleteStyle

    class Words(Completer):
        def get_completions(self, document: Document, complete_event: object) -> Iterator[Completion]:
            start = -len(document.get_word_before_cursor(WORD=True))
            return (Completion(word, start) for word in session.completions(document.text_before_cursor))

    editor: PromptSession[str] = PromptSession(completer=Words(), complete_style=CompleteStyle.READLINE_LIKE)

    def ask(prompt: str) -> str | None:
        try:
            return editor.prompt(prompt)
        except EOFError:
            return None

    return ask

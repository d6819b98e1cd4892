"""Typing at a terminal: history, completion, matching brackets, and commands of several lines."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout.processors import HighlightMatchingBracketProcessor
from prompt_toolkit.shortcuts import CompleteStyle

from defrule.clips.brackets import still_open

from .clips import may_go_on


class Editor(Completer):
    def __init__(self, completions: Callable[[str], list[str]]) -> None:
        self._completions = completions
        keys = KeyBindings()
        keys.add("enter")(_enter)
        self._session: PromptSession[str] = PromptSession(
            multiline=True,
            key_bindings=keys,
            completer=self,
            complete_style=CompleteStyle.READLINE_LIKE,
            input_processors=[HighlightMatchingBracketProcessor("()", max_cursor_distance=10_000)],
        )

    def ask(self, prompt: str) -> str | None:
        """None at the end of input."""
        try:
            return self._session.prompt(prompt)
        except EOFError:
            return None

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        start = -len(document.get_word_before_cursor(WORD=True))
        return (Completion(word, start) for word in self._completions(document.text_before_cursor))


def _enter(event: KeyPressEvent) -> None:
    """While a bracket or a string is open, it starts another line."""
    buffer = event.current_buffer
    if may_go_on(buffer.text) and still_open("", buffer.text):
        unclosed = still_open("", buffer.document.text_before_cursor)
        buffer.insert_text("\n" + ("" if '"' in unclosed else "  " * len(unclosed)))
    else:
        buffer.validate_and_handle()

"""The screen: its panes, its keys, and what it does with each answer from the worker."""

from __future__ import annotations

from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Footer, Input, Static

from defrule.kernel.journal import Activation

from ..stepper import render
from ..stepper.session import Session
from .snapshot import Snapshot, rule_page
from .widgets import CommandLine, Page, Rows, Timeline
from .worker import Asked, Done, Ended, Worker

OUTPUT_LINES = 200
PLACEHOLDER = "why f-N, why-not RULE, break RULE, goto N, help"


def full_screen(session: Session) -> None:
    """Returns at `quit`. What the program had printed by then is left on the terminal."""
    app = DebuggerApp(session)
    try:
        crash = app.run()
    finally:
        app.worker.close()
    if output := app.worker.output.removesuffix("\n"):
        print(render.paragraph(output).plain)
    if crash:
        raise crash


class DebuggerApp(App[BaseException | None]):
    TITLE = "defrule debug"
    CSS_PATH = "screen.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "CommandLine"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f5", "command('continue')", "Run"),
        Binding("ctrl+c", "interrupt", "Stop", priority=True),
        Binding("ctrl+d", "end_input", "End of input", priority=True),
        Binding("shift+tab", "focus_previous", "Panes", key_display="⇧tab", priority=True),
        Binding("escape", "escape", "Close"),
        Binding("f1", "command('help')", "Help"),
        Binding("ctrl+q", "quit", "Quit", priority=True),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.worker = Worker(session, self.post_message)
        self.snapshot: Snapshot | None = None
        self.pending = 1  # commands that have yet to be answered; starting is one
        self.asking = False
        self.timeline, self.line = Timeline(), CommandLine(self._completions)
        self.position, self.state = Static(id="position"), Static(id="state")
        self.note, self.prompt = Static(id="note"), Static(">", id="prompt")
        self.rule, self.output, self.reply = Page("rule"), Page("output", from_end=True), Page("reply")
        self.agenda, self.facts = Rows("agenda"), Rows("facts")

    def compose(self) -> ComposeResult:
        yield Horizontal(self.position, self.timeline, self.state, id="top")
        yield Horizontal(self.rule, Vertical(self.agenda, self.facts, id="right"), id="upper")
        yield from (self.output, self.reply, self.note)
        yield Horizontal(self.prompt, self.line, id="entry")
        yield Footer()

    def on_mount(self) -> None:
        self.output.border_title, self.reply.border_title = "Output", "Answer"
        self.reply.border_subtitle = "PgUp/PgDn scroll, Esc closes"
        self.set_interval(0.2, self._show_progress)
        self._set_asking(False)
        self.worker.start()

    def on_unmount(self) -> None:
        self.worker.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """The footer lists only the keys that would do something."""
        return {
            "end_input": self.asking,
            "interrupt": self.pending > 0,
            "command": not self.screen.has_class("busy"),
            "escape": self.focused is not self.line or self.screen.has_class("replying"),
        }.get(action, True)

    def action_command(self, line: str) -> None:
        self.pending += 1
        self.worker.submit(line)

    def action_interrupt(self) -> None:
        self.worker.interrupt()
        self._set_asking(False)

    def action_end_input(self) -> None:
        self._answer(None)

    def action_escape(self) -> None:
        self.screen.remove_class("replying")
        self.line.focus()
        self.refresh_bindings()

    def action_page(self, way: int) -> None:
        page = self.reply if self.screen.has_class("replying") else self.output
        page.scroll_relative(y=way * max(1, page.size.height - 1), animate=False)

    @on(CommandLine.Entered)
    def _entered(self, event: CommandLine.Entered) -> None:
        if self.asking:
            self._answer(event.line)
        else:
            self.action_command(event.line)

    @on(Input.Changed)
    def _offer_completions(self) -> None:
        if self.line.value:
            self.note.update(render.line("  ".join(self._completions(self.line.value))))

    @on(CommandLine.Stepped)
    def _stepped(self, event: CommandLine.Stepped) -> None:
        if self.pending < 3 and not self.asking:  # a key that is held down must not run on after it is let go
            self.action_command("step" if event.forwards else "back")

    @on(Timeline.Picked)
    def _picked(self, event: Timeline.Picked) -> None:
        if not self.pending:
            self.action_command(f"goto {event.step}")

    @on(Rows.Pointed)
    def _pointed(self, event: Rows.Pointed) -> None:
        assert self.snapshot
        row = min(event.rows.cursor, event.rows.count - 1)
        if event.rows is self.agenda and row >= 0:
            self._show_rule(self.snapshot.agenda[row])
        elif event.chosen and row >= 0 and not self.pending:
            self.action_command(f"why {self.snapshot.fact(row)[1].label}")

    @on(Asked)
    def _asked(self) -> None:
        self._set_asking(True)
        self.line.focus()
        self._show_progress()

    @on(Ended)
    def _ended(self, event: Ended) -> None:
        self.exit(event.crash)

    @on(Done)
    def _done(self, event: Done) -> None:
        self.pending = max(0, self.pending - 1)
        self.state.update("")
        self.screen.remove_class("busy")
        self._show(event.snapshot)
        fits = "\n" not in event.reply.plain and event.reply.cell_len <= self.size.width - 2
        self.note.update(event.reply if fits else "")
        self.screen.set_class(not fits, "replying")
        self.reply.show(Text() if fits else event.reply)
        self.refresh_bindings()

    def _show(self, snapshot: Snapshot) -> None:
        stayed = self.snapshot is not None and self.snapshot.span == snapshot.span
        self.snapshot = snapshot
        _, now, last = self.timeline.span = snapshot.span
        self.position.update(f"Step {now:,} of {last:,}")
        self.agenda.border_title = f"Agenda ({snapshot.agenda_size:,})"
        is_cut = snapshot.agenda_size > len(snapshot.agenda)
        self.agenda.border_subtitle = f"the first {len(snapshot.agenda):,}" if is_cut else None
        self.agenda.show(len(snapshot.agenda), snapshot.agenda_row, stayed)
        self.facts.border_title = f"Facts ({snapshot.fact_count:,})"
        self.facts.border_subtitle = "+ new  - gone  * matched"
        self.facts.show(snapshot.fact_rows, snapshot.fact_row, stayed)
        self._show_rule(snapshot.subject)
        self._show_output(snapshot.output)

    def _show_rule(self, activation: Activation | None) -> None:
        assert self.snapshot
        self.rule.border_title = self.snapshot.heading(activation)
        self.rule.show(rule_page(activation))

    def _show_output(self, output: str) -> None:
        lines = output.removesuffix("\n").rsplit("\n", OUTPUT_LINES)[-OUTPUT_LINES:]
        text = render.paragraph("\n".join(lines))
        if text != self.output.text:
            self.output.show(text)

    def _show_progress(self) -> None:
        if self.pending:
            debugger = self.worker.session.debugger
            doing = f"running: step {debugger.history.last:,}" if debugger.started else "loading"
            self.state.update("waiting for your answer" if self.asking else doing)
            self.screen.add_class("busy").remove_class("replying")
            self._show_output(self.worker.output)
            self.refresh_bindings()

    def _answer(self, line: str | None) -> None:
        self._set_asking(False)
        self.worker.answer(line)

    def _set_asking(self, asking: bool) -> None:
        self.asking = asking
        self.screen.set_class(asking, "asking")
        if asking:
            self.note.update("")
        self.prompt.update("answer" if asking else ">")
        self.line.placeholder = "" if asking else PLACEHOLDER
        self.refresh_bindings()

    def _completions(self, line: str) -> list[str]:
        return [] if self.pending else self.worker.session.completions(line)

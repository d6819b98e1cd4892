"""What the panes show at one step. It stays true while the debugger moves on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from rich.syntax import Syntax
from rich.text import Text

from defrule.inspection.debugging.breakpoints import RuleBreak
from defrule.inspection.debugging.debugger import Debugger
from defrule.inspection.recording.steps import Reason, Step
from defrule.inspection.sources import bindings_text, full_name, rule_source
from defrule.kernel.elements import Element
from defrule.kernel.journal import Activation
from defrule.model.rules import RuleDef

from ..stepper import render

MOST_ACTIVATIONS = 1000
MOST_CHARACTERS = 2000  # in a row
STYLES = {"+": "green", "-": "red", "*": "cyan", " ": ""}


@dataclass(frozen=True)
class Snapshot:
    span: tuple[int, int, int]  # the first step, this one and the last
    step: Step | None
    subject: Activation | None  # the one that fired, or that is about to
    facts: list[tuple[str, Element]]  # with a mark: the step's changes, then the subject's facts
    other_facts: list[Element]  # newest last
    fact_count: int
    agenda: list[Activation]
    agenda_size: int
    breaks: list[RuleBreak]
    output: str

    @classmethod
    def of(cls, debugger: Debugger, output: str) -> Snapshot:
        moment, history, step, upcoming = debugger.moment, debugger.history, debugger.step, debugger.upcoming
        is_at_break = bool(
            debugger.stop and debugger.stop.reason is Reason.BREAKPOINT and debugger.breakpoint_ahead()
        )
        subject = step.activation if step and step.activation and not is_at_break else upcoming
        marked = [("+" if added else "-", element) for added, element in (step.changes if step else ())]
        seen = {element for _, element in marked}
        used = dict.fromkeys(filter(None, subject.elements if subject else ()))
        marked += [("*", element) for element in used if element not in seen]
        seen.update(used)
        return cls(
            (history.first, moment.position, history.last),
            step,
            subject,
            marked,
            [element for element in moment.facts() if element not in seen],
            moment.fact_count,
            moment.agenda(MOST_ACTIVATIONS),
            moment.agenda_size,
            [each for each in debugger.breakpoints if isinstance(each, RuleBreak)],
            output,
        )

    @property
    def fact_rows(self) -> int:
        return len(self.facts) + len(self.other_facts)

    def fact(self, row: int) -> tuple[str, Element]:
        """The marked ones, then the rest from the newest back."""
        return (
            self.facts[row] if row < len(self.facts) else (" ", self.other_facts[len(self.facts) - row - 1])
        )

    def fact_row(self, row: int) -> Text:
        mark, element = self.fact(row)
        text = render.line(f"{mark} {element.label:<5} {element}"[: MOST_CHARACTERS + 1], STYLES[mark])
        text.truncate(MOST_CHARACTERS, overflow="ellipsis")
        return text

    def agenda_row(self, row: int) -> Text:
        """Each has the number that `fire` takes."""
        activation = self.agenda[row]
        is_new = self.step is not None and activation in self.step.activated[-MOST_ACTIVATIONS:]
        return Text.assemble(
            (f"{'+' if is_new else ' '}{row + 1:>2} ", "green" if is_new else "dim"),
            ("● " if RuleBreak(full_name(activation.rule)) in self.breaks else "", "red"),
            render.line(str(activation), "green" if is_new else ""),
            (f"  salience {activation.salience}" if activation.salience else "", "dim"),
        )

    def heading(self, activation: Activation | None) -> Text:
        if activation is None:
            return Text("Rule")
        if self.step and activation == self.step.activation:
            return render.line(f"Fired {activation}")
        return render.line(f"{'Next' if [activation] == self.agenda[:1] else 'Waiting'} {activation}")


def rule_page(activation: Activation | None) -> Text:
    if activation is None:
        return Text("No rule is waiting to fire.", "dim")
    bound = bindings_text(activation.rule, activation.context).replace(" = ", "=")[:MOST_CHARACTERS]
    return render.joined(filter(None, [render.line(bound, "cyan"), _highlighted(activation.rule)]))


@lru_cache(maxsize=100)
def _highlighted(rule: RuleDef) -> Text:
    source = render.paragraph(rule_source(rule)).plain
    if source.startswith("("):
        text = Text(source)
        text.highlight_regex(r"(?<=\()[^\s()?]+|=>", "bright_blue")
        text.highlight_regex(r"\$?\?[^\s()&|~<]*", "cyan")
        text.highlight_regex(r'"(?:[^"\\]|\\.)*"', "yellow")
        return text
    text = Syntax(source, "python", theme="ansi_dark").highlight(source)
    text.rstrip()
    return text

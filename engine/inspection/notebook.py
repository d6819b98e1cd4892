"""The HTML tables that a notebook shows for facts, agendas and engines."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import islice

from ..network.agenda import Agenda
from ..printing import condition_text
from ..python.engine import KnowledgeEngine, runtime_of
from ..python.factlist import FactList
from .sources import named, value_text
from .words import clipped

MOST_ROWS = 100
MOST_CHARACTERS = 1000  # in a cell
NO_MATH = 'class="tex2jax_ignore mathjax_ignore"'  # keeps MathJax, in two versions, off dollar signs


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]], total: int) -> str:
    """Only the first rows are asked for."""
    note = f" (the first {MOST_ROWS} of {total:,})" if total > MOST_ROWS else f" ({total})"
    body = "".join(_row("td", row) for row in islice(rows, MOST_ROWS))
    return (
        f"<table {NO_MATH}>"
        f'<caption style="caption-side: top; text-align: left">{escape(caption)}{note}</caption>'
        f"<thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>"
    )


def _row(tag: str, cells: Sequence[object]) -> str:
    texts = (escape(clipped(str(cell), MOST_CHARACTERS)) for cell in cells)
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts) + "</tr>"


def html(shown: KnowledgeEngine | FactList | Agenda) -> str:
    if isinstance(shown, KnowledgeEngine):
        return engine_html(shown)
    return facts_html(shown) if isinstance(shown, FactList) else agenda_html(shown)


def facts_html(facts: FactList) -> str:
    rows = ((f"f-{index}", element) for index, element in facts._elements.items())
    return html_table("Facts", ("index", "fact"), rows, len(facts))


def agenda_html(agenda: Agenda) -> str:
    activations = agenda.listing()
    rows = ((each.salience, each, _bindings(each.context)) for each in activations)
    return html_table("Agenda", ("salience", "activation", "bindings"), rows, len(activations))


def _bindings(context: Mapping[str, object]) -> str:
    return ", ".join(f"?{name} = {value_text(value)}" for name, value in named(context).items())


def engine_html(engine: KnowledgeEngine) -> str:
    runtime = runtime_of(engine)
    waiting = Counter(activation.rule for activation in runtime.agenda.listing())
    rows = (
        (rule.name, rule.salience, " ".join(map(condition_text, rule.conditions)), waiting[rule])
        for rule in runtime.rules.values()
    )
    rules = html_table("Rules", ("rule", "salience", "conditions", "activations"), rows, len(runtime.rules))
    return f"<div>{rules}{agenda_html(runtime.agenda)}{facts_html(engine._facts)}</div>"

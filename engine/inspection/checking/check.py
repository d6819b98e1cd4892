"""Runs every check on an engine that has its rules and its starting facts."""

import linecache
from collections.abc import Sequence
from dataclasses import dataclass

from ...clips.engine import ClipsEngine
from ...model.errors import LoadError, RuleError
from ...programs import Program
from ...programs.host import Inspector
from ...python.code import PythonAction
from ...python.engine import KnowledgeEngine, runtime_of
from .clips_supply import add_clips
from .finding import Finding
from .names import mistyped_fields, replaced_rules, unbound_variables
from .python_supply import add_python
from .reach import Reach
from .supply import Supply


@dataclass(frozen=True)
class Report:
    findings: list[Finding]  # in order of position
    rules: int
    takes_input: bool  # it has no facts to start from, so any were assumed to come from outside


def check_program(program: Program) -> Report:
    """A program that drives itself is stopped at its first run."""
    linecache.checkcache()  # an earlier version of the file may have been read
    files = program.files if program.is_python else ()
    inspector = Inspector()
    try:
        program.launch(inspector)
    except RuleError:
        # A TEST gets None for an unbound variable, so it may fail as soon as there are facts.
        rules = [rule for engine in inspector.engines for rule in runtime_of(engine).rules.values()]
        if causes := [finding for rule in rules for finding in unbound_variables(rule)]:
            return Report(list(dict.fromkeys(causes)), len(rules), False)
        raise
    if not any(runtime_of(engine).rules for engine in inspector.engines):
        raise LoadError(f"{program.files[-1]} has no engine with rules by its first run or question")
    reports = [check(engine, files) for engine in inspector.engines]
    findings = dict.fromkeys(finding for report in reports for finding in report.findings)
    return Report(
        sorted(findings, key=_place),
        sum(report.rules for report in reports),
        any(report.takes_input for report in reports),
    )


def check(engine: KnowledgeEngine, files: Sequence[str] = ()) -> Report:
    """`files` are further Python files that declare facts."""
    runtime, supply = runtime_of(engine), Supply()
    rules = list(runtime.rules.values())
    for element in runtime.memory.elements.values():
        supply.add_values(element.relation, element.values)
    if supply.focused is not None:
        supply.focused.update(runtime.agenda.focus_stack)
    if isinstance(engine, ClipsEngine):
        add_clips(supply, runtime)
    if any(isinstance(rule.action, PythonAction) for rule in rules):
        add_python(supply, runtime, files)
        supply.is_open |= isinstance(engine, ClipsEngine)  # Python can reach CLIPS's relations in many ways
    elif not isinstance(engine, ClipsEngine):
        supply.is_open = True
    has_facts = any(each.relation.name != "initial-fact" for each in runtime.memory.elements.values())
    takes_input = not has_facts and not runtime.agenda.listing()
    mistyped = list(mistyped_fields(runtime, supply, takes_input))
    explained = {finding.position for finding in mistyped}
    findings = [
        *(finding for rule in rules for finding in unbound_variables(rule)),
        *replaced_rules(rules),
        *mistyped,
        *(each for each in Reach(runtime, supply, takes_input).findings() if each.position not in explained),
    ]
    return Report(sorted(dict.fromkeys(findings), key=_place), len(rules), takes_input)


def _place(finding: Finding) -> tuple[str, int, int]:
    position = finding.position
    return (position.file, position.line, position.column) if position else ("", 0, 0)

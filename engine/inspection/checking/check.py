"""Runs every check on an engine that has its rules and its starting facts."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...clips.engine import ClipsEngine
from ...clips.program import read_file
from ...model.errors import LoadError, RuleError
from ...programs import Program
from ...python.code import PythonAction
from ...python.engine import KnowledgeEngine, runtime_of
from ..forms import forms_of
from .clips_slips import code_slips, form_slips
from .clips_supply import add_clips
from .finding import Finding
from .launching import Launch
from .names import mistyped_fields, unbound_variables
from .python_files import python_files
from .python_slips import python_slips
from .python_supply import add_python
from .reachability import Reachability
from .supply import Supply


@dataclass(frozen=True)
class Report:
    findings: list[Finding]  # in order of position
    rules: int
    takes_input: bool  # it has no facts to start from, so any were assumed to come from outside


def check_program(program: Program) -> Report:
    """A program that drives itself is stopped at its first run."""
    launch = Launch(program)
    try:
        launch.start()
    except RuleError:
        # A TEST gets None for an unbound variable, so it may fail as soon as there are facts.
        rules = [rule for engine in launch.engines for rule in runtime_of(engine).rules.values()]
        if causes := [finding for rule in rules for finding in unbound_variables(rule)]:
            return Report(_in_order(causes), len(rules), False)
        raise
    reports = [check(engine, program.files if program.is_python else ()) for engine in launch.engines]
    findings = [*launch.findings(), *(finding for report in reports for finding in report.findings)]
    if program.is_clips:
        findings += form_slips(
            [form for file in program.files for form in forms_of(read_file(file, skim=True))]
        )
    rule_count = sum(report.rules for report in reports)
    if not rule_count and not findings:
        raise LoadError(f"{program.files[-1]} has no engine with rules by its first run or question")
    return Report(_in_order(findings), rule_count, any(report.takes_input for report in reports))


def check(engine: KnowledgeEngine, files: Sequence[str] = ()) -> Report:
    """`files` are further Python files that declare facts."""
    runtime, supply = runtime_of(engine), Supply()
    rules = list(runtime.rules.values())
    findings = [finding for rule in rules for finding in unbound_variables(rule)]
    for element in runtime.memory.elements.values():
        supply.add_element(element)
    supply.focused.update(runtime.agenda.focus_stack)
    if isinstance(engine, ClipsEngine):
        add_clips(supply, runtime)
        findings += code_slips(runtime, supply)
    if files or any(isinstance(rule.action, PythonAction) for rule in rules):
        sources = python_files(runtime, files)
        add_python(supply, runtime, sources)
        findings += python_slips(runtime, sources)
        supply.is_open |= isinstance(engine, ClipsEngine)  # Python can reach CLIPS's relations in many ways
    elif not isinstance(engine, ClipsEngine):
        supply.is_open = True
    reach = Reachability(runtime, supply)
    findings += mistyped_fields(runtime, supply, reach.takes_input)
    explained = {finding.position for finding in findings}
    findings += (each for each in reach.findings() if each.position not in explained)
    return Report(_in_order(findings), len(rules), reach.takes_input and bool(rules))


def _in_order(findings: list[Finding]) -> list[Finding]:
    def place(finding: Finding) -> tuple[str, int, int]:
        position = finding.position
        return (position.file, position.line, position.column) if position else ("", 0, 0)

    return sorted(dict.fromkeys(findings), key=place)

import pytest

import defrule
from defrule import AS, MATCH, NOT, DefFacts, Fact, KnowledgeEngine, L, Rule, W
from defrule.printing import Unprintable, condition_text, to_clips, to_python
from defrule.programs.translation import translate_files
from defrule.python.engine import runtime_of


class TrafficLight(Fact):
    pass


class Coded(KnowledgeEngine):
    @Rule(
        AS.light << TrafficLight(MATCH.n, W(), colour=L("red") | L("dark red")),
        NOT(Fact(~MATCH.n), Fact(None)),
    )
    def wait(self):
        pass


def test_all_that_python_cannot_say_is_named_at_once():
    program = """(defrule show => (ppdefrule show))
        (deffunction f (?x) (+ 1 (if ?x then (return 0) else 2)))
        (defrule fine =>)
        (save "all.clp")"""
    with pytest.raises(Unprintable) as refused:
        to_python(defrule.loads(program))
    assert [line for line in str(refused.value).splitlines() if line[0] != " "] == [
        "<string>:1:18: cannot print the defrule show as Python: ppdefrule needs the program's CLIPS text",
        "<string>:2:46: cannot print the deffunction f as Python: its return is within an expression",
        "<string>:4:9: cannot print this command as Python: save needs the program's CLIPS text",
    ]


NESTED = {
    "calls": ("(deffunction f () {})", "(+ 1 {})", "1"),
    "branches": ("(defrule r => {})", "(if (read) then {})", "(halt)"),
    "loops": ("(defrule r => {})", "(while (read) {})", "(halt)"),
    "commands": ("{}", "(println {})", "1"),
    "tests": ("(defrule r (a ?x&:{}) =>)", "(not {})", "?x"),
    "defaults": ("(deftemplate t (slot a (default {}))) (deffacts f (t))", "(abs {})", "1"),
    "globals": ("(defglobal ?*a* = {})", "(abs {})", "1"),
    "facts": ("(deffacts f (a {}))", "(abs {})", "1"),
}


@pytest.mark.parametrize("depth", [15, 90, 990])
@pytest.mark.parametrize("kind", NESTED)
def test_deep_nesting_is_translated_or_refused(tmp_path, kind, depth):
    whole, level, text = NESTED[kind]
    for _ in range(depth):
        text = level.format(text)
    (tmp_path / "a.clp").write_text(whole.format(text))
    defrule.loads(translate_files([str(tmp_path / "a.clp")], "clips"))
    try:
        exec(translate_files([str(tmp_path / "a.clp")], "python"), {"__name__": "module"})
    except Unprintable as refusal:
        assert depth > 15 and "a.clp:1:" in str(refusal) and "nested too deeply" in str(refusal)


def test_a_long_chain_of_branches_is_not_deep():
    chain = "".join(f"(if (= ?x {n}) then {n} else " for n in range(300)) + "none" + ")" * 300
    module = {}
    exec(to_python(defrule.loads(f"(deffunction f (?x) {chain})")), module)
    assert (module["f"](299), module["f"](300)) == (299, "none")


@pytest.mark.parametrize("printer", [to_clips, to_python])
def test_python_code_is_named(printer):
    class Seeded(KnowledgeEngine):
        @DefFacts()
        def seeds(self):
            yield Fact(1)

    with pytest.raises(Unprintable, match="rule wait: its action is Python code"):
        printer(Coded)
    with pytest.raises(Unprintable, match="DefFacts seeds"):
        printer(Seeded)


def test_what_stock_experta_gets_wrong_needs_defrule():
    text = to_python(defrule.loads("(defrule r (a ?x) (exists (b ?x)) =>)"))
    assert "cannot do EXISTS" in text and "from experta" not in text


def test_the_conditions_of_a_python_rule_can_still_be_shown():
    (rule,) = runtime_of(Coded()).rules.values()
    assert list(map(condition_text, rule.conditions)) == [
        '?light <- (traffic-light ?n ? (colour red|"dark red"))',
        "(not (and (fact ~?n) (fact nil)))",
    ]


@pytest.mark.parametrize(("action", "lacking"), [("(bind ?*g* 2)", "defglobal g"), ("(f)", "deffunction f")])
def test_rules_alone_lack_what_else_they_use(action, lacking):
    engine = defrule.loads(f"(defglobal ?*g* = 1) (deffunction f () 1) (defrule r => {action})")()
    with pytest.raises(Unprintable, match=f"it uses the {lacking}"):
        to_python(list(engine.rules))

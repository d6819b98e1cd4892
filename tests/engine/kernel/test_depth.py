"""Nothing that is deep or wide overflows the machine's stack, even that of a small thread."""

import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

import defrule
from defrule import MATCH, NOT, TEST, DefruleError, Fact, KnowledgeEngine, Rule
from defrule.kernel import control
from defrule.scripts.main import commands

SMALL_STACK = 2**20
TOO_DEEP = "more than 10,000 deep"


def fired(text):
    """How many rules fire. Then every fact goes, the first first, which discards the longest chains."""
    engine = defrule.loads(text)()
    engine.reset()
    firings = engine.run()
    engine.evaluate("(retract *)")
    return firings


def nest(opening, inside, closing, depth):
    return opening * depth + inside + closing * depth


def long_rules():
    assert fired(f"(deffacts f (go) (n 1)) (defrule r (go) {'(n ?x) ' * 199} =>)") == 1
    assert fired(f"(deffacts f (n 1) (go)) (defrule r (go) {'(exists (n ?)) ' * 199} =>)") == 1
    assert fired(f"(deffacts f (n 1) (go)) (defrule r (go) {'(not (and (n ?x) (m ?x))) ' * 99} =>)") == 1
    assert (
        fired(f"(deffacts f (n 1) (go)) (defrule r (go) {nest('(exists (n ?) ', '(go)', ')', 24)} =>)") == 1
    )


def wide_patterns():
    fields = " ".join(f"?v{n}&~2" for n in range(3000))
    assert fired(f"(deffacts f (n {'1 ' * 3000})) (defrule r (n {fields}) =>)") == 1
    slots = "".join(f"(multislot s{n})" for n in range(50))
    splits = "".join(f"(s{n} $? $?)" for n in range(50))
    assert fired(f"(deftemplate t {slots}) (deffacts f (t)) (defrule r (t {splits}) =>)") == 1


def long_chains_of_facts():
    """Of logical support, and of addresses, which are freed one through the other."""
    assert (
        fired("(deffacts f (n 0)) (defrule r (logical (n ?n&:(< ?n 9999))) => (assert (n (+ ?n 1))))") == 9999
    )
    linked = """(deffacts f (n 0 nil))
        (defrule r ?f <- (n ?n&:(< ?n 9999) ?) => (retract ?f) (assert (n (+ ?n 1) ?f)))"""
    assert fired(linked) == 9999


def deep_calls_in_a_deep_match():
    down = "(deffunction down (?n) (if (= ?n 0) then TRUE else (down (- ?n 1))))"
    assert fired(f"{down} (deffacts f (n 1)) (defrule r {'(n ?) ' * 150} (test (down 9000)) =>)") == 1


def endless_evals():
    """A tall expression goes on to fresh stacks, where Python's own limit never stops it."""
    control.COMMAND_LIMIT = 1000  # only to be quick
    for text in ("(eval ?*text*)", nest("(not ", "(eval ?*text*)", ")", 20)):
        with pytest.raises(DefruleError, match=TOO_DEEP) as caught:
            fired(f'(defglobal ?*text* = "{text}") (defrule r => (eval ?*text*))')
        assert len(str(caught.value)) < 1000


def endless_recursion_in_python():
    def down(n):
        return n == 0 or down(n - 1)

    class Engine(KnowledgeEngine):
        @Rule(Fact(depth=MATCH.n), TEST(lambda n: down(n)), NOT(Fact(stop=True)))
        def test(self):
            pass

        @Rule(Fact(again=MATCH.n))
        def action(self, n):
            self.declare(Fact(again=n + 1))
            self.run()

    engine = Engine()
    engine.reset()
    with pytest.raises(RecursionError):
        engine.declare(Fact(depth=-1))
    engine.retract(1)
    engine.declare(Fact(again=0))
    with pytest.raises(RecursionError):
        engine.run()
    sys.setrecursionlimit(10**6)  # this is the last case in its process
    with pytest.raises(RecursionError, match="more than 500 deep"):
        engine.declare(Fact(again=-(10**6)))
        engine.run()
    engine.remove_rule("action")
    engine.declare(Fact(depth=5))
    assert engine.run() == 1


CASES = [long_rules, wide_patterns, long_chains_of_facts, deep_calls_in_a_deep_match, endless_evals]
CASES.append(endless_recursion_in_python)


def run_cases():
    threading.stack_size(SMALL_STACK)
    for case in CASES:
        thread = threading.Thread(target=case)
        thread.start()
        thread.join()
        print(case.__name__, flush=True)


def test_in_a_small_thread(request):
    code = f"from {__name__} import run_cases; run_cases()"
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=request.config.rootpath
    )
    assert (done.stdout.split(), done.stderr, done.returncode) == ([case.__name__ for case in CASES], "", 0)


SUM = nest("(+ 1 ", "?n", ")", 980)
SOURCES = {
    "sums": (f"(defrule r (n ?n) (test (> {SUM} 0)) => (println {SUM}))", 0),
    "branches": (f"(defrule r (n ?n) => {nest('(if (> ?n 0) then ', '?n', ')', 980)})", 0),
    "conditions": (f"(defrule r {nest('(not ', '(n 2)', ')', 980)} =>)", 2),
    "patterns": (f"(defrule r {'(n ?) ' * 2000} =>)", 2),
}
TYPED = {"debug": "rule r\nwhy-not r\nstep\nquit\n", "shell": "(reset)\n(run)\n(matches r)\n"}


@pytest.mark.parametrize("command", ["run", "check", "translate", "compare", "debug", "shell"])
@pytest.mark.parametrize(("rule", "status"), SOURCES.values(), ids=SOURCES)
def test_deep_source_goes_through_every_command(tmp_path, command, rule, status):
    path = tmp_path / "deep.clp"
    path.write_text(f"(deffacts f (n 1))\n{rule}")
    result = CliRunner().invoke(commands, [command, str(path)], TYPED.get(command), catch_exceptions=False)
    assert "recursion" not in result.output.lower()
    assert result.exit_code == {"shell": 0, "translate": 2}.get(command, status)

"""Going back to step n gives the state of a fresh, unrecorded run of n firings."""

import random

import pytest

import defrule
from defrule.inspection.recording import history as recording
from defrule.inspection.recording.history import History
from defrule.inspection.recording.moment import Moment
from defrule.kernel.strategies import STRATEGIES
from defrule.model.errors import DefruleError
from defrule.python.engine import runtime_of
from defrule.python.watch_lines import Watcher
from tests.engine.inspection.random_engines import engine_maker

FIRINGS = 20
COUNTER = """
(deffacts start (count 0) (limit 100000))
(defrule up ?c <- (count ?n) (limit ?m&:(< ?n ?m)) => (retract ?c) (assert (count (+ ?n 1))))
(defrule idle (declare (salience -1)) (count ?) (limit ?) =>)
"""


def live_state(engine):
    runtime = runtime_of(engine)
    facts = sorted(runtime.memory.elements.values(), key=lambda element: element.index)
    return list(map(repr, facts)), [(str(each), each.salience) for each in runtime.agenda.listing()]


def past_state(moment):
    return list(map(repr, moment.facts())), [(str(each), each.salience) for each in moment.agenda()]


def counter():
    engine = defrule.loads(COUNTER)()
    engine.reset()
    return engine


@pytest.mark.parametrize("seed", range(120))
def test_going_back_equals_a_fresh_run(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(recording, "PAGE_SIZE", chance.choice([0, 12, 6000]))
    make = engine_maker(seed, chance.choice(["depth"] * 6 + list(STRATEGIES)))
    engine = make()
    history = History(engine)
    fired = engine.run(FIRINGS)
    assert history.last == fired
    moment = Moment(history)
    for position in chance.sample(range(fired + 1), min(fired + 1, 7)):
        fresh = make()
        if position:
            fresh.run(position)
        moment.go(position)
        assert past_state(moment) == live_state(fresh), position


@pytest.mark.parametrize("seed", range(120, 160))
def test_each_step_is_the_difference_between_two_states(seed):
    engine = engine_maker(seed)()
    history = History(engine)
    engine.run(FIRINGS)
    moment = Moment(history)
    for number in range(history.last, 0, -1):
        step, facts, agenda = history.step(number), set(moment.facts()), set(moment.agenda())
        moment.go(number - 1)
        assert step.activation == next(filter(moment.is_in_focus, moment.agenda()))
        assert set(step.activated) == agenda - set(moment.agenda())
        assert {step.activation, *step.deactivated} == set(moment.agenda()) - agenda
        assert (set(moment.facts()) | set(step.asserted)) - set(step.retracted) == facts


@pytest.mark.parametrize("seed", [*range(160, 200), 1240, 1269, 1383, 1438])
def test_what_a_program_does_between_runs_is_recorded(seed):
    chance, engine = random.Random(seed), engine_maker(seed)()
    runtime, history = runtime_of(engine), History(engine)
    states = {0: live_state(engine)}
    interruptions = [
        lambda: engine.run(chance.randint(1, 3)),
        lambda: engine.run(1),
        lambda: (
            runtime.memory.elements
            and runtime.memory.remove(chance.choice([*runtime.memory.elements.values()]))
        ),
        lambda: setattr(runtime.agenda, "strategy", chance.choice(list(STRATEGIES))),
        lambda: runtime.agenda.listing() and runtime.fire(chance.choice(runtime.agenda.listing())),
        lambda: runtime.rules and runtime.add_rule(chance.choice(list(runtime.rules.values()))),
        lambda: Watcher(engine, ["activations"], len),
        lambda: chance.random() < 0.3 and engine.reset(),
    ]
    for _ in range(15):
        chance.choice(interruptions)()
        history.update()
        states[history.last] = live_state(engine)
    moment = Moment(history)
    for position in chance.sample(list(states), len(states)):
        moment.go(position)
        assert past_state(moment) == states[position]


def test_the_oldest_steps_are_forgotten_past_the_limit():
    engine = counter()
    history = History(engine, limit=20_000)
    moment = Moment(history)
    engine.run(30_000)
    assert history.size <= 20_000
    assert 25_000 < history.first < history.last == 30_000
    moment.go(history.first)
    assert [str(fact) for fact in moment.facts("count")] == [f"(count {history.first})"]
    assert [each.rule.name for each in moment.agenda()] == ["up", "idle"]
    with pytest.raises(DefruleError, match="the history runs from"):
        moment.go(history.first - 1)


def test_a_closed_history_can_be_read_while_its_engine_goes_on():
    engine = counter()
    history = History(engine)
    engine.run(3)
    history.close()
    assert engine.run(5) == 5
    assert history.last == 3
    assert [str(fact) for fact in Moment(history).facts("count")] == ["(count 3)"]


def test_an_engine_has_one_history_at_a_time():
    engine = counter()
    History(engine)
    with pytest.raises(DefruleError, match="already being recorded"):
        History(engine)


SHIFTING = """
(defglobal ?*s* = 5)
(deffacts start (n 1))
(defrule a (declare (salience ?*s*)) (n ?x) =>)
(defrule b (declare (salience 3)) (n ?x&:(< ?x 4)) => (bind ?*s* (- 0 ?*s*)) (assert (n (+ ?x 1))) REFRESH)
(defrule c (declare (salience 4)) (n 1) => (bind ?*s* 3) REFRESH)
(defrule d (declare (salience 9)) (n 1) => (bind ?*s* -7) REFRESH)
"""


@pytest.mark.parametrize("strategy", ["depth", "breadth", "lex"])
@pytest.mark.parametrize(
    ("mode", "refresh"), [("every-cycle", ""), ("when-activated", ""), ("when-defined", "(refresh-agenda)")]
)
def test_the_past_has_the_saliences_of_its_time(mode, refresh, strategy):
    def make():
        text = f"{SHIFTING.replace('REFRESH', refresh)} (set-salience-evaluation {mode}) (reset)"
        engine = defrule.loads(text)()
        engine.run_batch()
        engine.agenda.strategy = strategy
        return engine

    engine, fresh = make(), make()
    history = History(engine)
    assert engine.run() == history.last == 9
    moment = Moment(history)
    for position in range(10):
        moment.go(position)
        assert past_state(moment) == live_state(fresh), position
        fresh.run(1)
    first = history.step(1)
    moved = [(each.rule.name, each.salience) for each in (*first.deactivated, *first.activated)]
    assert moved == ([] if mode == "when-activated" else [("a", 5), ("a", -7)])


@pytest.mark.parametrize("pattern", ["(part {n} ?)", "(part {n} $? $?)"])
def test_going_back_over_activations_of_many_facts(pattern):
    patterns = " ".join(pattern.format(n=n) for n in range(1, 70))
    facts = " ".join(f"(part {n} a)" for n in range(1, 70))
    make = defrule.loads(
        f"(deffacts start {facts} (part 0 a) (part 0 b) (last a) (last b))"
        f"(defrule wide (part 0 ?) {patterns.replace('$? $?', '?', 67)} (last ?) =>)"
    )
    engine = make()
    history = History(engine)
    engine.reset()
    fired = engine.run()
    moment = Moment(history)
    assert fired >= 4
    for position in range(fired, 0, -1):
        fresh = make()
        fresh.reset()
        fresh.run(position - 1)
        moment.go(position)
        assert past_state(moment) == live_state(fresh)

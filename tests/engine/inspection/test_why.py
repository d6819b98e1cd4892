"""On random programs, `why`, `why-not` and `matches` agree with what the engine did."""

import pytest

from defrule.inspection.explaining.matches import matches
from defrule.inspection.explaining.why import why
from defrule.inspection.explaining.why_not import Fails, Spent, Unmatched, Waiting, why_not
from defrule.inspection.recording import history as recording
from defrule.inspection.recording.history import History
from defrule.inspection.recording.moment import Moment
from defrule.python.engine import runtime_of
from defrule.scripts.stepper import explain
from tests.engine.inspection.random_engines import engine_maker


def recorded(seed):
    engine = engine_maker(seed)()
    history = History(engine)
    engine.run(12)
    return Moment(history), list(runtime_of(engine).rules.values())


@pytest.mark.parametrize("seed", range(60))
def test_why_not_agrees_with_the_agenda_and_the_history(seed):
    moment, rules = recorded(seed)
    for position in {moment.position, moment.position // 2}:
        moment.go(position)
        for rule in rules:
            found, counts = why_not(moment, rule), matches(moment, rule)
            answer, partials = found.answer, [bool(each.partials) for each in counts.conditions]
            assert isinstance(answer, Waiting) == any(each.rule is rule for each in moment.agenda())
            assert isinstance(answer, Fails) != all(partials)
            if isinstance(answer, Spent):
                fired = moment.history.step(answer.step).activation
                assert (fired.rule, tuple(filter(None, fired.elements))) == (rule, answer.partial.elements)
            if isinstance(answer, Fails):
                assert partials.index(False) == answer.number - 1
                if isinstance(answer.failure, Unmatched):
                    assert bool(answer.failure.misses) == bool(answer.failure.fact_count)
            assert rule.name in explain.why_not(found).plain
            assert "On the agenda" in explain.matches(counts).plain


@pytest.mark.parametrize("seed", range(60))
def test_why_leads_down_to_the_given_facts(seed, monkeypatch):
    monkeypatch.setattr(recording, "PAGE_SIZE", [0, 12, 6000][seed % 3])
    moment, _ = recorded(seed)
    moment.go(moment.position - moment.position // 3 * (seed % 2))
    history, final = moment.history, moment.facts()
    steps = [history.step(number) for number in range(1, moment.position + 1)]
    births = {element: step for step in steps for element in step.asserted}
    deaths = {element: step.number for step in steps for element in step.retracted}
    for index in {element.index for element in (*final, *deaths)}:
        origins = list(why(moment, index))
        chain = [origin.element for origin in origins]
        assert chain[0].index == index
        assert len(set(chain)) == len(chain)
        for origin in origins:
            step = births.get(origin.element)
            assert (origin.step, origin.activation) == (
                (step.number, step.activation) if step else (None, None)
            )
            assert origin.retracted == deaths.get(origin.element)
            assert set(origin.grounds) <= set(chain)

"""`query`, `why` and `why_not`, as an application calls them."""

import gc
import json
import random
import weakref

import pytest

import defrule
from defrule import AS, GT, MANY, MATCH, NOT, SEQ, TEST, DefruleError, Fact, KnowledgeEngine, L, P, Rule
from tests.engine.python.engines import A, B


class Line(Fact):
    order: int
    price: int = 1


def test_queries_agree_with_comprehensions_as_facts_change():
    chance, engine = random.Random(1), KnowledgeEngine()
    for _ in range(1500):
        k, n = chance.randrange(4), chance.randrange(4)
        if engine.facts and chance.random() < 0.4:
            engine.retract(chance.choice(list(engine.facts)))
        elif chance.random() < 0.01:
            engine.reset()
        else:
            engine.declare(chance.choice([A, B])(k=k, n=n))
        if chance.random() < 0.7:
            continue
        a, b = ([fact for fact in engine.facts.values() if type(fact) is kind] for kind in (A, B))
        assert engine.query(A(k=k, n=MATCH.n)) == [{"n": x["n"]} for x in a if x["k"] == k]
        assert engine.query(AS.x << A(n=GT(n), k=L(k) | L(0))) == [
            {"x": x} for x in a if x["n"] > n and x["k"] in (k, 0)
        ]
        assert engine.query(B(k=MATCH.k, n=MATCH.n), NOT(A(k=MATCH.k)), TEST(lambda n, m=k: n != m)) == [
            {"k": y["k"], "n": y["n"]} for y in b if y["n"] != k and all(x["k"] != y["k"] for x in a)
        ]
        assert engine.query(A(k=MATCH.k & L(k), n=MATCH.n), AS.y << B(n=MATCH.n)) == [
            {"k": k, "n": x["n"], "y": y} for x in a for y in b if x["k"] == k and x["n"] == y["n"]
        ]


def test_a_query_looks_only_at_the_facts_under_its_key():
    engine, seen = KnowledgeEngine(), []
    engine.declare(*(Line(order=n, price=2 * n) for n in range(500)))
    for order in (3, 400):
        assert engine.query(Line(price=MATCH.p & P(lambda p: not seen.append(p)), order=order)) == [
            {"p": 2 * order}
        ]
    assert seen == [6, 800]


def test_more_shapes_than_are_kept_and_a_test_that_raises():
    engine = KnowledgeEngine()
    engine.declare(A(**{f"k{n}": n for n in range(150)}, items=[1, 2]))
    for n in [*range(150), 0]:
        assert engine.query(A(**{f"k{n}": MATCH.x})) == [{"x": n}]
    with pytest.raises(ZeroDivisionError):
        engine.query(A(k0=P(lambda k: 1 / k)))
    assert engine.query(A(k0=P(lambda k: k == 0))) == [{}]
    assert engine.query(A(items=SEQ(MANY(), MATCH.x, MANY()))) == [{"x": 1}, {"x": 2}]


def test_retracted_facts_do_not_pile_up_after_a_query():
    engine = KnowledgeEngine()
    first = weakref.ref(engine.declare(A(0)))
    engine.query(A())
    engine.retract(0)
    for n in range(1100):
        engine.retract(engine.declare(A(n)))
    gc.collect()
    assert first() is None
    assert engine.query(A()) == []


CLIPS = """
(deftemplate line (slot order) (slot price) (slot item-name))
(deffacts d (line (order 1) (price 2.0) (item-name "tea")) (line (order 2) (price 3) (item-name "jam")))
(defrule dear (line (item-name ?item-name) (price ?p&:(> ?p 2))) => (assert (dear ?item-name TRUE)))
"""


def test_a_clips_program_answers_too():
    engine = defrule.loads(CLIPS)()
    engine.record()
    engine.reset()
    engine.run()
    (found,) = engine.query(AS.line << Line(item_name="tea", price=MATCH.p))
    assert found == {"line": engine.facts[1], "p": 2.0}
    engine.modify(found["line"], price=1)
    assert engine.query(Line(item_name="tea", price=MATCH.p)) == [{"p": 1}]
    origin = engine.why(3).data["origins"][0]
    assert (origin["fact"]["fields"], origin["variables"]) == (
        {"0": "jam", "1": True},
        {"item-name": "jam", "p": 3},
    )
    assert "price is 1, which fails" in str(engine.why_not("dear", item_name="tea"))


class Shop(KnowledgeEngine):
    @Rule(Line(order=MATCH.order, price=GT(5)), NOT(A(MATCH.order)))
    def discount(self, order):
        self.last = self.declare(B(order, note="a\nf-9 forged", rate=float("nan")))


def test_why_gives_the_chain_as_text_and_as_json():
    engine = Shop()
    with pytest.raises(DefruleError, match=r"record\(\)"):
        engine.why(0)
    engine.record()
    engine.reset()
    engine.declare(Line(order=7, price=9))
    engine.run()
    answer = engine.why(engine.last)
    assert str(answer).split("\n")[1:3] == [
        "    asserted in step 2 by discount: f-1,*",
        "f-1 (line (order 7) (price 9))",
    ]
    made, given = json.loads(answer.json(), parse_constant=pytest.fail)["origins"]
    assert (made["rule"], made["variables"], made["grounds"]) == ("discount", {"order": 7}, [1])
    assert (given["rule"], given["fact"]["fields"]) == (None, {"order": 7, "price": 9})
    assert engine.why_not("discount").data["verdict"] == "spent"


def test_why_not_needs_no_record():
    engine = Shop()
    engine.declare(Line(order=1, price=9), Line(order=2, price=9), A(2), Line(order=3))
    assert engine.why_not("discount").data["verdict"] == "waiting"
    blocked = json.loads(engine.why_not("discount", order=2).json())
    assert (blocked["number"], blocked["failure"]["kind"], blocked["failure"]["facts"][0]["index"]) == (
        2,
        "blocked",
        2,
    )
    assert "price is 1, which fails GT(5)" in str(engine.why_not("discount", order=3))
    with pytest.raises(DefruleError, match="did you mean discount"):
        engine.why_not("discont")
    assert engine.run() == 1

"""Accumulators, queries and saving, at two sizes: the cost of each step should not grow with the size.

python -m tests.benchmarks.embedding [--size N] [--seed N]

CLIPS has no accumulators, so it keeps its sum with a rule. Its fact-set queries scan.
"""

import argparse
import pickle
import random
import sys
import time
from functools import partial

from defrule import AS, COLLECT, COUNT, MATCH, MAX, SUM, Fact, KnowledgeEngine, Rule
from tests.benchmarks.contender import bare_environment

QUERIES = 200
RECOMPUTED = {SUM: sum, COUNT: len, MAX: max, COLLECT: len}


class Line(Fact):
    order: int
    price: float


class Lines(KnowledgeEngine):
    @Rule(Line(price=0))
    def free(self): ...


def microseconds(work, steps):
    start = time.process_time()
    answer = work()
    return (time.process_time() - start) * 1e6 / steps, answer


def check(name, answer, expected):
    if answer != expected:
        sys.exit(f"{name}: {answer} is not {expected}")


def accumulated(kind, prices):
    """Declare each line, then halve each price, the dearest first. The rule fires after every change."""
    engine, seen = KnowledgeEngine(), [None]
    operand = [] if kind is COUNT else [MATCH.p]
    engine.add_rule(Rule(AS.r << kind(*operand, Line(price=MATCH.p)))(lambda _, r: seen.__setitem__(0, r)))
    engine.reset()
    fires = kind is not COLLECT  # reading a collection takes as long as it is

    def work():
        lines = []
        for order, price in enumerate(prices):
            lines.append(engine.declare(Line(order=order, price=price)))
            engine.run(fires)
        for line in reversed(lines):
            engine.modify(line, price=line.price / 2)
            engine.run(fires)
        engine.run()
        return seen[0] if fires else len(seen[0])

    each, answer = microseconds(work, 2 * len(prices))
    check(kind.__name__, answer, RECOMPUTED[kind]([price / 2 for price in prices]))
    return each


def clips_lines():
    environment = bare_environment()
    environment.build("(deftemplate line (slot order) (slot price) (slot was (default 0)))")
    return environment, environment.find_template("line")


def clips_sum(prices):
    environment, template = clips_lines()
    environment.build("(defglobal ?*sum* = 0)")
    environment.build("(defrule add (line (price ?p) (was ?w)) => (bind ?*sum* (+ ?*sum* (- ?p ?w))))")

    def work():
        lines = []
        for order, price in enumerate(prices):
            lines.append(template.assert_fact(order=order, price=price))
            environment.run()
        for line, price in zip(reversed(lines), reversed(prices), strict=True):
            line.modify_slots(price=price / 2, was=price)
            environment.run()
        return environment.eval("?*sum*")

    each, answer = microseconds(work, 2 * len(prices))
    check("clipspy's sum", answer, sum(prices) / 2)
    return each


def filled(prices):
    engine = Lines()
    engine.reset()
    engine.declare(*(Line(order=order, price=price) for order, price in enumerate(prices)))
    return engine


def asked(ask, prices, count=QUERIES):
    orders = range(0, len(prices), len(prices) // count)
    each, answers = microseconds(lambda: list(map(ask, orders)), len(orders))
    check("query", answers, [prices[order] for order in orders])
    return each


def first_query(prices):
    engine = filled(prices)
    return microseconds(lambda: engine.query(Line(order=0, price=MATCH.p)), len(prices))[0]


def later_queries(prices):
    engine = filled(prices)
    engine.query(Line(order=0, price=MATCH.p))
    return asked(lambda order: engine.query(Line(order=order, price=MATCH.p))[0]["p"], prices)


def clips_queries(prices):
    environment, template = clips_lines()
    for order, price in enumerate(prices):
        template.assert_fact(order=order, price=price)
    find = "(do-for-fact ((?f line)) (= ?f:order {}) ?f:price)"
    return asked(lambda order: environment.eval(find.format(order)), prices, 20)


def saved(prices):
    engine = filled(prices)
    each, twin = microseconds(lambda: pickle.loads(pickle.dumps(engine)), len(prices))
    check("pickle", len(twin.facts), len(engine.facts))
    return each


ROWS = {
    **{f"{kind.__name__}, for each change": partial(accumulated, kind) for kind in RECOMPUTED},
    "clipspy: a sum kept by a rule, for each change": clips_sum,
    "The first query, for each fact": first_query,
    "Each later query for one fact": later_queries,
    "clipspy: `do-for-fact` for one fact": clips_queries,
    "Pickling and restoring, for each fact": saved,
}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args(arguments)
    rng, sizes = random.Random(options.seed), (options.size // 10, options.size)
    tables = [sorted(rng.randrange(1, 10**7) / 4 for _ in range(size)) for size in sizes]
    print(f"seed {options.seed}\n")
    print(f"| Microseconds | {sizes[0]:,} facts | {sizes[1]:,} facts |\n|---|---|---|")
    for name, measure in ROWS.items():
        print(f"| {name} | {measure(tables[0]):,.1f} | {measure(tables[1]):,.1f} |", flush=True)


if __name__ == "__main__":
    main()

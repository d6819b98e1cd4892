"""A server that makes a new engine for each request: make, reset, a few facts, run, and read the answer.

python -m tests.benchmarks.per_request [--seed N]

Our class is loaded once. A CLIPS environment shares nothing with the last, so each must load the rules.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

import defrule
from tests.benchmarks.contender import bare_environment, class_name, module_from, python_text
from tests.benchmarks.workloads import BY_NAME, fact_text

RULES = 200
REQUESTS = 100
JOINED = BY_NAME["joined"]


def random_request(rng):
    facts = [("customer", {"id": 1, "region": "north", "years": rng.randrange(12)})]
    for n in rng.sample(range(RULES), 2):
        facts.append(("stock", {"product": f"p{n}", "region": "north", "units": rng.randrange(100)}))
        facts.append(("purchase", {"id": n, "customer": 1, "product": f"p{n}", "amount": rng.randrange(30)}))
    return facts


def offers(facts):
    return [(fact["purchase"], fact["percent"]) for fact in facts]


def real_clips(path):
    def serve(facts):
        environment = bare_environment()
        environment.load(str(path))
        environment.reset()
        for fact in facts:
            environment.assert_string(fact_text(*fact))
        return environment.run(), offers(environment.find_template("offer").facts())

    return serve


def server(engine_class, give):
    def serve(facts):
        engine = engine_class()
        engine.reset()
        for fact in facts:
            give(engine, *fact)
        return engine.run(), offers(fact for fact in engine.facts.values() if "percent" in fact)

    return serve


def clips_class(path):
    return server(defrule.load(path), lambda engine, *fact: engine.evaluate(f"(assert {fact_text(*fact)})"))


def python_class():
    module = module_from(python_text(JOINED, RULES))
    return server(
        module["Rules"], lambda engine, relation, slots: engine.declare(module[class_name(relation)](**slots))
    )


def timed(serve, requests):
    """Milliseconds for each request, and the answers."""
    start = time.process_time()
    answers = list(map(serve, requests))
    return (time.process_time() - start) * 1000 / len(requests), answers


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args(arguments)
    rng = random.Random(options.seed)
    warming, *requests = (random_request(rng) for _ in range(1 + REQUESTS))
    print(f"seed {options.seed}\n")
    print(f"| A new engine for each request, {RULES} rules | First ms | Then ms | Speed |\n{'|---' * 4}|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rules.clp")
        path.write_text(JOINED.rules(RULES))
        servers = {
            "clipspy": real_clips(path),
            "CLIPS class": clips_class(path),
            "Python class": python_class(),
        }
        runs = {}
        for name, serve in servers.items():
            first, _ = timed(serve, [warming])
            each, answers = runs[name] = timed(serve, requests)
            peer, expected = runs["clipspy"]
            if answers != expected:
                sys.exit(f"{name}: results differ")
            print(f"| {name} | {first:.2f} | {each:.2f} | {peer / each:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
